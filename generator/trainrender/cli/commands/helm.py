"""`trainrender helm` is `render` as Helm's post-renderer."""

from trainrender.cli import console
from trainrender.cli.arguments import Arguments, load
from trainrender.keys import Destination, KeySettings
from trainrender.yamlio.writer import write_stream

_NO_OBJECTS = "# This chart has no objects for the cluster.\n"  # Helm takes empty output for a failure


def run(arguments: Arguments) -> int:
    """Render the chart's objects, which come on standard input whatever a config names."""
    invocation = load(arguments._replace(paths=["-"]))
    rendering = invocation.render(KeySettings(Destination.HELM))
    invocation.log.discard("argocd-hook")  # it is Helm that runs this chart's hooks
    text = write_stream(rendering.documents)
    console.write_stdout(text if text or invocation.failed else _NO_OBJECTS)
    return console.print_findings(invocation.findings)
