"""`trainrender helm` is `render` as Helm's post-renderer."""

from trainrender.cli import console
from trainrender.cli.arguments import Arguments, load
from trainrender.outputs.keys import KeySettings
from trainrender.yamlio.writer import write_stream


def run(arguments: Arguments) -> int:
    """Render the chart's objects, which come on standard input whatever a config names."""
    invocation = load(arguments._replace(paths=["-"]))
    # A random key would fail every upgrade, and Helm would hide the warning.
    mode = "derived" if invocation.options.ssh_keys == "auto" else invocation.options.ssh_keys
    rendering = invocation.render(KeySettings(mode, under_helm=True))
    console.write_stdout(write_stream(rendering.documents))
    return console.print_findings(invocation.findings)
