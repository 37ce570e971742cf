"""Run a team's own rules on a finished job. docs/platform/rules.md describes them."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any

from trainrender.documents import Document, Object, dig
from trainrender.findings import FieldPath, Finding, finding
from trainrender.findings.codes import RULE
from trainrender.findings.log import FindingLog
from trainrender.outputs.template_context import template_context
from trainrender.plan.plan import Plan
from trainrender.templating.draft import Draft
from trainrender.templating.names import is_rule
from trainrender.templating.remote import Question
from trainrender.templating.templates import Folder, Templates

_LONGEST_FIELD = 1000


class Rules:
    """Rules holds the rules of one run, in a sandbox of their own."""

    def __init__(self, folders: Sequence[Folder]) -> None:
        self._templates = Templates(folders, for_rules=True)
        self._submitted: list[tuple[Question, Document, FindingLog]] = []
        names = {key: key.partition(":")[2] for key in self._templates.sources}
        self._codes = {
            key: RULE + posixpath.basename(name).removesuffix(".j2") for key, name in names.items() if is_rule(name)
        }

    def start(self) -> None:
        """Start the sandbox's process now, so that it is ready by the first job."""
        self._templates.start()

    def submit(self, plan: Plan, log: FindingLog) -> None:
        """Have the rules run on a finished plan, while the caller goes on. Raises Refusal."""
        self._submitted.append((self._templates.ask(list(self._codes), _context(plan)), plan.source, log))

    def finish(self) -> None:
        """Wait for all that was submitted, and add each job's findings to its log."""
        for question, job, log in self._submitted:
            for key, answer in zip(self._codes, self._templates.answers(question), strict=True):
                log.add(*([answer] if isinstance(answer, Finding) else self._findings(key, answer, job)))
        self._submitted = []

    def close(self) -> None:
        """End the sandbox's process."""
        self._templates.close()

    def _findings(self, key: str, draft: Draft, job: Document) -> Iterator[Finding]:
        if "deny(" in draft.text or "warn(" in draft.text:  # so it would let every job pass
            message = "prints a call as text, and doesn't make it"
            yield finding("template", message, "write {{ deny(...) }}", self._templates.file(key))
        for severity, message, field, fix in draft.values:
            yield job.finding(self._codes[key], _field_path(job, field), message, fix)._replace(severity=severity)


def _context(plan: Plan) -> Object:
    containers = [container for job in plan.jobs for container in job.containers]
    volumes = (volume for job in plan.jobs for volume in job.pod.get("volumes", ()))
    images = [*(each.get("image") for each in containers), *(dig(each, "image", "reference") for each in volumes)]
    return template_context(plan) | {
        "jobset": plan.jobset,
        "containers": containers,
        "images": list(dict.fromkeys(filter(None, images))),
        "total_gpus": plan.total_gpus,
    }


def _field_path(job: Document, field: str) -> FieldPath:
    """Read a path as findings spell it. A key with dots in it needs no brackets if the job has it."""
    path: FieldPath = ()
    rest = field[:_LONGEST_FIELD]
    while rest := rest.removeprefix("."):
        holder: Any = dig(job.data, *path)
        keys = (
            (key for key in holder if re.match(rf"{re.escape(key)}(\Z|[.\[])", rest))
            if isinstance(holder, dict)
            else ()
        )
        if key := max(keys, key=len, default=""):
            path, rest = (*path, key), rest[len(key) :]
        elif step := re.match(r"""\[([0-9]{1,9})\]|\[['"]?(.*?)['"]?\]|(.[^.\[]*)""", rest, re.S):
            path, rest = (*path, int(step[1]) if step[1] else step[2] or step[3] or ""), rest[step.end() :]
    return path
