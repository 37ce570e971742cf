"""`trainrender validate` prints only the findings."""

from trainrender.cli import console
from trainrender.cli.arguments import Arguments, load
from trainrender.cli.formats import report_findings
from trainrender.findings import Refusal, UsageError
from trainrender.integrations.invocation import Invocation
from trainrender.reports.renames import find_renamed_outputs


def run(arguments: Arguments) -> int:
    """Validate the input that the arguments name."""
    request = arguments.request_or_project()
    if arguments.audit:
        return _audit(load(arguments, request._replace(defers_rules=True)), arguments)
    return report(load(arguments, request), arguments)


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


def _audit(invocation: Invocation, arguments: Arguments) -> int:
    """Run the rules on every job that is deployed, whether or not the lock holds it."""
    from trainrender.gate.after import as_it_will_be
    from trainrender.gate.rules import run_rules

    if not (invocation.options.rules or invocation.is_refused):
        raise UsageError("--audit runs the rules, and there are none: pass --rules DIR, or set `rules` in the config")
    try:
        after = as_it_will_be(invocation, root=None)
        run_rules(after.side.jobs, after.side.others, after.side, invocation)
        invocation.log.add(*after.unreadable)
    except Refusal as refusal:
        invocation.log.add(*refusal.findings)
    return report_findings(invocation.findings, arguments)
