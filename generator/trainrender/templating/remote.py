"""Start the worker, and ask it for drafts in batches. It renders one batch while we go on with other jobs."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache

from trainrender.child_process import ChildProcess
from trainrender.documents import Object
from trainrender.findings import Finding, Refusal
from trainrender.templating.draft import Draft
from trainrender.templating.stopped import stopped
from trainrender.yamlio.plain import plain_data

BATCH = 16  # questions, whose answers usually fit in the pipe together

_LARGE = 2**16  # a question of this many characters ends its batch, so that the worker holds few large contexts
_JSON = json.JSONEncoder(check_circular=False, separators=(",", ":"))


class Question:
    """A Question asks for the drafts of some templates, all with one context."""

    def __init__(self, names: Sequence[str], job_name: str) -> None:
        self.names = names
        self.job_name = job_name
        self.answers: list[Draft | Finding] | None = None  # each template's draft or its fault, once they have come


class RemoteSandbox:
    """A RemoteSandbox runs the user's templates in a worker process. Once one is stopped, all others have its fault."""

    def __init__(self, sources: Mapping[str, str], for_rules: bool) -> None:
        self._process = ChildProcess("trainrender.templating.worker")
        self._stopped: Finding | None = None
        self._stopped_job = ""
        self._unsent: dict[Question, str] = {}  # each with its JSON
        self._sent: list[Question] = []
        self._process.send(_JSON.encode([dict(sources), for_rules]))

    def ask(self, names: Sequence[str], context: Object | None, source: str | None = None) -> Question:
        """Ask for these templates, or for a source, with the context as it is now. With none, they only compile."""
        question = Question(names, context["name"] if context else "")
        self._unsent[question] = text = _JSON.encode([names, source, context])
        if len(self._unsent) == BATCH or len(text) > _LARGE:
            self._send_batch()
        return question

    def answers(self, question: Question) -> list[Draft | Finding]:
        """Wait for the answers to a question."""
        if question in self._unsent:
            self._send_batch()
        if question.answers is None:
            self._collect()
        return question.answers or []

    def job_behind(self, fault: Finding, asking_job: str) -> str:
        """Name the job that met a fault. A stop reaches every job that asks later, even one whose turn is earlier."""
        return self._stopped_job if fault == self._stopped else asking_job

    def close(self) -> None:
        """End the worker."""
        self._process.close()

    def _send_batch(self) -> None:
        self._collect()  # first, or each side could wait for the other to empty a pipe
        if not self._stopped:
            self._process.send(f"[{','.join(self._unsent.values())}]")
        self._sent, self._unsent = list(self._unsent), {}

    def _collect(self) -> None:
        for question in self._sent:
            question.answers = [self._stopped or self._receive(name) for name in question.names]
            if self._stopped and not self._stopped_job:
                self._stopped_job = question.job_name
        self._sent = []

    def _receive(self, name: str) -> Draft | Finding:
        if not (line := self._process.receive()):
            self._stopped = stopped("runs too long, or needs too much memory", name).findings[0]
            return self._stopped
        answer, is_stopped = _read_answer(line, name)
        self._stopped = answer if is_stopped and isinstance(answer, Finding) else None
        return answer


@lru_cache(maxsize=32)  # most jobs get the same answers
def _read_answer(line: bytes, name: str) -> tuple[Draft | Finding, bool]:
    """Return a template's draft or its fault, and whether it was stopped."""
    answer = json.loads(line)
    if "draft" not in answer:
        return Finding(*answer["finding"]), answer["stopped"]
    try:
        return Draft(*plain_data(answer["draft"], name)), False
    except Refusal as refusal:  # such as for values that are nested too deep
        return refusal.findings[0], False
