"""`trainrender helm` is `render` as Helm's post-renderer."""

from trainrender.cli import console
from trainrender.cli.arguments import Arguments, load
from trainrender.keys import Destination, KeySettings
from trainrender.yamlio.writer import write_stream


def run(arguments: Arguments) -> int:
    """Render the chart's objects, which come on standard input whatever a config names."""
    invocation = load(arguments._replace(paths=["-"]))
    rendering = invocation.render(KeySettings(Destination.HELM))
    console.write_stdout(write_stream(rendering.documents))
    return console.print_findings(invocation.findings)
