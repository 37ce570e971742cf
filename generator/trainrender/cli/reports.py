"""The commands that report on jobs instead of printing them. None makes a key."""

import json

from trainrender.cli import console
from trainrender.cli.commands import Arguments, load
from trainrender.findings import has_errors, settle
from trainrender.hosts import config
from trainrender.hosts.files import STDIN
from trainrender.hosts.invocation import Invocation
from trainrender.kube.schema import Schema, standalone
from trainrender.objects.keys import Keys
from trainrender.pipeline import Rendering
from trainrender.trainjob.catalog import Catalog
from trainrender.trainjob.schemas import RUNTIME_KINDS, TRAINJOB, runtime_schema


def validate(arguments: Arguments) -> int:
    from trainrender.reports.findings import as_github, as_json
    from trainrender.reports.renames import renames

    invocation = load(arguments)
    findings = [*_dry_run(invocation).findings, *renames(invocation.documents)]
    if resource_list := invocation.resource_list:
        console.emit(resource_list.answer(resource_list.items, findings))
    elif arguments.format != "text":
        console.emit(as_json(findings) if arguments.format == "json" else as_github(findings))
        return console.FAILED if has_errors(findings) else console.DONE
    return console.report(findings)


def validate_hook(arguments: Arguments) -> int:
    """A hook has nothing on standard input, so with no path it would pass whatever the files hold."""
    return validate(arguments._replace(paths=arguments.paths or ["."]))


def explain(arguments: Arguments) -> int:
    from trainrender.reports.explain import explain

    rendering = _dry_run(load(arguments))
    if not has_errors(rendering.findings):
        console.emit(explain(rendering.jobs, arguments.format == "markdown") or "The input has no job to render.\n")
    return console.report(rendering.findings)


def diff(arguments: Arguments) -> int:
    from trainrender.reports.diff import diff

    before, after = (load(arguments._replace(paths=[path])) for path in arguments.paths)
    before.options = before.options._replace(strict=False)  # what it warns of is past
    old, new = _dry_run(before), _dry_run(after)
    findings = [found for found in old.findings if found.severity == "error"] + new.findings
    if console.report(findings) != console.DONE:
        return console.FAILED
    text, differs = diff(old, new)
    console.emit(text)
    return console.FAILED if differs else console.DONE


def migrate(arguments: Arguments) -> int:
    from trainrender.hosts.rewriting import SourceFile
    from trainrender.hosts.writing import replace_files
    from trainrender.reports.migrate import migrate

    if "-" in arguments.paths:
        raise console.UsageError(f"migrate rewrites files in place, so it can't read {STDIN}")
    invocation = load(arguments)
    options, findings = invocation.options, invocation.files.findings
    catalog = Catalog(invocation.documents, invocation.files.documents(options.runtimes), options)
    changed = {}
    for path in dict.fromkeys(document.file for document in invocation.documents if not invocation.resource_list):
        source = SourceFile(path)
        text, found = migrate(source.text, path, catalog)
        findings += found
        if text != source.text:
            changed[source.real_path] = source.with_text(text)
    findings = settle(findings, options.ignore, options.strict)
    if has_errors(findings):
        return console.report([found for found in findings if found.code != "migrated"])
    replace_files(changed)
    return console.report(findings)


def schema(arguments: Arguments) -> int:
    from trainrender.legacy.planning import KINDS

    schemas: dict[str, Schema] = {
        "TrainJob": TRAINJOB,
        **dict.fromkeys(RUNTIME_KINDS, runtime_schema()),
        config.KIND: config.SCHEMA,
    }
    schemas |= {name: kind.SHAPE.schema for name, kind in KINDS.items()}
    kind = next((kind for kind in schemas if kind.lower() == str(arguments.name).lower()), None)
    if not kind:
        raise console.UsageError(f"there is no schema for {arguments.name!r}; the kinds are {', '.join(schemas)}")
    fields = {**schemas[kind]["properties"], "kind": {"const": kind}}
    console.emit(json.dumps(standalone({"title": kind, **schemas[kind], "properties": fields}), indent=2) + "\n")
    return console.DONE


def _dry_run(invocation: Invocation) -> Rendering:
    return invocation.render(Keys("external"))
