"""`trainrender logs` prints the logs of the job's pod that matters."""

from trainrender.cli import console
from trainrender.cli.arguments import Arguments
from trainrender.cluster.folder import read_folder
from trainrender.cluster.kubectl import Kubectl
from trainrender.cluster.logs import LogFlags, show_logs
from trainrender.cluster.logs.printer import Printer


def run(arguments: Arguments) -> int:
    """Print the logs, and fail only if some can't be read. The job's own outcome is for `status --wait` to tell."""
    (pattern,) = arguments.jobs
    asked = LogFlags(arguments.all_pods, arguments.pod, arguments.follow)
    printer = Printer(console.write_stdout, console.write_stderr, names_pods=asked.all_pods)
    is_whole = show_logs(Kubectl(arguments.context), read_folder(arguments.config), pattern, asked, printer)
    return console.DONE if is_whole else console.FAILED
