"""`trainrender schema` prints a kind's JSON Schema, for editors."""

import json

from trainrender.cli import console
from trainrender.cli.arguments import Arguments
from trainrender.findings import UsageError
from trainrender.inputs.kinds import KINDS
from trainrender.inputs.trainjob.schemas import RUNTIME_KINDS, runtime_schema
from trainrender.kube.schema import standalone
from trainrender.project import config


def run(arguments: Arguments) -> int:
    """Print the schema of the named kind, which may be written in any case."""
    schemas = {name: kind.planner.schema for name, kind in KINDS.items()}
    schemas |= dict.fromkeys(RUNTIME_KINDS, runtime_schema()) | {config.KIND: config.EDITOR_SCHEMA}
    kind = next((kind for kind in schemas if kind.lower() == str(arguments.name).lower()), None)
    if not kind:
        raise UsageError(f"there is no schema for {arguments.name!r}; the kinds are {', '.join(schemas)}")
    fields = {**schemas[kind]["properties"], "kind": {"const": kind}}
    schema = standalone({"title": kind, **schemas[kind], "properties": fields})
    console.write_stdout(json.dumps(schema, indent=2) + "\n")
    return console.DONE
