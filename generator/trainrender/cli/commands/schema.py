"""`trainrender schema` prints a kind's JSON Schema, for editors."""

from trainrender.cli import console
from trainrender.cli.arguments import Arguments
from trainrender.findings import UsageError
from trainrender.inputs.kinds import KINDS
from trainrender.inputs.trainjob.schemas import RUNTIME_KINDS, runtime_schema
from trainrender.project import config
from trainrender.project.editor_schema import editor_schema


def run(arguments: Arguments) -> int:
    """Print the schema of the named kind, which may be written in any case."""
    schemas = {name: kind.planner.schema for name, kind in KINDS.items()}
    schemas |= dict.fromkeys(RUNTIME_KINDS, runtime_schema()) | {config.KIND: config.EDITOR_SCHEMA}
    kind = next((kind for kind in schemas if kind.lower() == str(arguments.name).lower()), None)
    if not kind:
        raise UsageError(f"there is no schema for {arguments.name!r}; the kinds are {', '.join(schemas)}")
    console.write_stdout(editor_schema(kind, schemas[kind]))
    return console.DONE
