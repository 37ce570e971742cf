"""Mark the strings of a templated runtime, so that they can be told from all others."""

from __future__ import annotations

from trainrender.findings import FieldPath


class Templated(str):
    """A Templated is a string of a templated runtime. Nothing else is ever evaluated, so a job's own text can't be."""

    path: FieldPath

    def __new__(cls, text: str, path: FieldPath) -> Templated:
        """Mark the text, which stands at this path in its runtime."""
        marked = super().__new__(cls, text)
        marked.path = path
        return marked

    def __add__(self, text: str) -> Templated:
        return Templated(f"{self}{text}", self.path)
