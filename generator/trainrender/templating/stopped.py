"""Tell a template that ran away from one that merely has a mistake."""

from trainrender.findings import Refusal, finding


class Stopped(Refusal):
    """Stopped is raised for a template that passed a limit on time, memory or output."""


def stopped(reason: str, name: str, line: int | None = 1) -> Stopped:
    """Return the refusal for the named template. The reason completes the words "stopped: it"."""
    return Stopped(finding("template", f"stopped: it {reason}", "", name, line))
