"""Find the mistakes in a team's rules that show without any job."""

from trainrender.findings import Finding
from trainrender.house.rules import Rules


class CompiledRules(Rules):
    """CompiledRules are rules that are also checked when no job is held to them."""

    def faults(self) -> list[Finding]:
        """Find the rules that can't be compiled, less those that a job has met already."""
        return self._templates.faults()
