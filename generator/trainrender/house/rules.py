"""Run a team's own rules on a finished job. docs/platform/rules.md describes them."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from trainrender.documents import Document, Object, dig
from trainrender.findings import FieldPath, Finding, finding
from trainrender.findings.codes import RULE
from trainrender.findings.log import FindingLog
from trainrender.outputs.template_context import template_context
from trainrender.plan.features import SWEEP
from trainrender.plan.plan import Plan
from trainrender.templating.draft import Draft
from trainrender.templating.names import is_rule
from trainrender.templating.remote import Question
from trainrender.templating.templates import Folder, Templates

_LONGEST_FIELD = 1000
_STEP = r"""\[(?P<index>[0-9]{1,9})\]|\[['"]?(?P<bracketed>.*?)['"]?\]|(?P<bare>.[^.\[]*)"""  # of a field's path


class Rules:
    """Rules holds the rules of one run, in a sandbox of their own."""

    def __init__(self, folders: Sequence[Folder], config_folder: str) -> None:
        self._config_folder = config_folder
        self._templates = Templates(folders, for_rules=True)
        self._submitted: list[tuple[Plan, FindingLog, Question | None]] = []
        names = {key: key.partition(":")[2] for key in self._templates.sources}
        self._codes = {
            key: RULE + posixpath.basename(name).removesuffix(".j2") for key, name in names.items() if is_rule(name)
        }

    def start(self) -> None:
        """Start the sandbox's process now, so that it is ready by the first job."""
        self._templates.start()

    def submit(self, plan: Plan, log: FindingLog) -> None:
        """Have the rules run on a finished plan, while the caller goes on. Raises Refusal.

        A trial waits for `finish`, as only then is the size of its sweep known.
        """
        self._submitted.append((plan, log, None if SWEEP in plan.labels else self._ask(plan, None)))

    def finish(self, all_plans: Iterable[Plan]) -> None:
        """Wait for all that was submitted, and add each job's findings to its log. Raises Refusal.

        A sweep's size counts its trials among all the plans, whether they were submitted or not.
        """
        sweeps = _sweeps(all_plans) if any(SWEEP in plan.labels for plan, _, _ in self._submitted) else {}
        asked = [
            (question or self._ask(plan, sweeps.get((plan.namespace, plan.labels[SWEEP]))), plan.source, log)
            for plan, log, question in self._submitted
        ]
        for question, job, log in asked:
            for key, answer in zip(self._codes, self._templates.answers(question), strict=True):
                log.add(*([answer] if isinstance(answer, Finding) else self._findings(key, answer, job)))
        self._submitted = []

    def faults(self) -> list[Finding]:
        """Find the rules that can't be compiled, less those that a job has met already."""
        return self._templates.faults()

    def close(self) -> None:
        """End the sandbox's process."""
        self._templates.close()

    def _ask(self, plan: Plan, sweep: Object | None) -> Question:
        file = plan.source.file
        has_file = file and not file.startswith("<")
        source_file = os.path.relpath(file, self._config_folder or ".").replace(os.sep, "/") if has_file else ""
        return self._templates.ask(list(self._codes), _context(plan) | {"source_file": source_file, "sweep": sweep})

    def _findings(self, key: str, draft: Draft, job: Document) -> Iterator[Finding]:
        if "deny(" in draft.text or "warn(" in draft.text:  # so it would let every job pass
            message = "prints a call as text, and doesn't make it"
            yield finding("template", message, "write {{ deny(...) }}", self._templates.file(key))
        for severity, message, field, fix in draft.values:
            yield job.finding(self._codes[key], _field_path(job, field), message, fix)._replace(severity=severity)


def _sweeps(plans: Iterable[Plan]) -> dict[tuple[str, str], Object]:
    """Describe each sweep, by its namespace and name."""
    sweeps: dict[tuple[str, str], Object] = {}
    for plan in (each for each in plans if SWEEP in each.labels):
        name = plan.labels[SWEEP]
        sweep = sweeps.setdefault((plan.namespace, name), {"name": name, "trials": 0, "total_gpus": 0})
        sweep["trials"] += 1
        sweep["total_gpus"] += plan.total_gpus
    return sweeps


def _context(plan: Plan) -> Object:
    return template_context(plan) | {
        "jobset": plan.jobset,
        "containers": [container for job in plan.jobs for container in job.containers],
        "images": plan.images,
        "total_gpus": plan.total_gpus,
    }


def _field_path(job: Document, field: str) -> FieldPath:
    """Read a path as findings spell it. A key with dots in it needs no brackets if the job has it."""
    path: FieldPath = ()
    rest = field[:_LONGEST_FIELD]
    while rest := rest.removeprefix("."):
        if key := _leading_key(dig(job.data, *path), rest):
            path, rest = (*path, key), rest[len(key) :]
        elif step := re.match(_STEP, rest, re.S):
            part = int(step["index"]) if step["index"] else step["bracketed"] or step["bare"] or ""
            path, rest = (*path, part), rest[step.end() :]
    return path


def _leading_key(holder: object, text: str) -> str:
    """Return the longest of the holder's keys that the text has as its first step, or an empty string."""
    keys = holder if isinstance(holder, dict) else ()
    return max((key for key in keys if re.match(rf"{re.escape(key)}(\Z|[.\[])", text)), key=len, default="")
