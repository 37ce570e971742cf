"""Run a team's own rules on a finished job. docs/rules.md describes them."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any

from trainrender.documents import Document, Object, dig
from trainrender.findings import RULE, FieldPath, Finding, finding
from trainrender.outputs.template_context import template_context
from trainrender.plan.plan import Plan
from trainrender.templating.names import is_rule
from trainrender.templating.templates import Folder, Templates

_LONGEST_FIELD = 1000


class Rules:
    """Rules holds the rules of one run, in a sandbox of their own."""

    def __init__(self, folders: Sequence[Folder]) -> None:
        self._templates = Templates(folders, for_rules=True)
        names = {key: key.partition(":")[2] for key in self._templates.sources}
        self._codes = {
            key: RULE + posixpath.basename(name).removesuffix(".j2") for key, name in names.items() if is_rule(name)
        }

    def check(self, plan: Plan) -> Iterator[Finding]:
        """Yield what the rules deny or warn of, and an error for each rule that fails. Raises Refusal."""
        drafts = self._templates.drafts(list(self._codes), _context(plan))
        for (key, code), draft in zip(self._codes.items(), drafts, strict=True):
            if isinstance(draft, Finding):
                yield draft
                continue
            if re.search(r"\b(deny|warn)\(", draft.text):  # so it would let every job pass
                message = "prints a call as text, and doesn't make it"
                yield finding("template", message, "write {{ deny(...) }}", self._templates.file(key))
            for severity, message, field, fix in draft.values:
                found = plan.source.finding(code, _field_path(plan.source, field), message, fix)
                yield found._replace(severity=severity)

    def close(self) -> None:
        """End the sandbox's process."""
        self._templates.close()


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
