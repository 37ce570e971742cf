"""`trainrender retire` annotates the sources of finished jobs, so that they have no outputs after the next build."""

from trainrender.cli import console
from trainrender.cli.arguments import Arguments
from trainrender.cluster.folder import read_folder
from trainrender.cluster.kubectl import Kubectl
from trainrender.cluster.retiring import Retirement, decide
from trainrender.findings.wording import printable
from trainrender.inputs.annotations import RETIRED
from trainrender.project.annotating import annotate_sources
from trainrender.project.source_file import rewrite


def run(arguments: Arguments) -> int:
    """Annotate all the chosen jobs or none, and list them. With --check, only list them."""
    retirements, notes = decide(Kubectl(arguments.context), read_folder(arguments.config), arguments.jobs)
    texts, annotated = annotate_sources(RETIRED, {each.source: each.record for each in retirements})
    if not arguments.check:
        rewrite(texts)
    verb = "would retire" if arguments.check else "retired"
    for each in retirements:
        edited = [f"{verb} {each.address}, which {each.outcome}, in {each.source.file}"]
        lines = edited if each.source in annotated else _by_hand(each)
        console.write_stdout("".join(f"{printable(line)}\n" for line in lines))
    console.print_findings(notes)
    if not (retirements or notes):
        console.write_stderr("no job is ready to be retired")
    elif texts and not arguments.check:
        console.write_stderr("now run `trainrender build`, and commit the result")
    return console.DONE


def _by_hand(retirement: Retirement) -> list[str]:
    address, outcome, _, record = retirement
    advice = f"{address} {outcome}, but its source can't be edited, so add this line to its annotations:"
    return [advice, f'    {RETIRED}: "{record}"']
