"""`trainrender runtimes` lists the bundled runtimes, or prints one."""

from trainrender import bundled
from trainrender.cli import console
from trainrender.cli.arguments import Arguments
from trainrender.findings import Refusal, finding
from trainrender.findings.wording import did_you_mean, shown


def run(arguments: Arguments) -> int:
    """Print the named runtime, or each one's name and the summary in its first line."""
    names = bundled.runtime_names()
    if arguments.name is None:
        summaries = {name: bundled.read("runtimes", f"{name}.yaml").partition("\n")[0].lstrip("# ") for name in names}
        width = max(map(len, names))
        console.write_stdout("".join(f"{name:{width}}  {summary}\n" for name, summary in summaries.items()))
    else:
        check_bundled(arguments.name)
        console.write_stdout(bundled.read("runtimes", f"{arguments.name}.yaml"))
    return console.DONE


def check_bundled(name: str) -> None:
    """Raise Refusal unless there is a bundled runtime of this name."""
    if name not in (names := bundled.runtime_names()):
        raise Refusal(
            finding("runtime-not-found", f"there is no bundled runtime {shown(name)}", did_you_mean(name, names))
        )
