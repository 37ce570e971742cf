"""Collect the findings of a run, and decide which of them the user sees."""

from collections.abc import Collection, Hashable, Mapping

from trainrender.findings import Finding, has_errors


class FindingLog:
    """A FindingLog collects the findings of one run. Only here are warnings ignored, or made into errors."""

    def __init__(self) -> None:
        self._entries: list[tuple[Finding, Collection[str]]] = []
        self._ignored: tuple[str, ...] = ()
        self._topics: dict[Hashable, int] = {}
        self._start = 0

    def ignoring(self, codes: Collection[str]) -> "FindingLog":
        """Return a view that adds to this log, for a job or runtime that asks to ignore these codes."""
        view = FindingLog()
        view._entries, view._topics, view._ignored = self._entries, self._topics, (*self._ignored, *codes)
        view._start = len(self._entries)
        return view

    @property
    def has_errors(self) -> bool:
        """Tell whether an error has been added since this view was made."""
        return len(self._entries) > self._start and has_errors(found for found, _ in self._entries[self._start :])

    @property
    def all(self) -> list[Finding]:
        """Return every finding as it was added, even if it is ignored."""
        return [found for found, _ in self._entries]

    def add(self, *findings: Finding) -> None:
        """Add findings to the log."""
        for found in findings:
            self._entries.append((found, self._ignored))

    def count(self, *topic: Hashable) -> int:
        """Count that this topic has come up, and return how often it has. A finding that many jobs share needs that."""
        times = self._topics[topic, self._ignored] = self.times(*topic) + 1
        return times

    def times(self, *topic: Hashable) -> int:
        """Return how often this topic has been counted."""
        return self._topics.get((topic, self._ignored), 0)

    def take_over(self, other: "FindingLog") -> None:
        """Add the findings of another log, with what they ignore there."""
        self._entries.extend((found, (*ignored, *self._ignored)) for found, ignored in other._entries)

    def mark(self) -> int:
        """Return the present end of the log, to rewind to."""
        return len(self._entries)

    def rewind(self, mark: int) -> None:
        """Take back all that was added after the mark."""
        del self._entries[mark:]

    def replace(self, replacements: Mapping[Finding, Finding]) -> None:
        """Replace some of the findings by others."""
        self._entries[:] = [(replacements.get(found, found), ignored) for found, ignored in self._entries]

    def discard(self, code: str) -> None:
        """Take back every finding with this code."""
        self._entries[:] = [entry for entry in self._entries if entry[0].code != code]

    def to_report(self, ignore: Collection[str], strict: bool) -> list[Finding]:
        """Return each finding once, less the ignored ones. An error can't be ignored."""
        kept = dict.fromkeys(
            found
            for found, ignored in self._entries
            if found.severity == "error" or not (found.code in ignore or found.code in ignored)
        )
        return [found._replace(severity="error") if strict and found.severity == "warning" else found for found in kept]
