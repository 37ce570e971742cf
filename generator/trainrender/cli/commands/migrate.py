"""`trainrender migrate` rewrites older Trainer fields in place."""

from trainrender.cli import console
from trainrender.cli.arguments import Arguments, load
from trainrender.findings import UsageError
from trainrender.integrations.held_jobs import held_jobsets
from trainrender.migrate.rewrite import migrate
from trainrender.migrate.scope import Scope
from trainrender.project.files import STDIN
from trainrender.project.source_file import SourceFile, rewrite


def run(arguments: Arguments) -> int:
    """Rewrite every file that has older fields, or none if any has an error."""
    if "-" in arguments.paths:
        raise UsageError(f"migrate rewrites files in place, so it can't read {STDIN}")
    invocation = load(arguments, arguments.request()._replace(renders_at_once=False))
    catalog = invocation.load_catalog()
    scope = Scope(invocation.documents, catalog, held_jobsets(invocation))
    texts = {}
    for path in dict.fromkeys(document.file for document in invocation.documents if not invocation.resource_list):
        source = SourceFile(path)
        text, findings = migrate(source.text, path, catalog, scope)
        invocation.log.add(*findings)
        if text != source.text:
            texts[source] = text
    if invocation.failed:
        invocation.log.discard("migrated")
    else:
        rewrite(texts)
    return console.print_findings(invocation.findings)
