"""`trainrender validate` prints only the findings."""

from trainrender.cli import console
from trainrender.cli.arguments import Arguments, load
from trainrender.cli.formats import report_findings
from trainrender.integrations.invocation import Invocation
from trainrender.reports.renames import find_renamed_outputs


def run(arguments: Arguments) -> int:
    """Validate the input that the arguments name."""
    return report(load(arguments), arguments)


def report(invocation: Invocation, arguments: Arguments) -> int:
    """Print the findings in the format asked for. A ResourceList is answered with its items as they were."""
    rendering = invocation.dry_run()
    if invocation.resource_list and not invocation.failed:
        invocation.resource_list.updated_items(rendering, invocation.options, invocation.log)
        invocation.log.discard("pruned")  # its other findings hold, but nothing is removed here
    invocation.log.add(*find_renamed_outputs(invocation.documents))
    if resource_list := invocation.resource_list:
        console.write_stdout(resource_list.answer(resource_list.items, invocation.findings))
        return console.print_findings(invocation.findings)
    return report_findings(invocation.findings, arguments)
