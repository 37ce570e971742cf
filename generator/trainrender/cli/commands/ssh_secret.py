"""`trainrender ssh-secret` prints only the jobs' SSH Secrets."""

from trainrender.cli import console
from trainrender.cli.arguments import Arguments, load
from trainrender.keys import Destination, KeySettings
from trainrender.yamlio.writer import write_stream


def run(arguments: Arguments) -> int:
    """Print the Secrets even if the config says `sshKeys: external`, as that is the config of those who need them."""
    invocation = load(arguments, arguments.request_or_project())
    destination = Destination.STREAM if "ssh_keys" in arguments.flags else Destination.SSH_SECRET  # a flag is meant
    rendering = invocation.render(KeySettings(destination))
    console.write_stdout(write_stream(secret for job in rendering.jobs for secret in job.ssh_secrets))
    return console.print_findings(invocation.findings)
