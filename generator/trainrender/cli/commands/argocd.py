"""`trainrender argocd` is the generate command of an Argo CD plugin."""

from trainrender.cli import console
from trainrender.cli.arguments import Arguments
from trainrender.integrations.argocd import generate
from trainrender.yamlio.writer import write_stream


def run(arguments: Arguments) -> int:
    """Print the objects of the app in the working folder."""
    documents, findings = generate()
    console.write_stdout(write_stream(documents))
    return console.print_findings(findings)
