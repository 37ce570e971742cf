"""`trainrender ssh-secret` prints only the jobs' SSH Secrets."""

from trainrender.cli import console
from trainrender.cli.arguments import Arguments, load
from trainrender.outputs.keys import KeySettings
from trainrender.yamlio.writer import write_stream


def run(arguments: Arguments) -> int:
    """Print the Secrets even if the config says `sshKeys: external`, as that is the config of those who need them."""
    invocation = load(arguments)
    external_by_config = invocation.options.ssh_keys == "external" and "ssh_keys" not in arguments.flags
    rendering = invocation.render(KeySettings("auto") if external_by_config else None)
    console.write_stdout(write_stream(secret for job in rendering.jobs for secret in job.ssh_secrets))
    return console.print_findings(invocation.findings)
