"""Define the records of a comparison. gate/ fills them in."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from trainrender.documents import Document
from trainrender.options import VERDICTS

NEW, RESTARTED, IN_PLACE, REFUSED, REMOVED = VERDICTS


class Difference(NamedTuple):
    """A Difference is one field that has changed. With no path, it is a whole object that was added or removed."""

    object: Document
    path: str
    old: Any  # None if absent
    new: Any
    is_refused: bool = False
    lines: Sequence[str] = ()  # a unified diff, if the path is that of a job's own text file


class JobDiff(NamedTuple):
    """A JobDiff is the verdict on one job, with what it rests on."""

    verdict: str
    kind: str  # of its source
    name: str  # its author's, or its JobSet's if it has only a generateName
    jobset: Document  # as it is on the new side, unless it was removed
    old_jobset: Document | None  # if both sides have it
    differences: Sequence[Difference]
    gpus: tuple[int, int]  # in use before and after
    is_rerun: bool = False  # whether it restarts because its author asks for that, and that is allowed
    restore: str = ""  # the command that undoes a restart which its source doesn't call for
    caveat: str = ""  # how the verdict depends on Kueue's admission, in whole sentences
    is_retired: bool = False  # whether it is removed because its source is retired


class ObjectDiff(NamedTuple):
    """An ObjectDiff is the verdict on an object that belongs to no job."""

    verdict: str
    object: Document
    differences: Sequence[Difference]
    gpus: tuple[int, int]


class Comparison(NamedTuple):
    """A Comparison holds all that differs between two sides."""

    jobs: Sequence[JobDiff] = ()
    objects: Sequence[ObjectDiff] = ()

    @property
    def counts(self) -> dict[str, int]:
        """Count the jobs of each verdict."""
        counts = Counter(job.verdict for job in self.jobs)
        return {verdict: counts[verdict] for verdict in VERDICTS}
