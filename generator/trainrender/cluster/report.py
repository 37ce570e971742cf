"""Write a survey as lines of text, or as JSON."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from trainrender.cluster.diagnosis.states import RUNNING, STATES, SUCCEEDED
from trainrender.cluster.diagnosis.words import counted, duration, moment
from trainrender.cluster.source_files import SourceFiles
from trainrender.cluster.survey import JobStatus, Leftover
from trainrender.findings.wording import printable


class Line(NamedTuple):
    """A Line stands for a job, a sweep or a JobSet that is left over."""

    name: str
    state: str
    since: str
    reason: str
    is_outdated: bool = False


def job_lines(statuses: Sequence[JobStatus], patterns: Sequence[str], sources: SourceFiles) -> list[Line]:
    """Make a line for each job. With no patterns, a sweep's trials share one."""
    groups: dict[tuple[str, str, bool], list[JobStatus]] = {}
    for status in statuses:
        is_folded = bool(status.job.sweep and not patterns)
        name = status.job.sweep if is_folded else status.job.name
        groups.setdefault((status.job.namespace, name, is_folded), []).append(status)
    return [
        _sweep_line(group) if is_folded else _job_line(group[0], sources) for (*_, is_folded), group in groups.items()
    ]


def as_text(lines: Sequence[Line], now: float) -> str:
    """Set the lines in columns."""
    rows = [
        (
            printable(line.name),
            line.state,
            duration(now - moment(line.since), units=1) if line.since else "-",
            printable(f"(outdated) {line.reason}" if line.is_outdated else line.reason),
        )
        for line in lines
    ]
    names, states, ages = (max((len(row[column]) for row in rows), default=0) for column in range(3))
    return "".join(f"{name:{names}}  {state:{states}}  {age:{ages}}  {reason}\n" for name, state, age, reason in rows)


def leftovers_as_text(leftovers: Sequence[Leftover], now: float) -> str:
    """List the JobSets that the folder no longer has, under a heading."""
    lines = [
        Line(f"{namespace}/{name}", found.state, found.since, found.reason) for namespace, name, _, found in leftovers
    ]
    heading = "These JobSets are not in the output folder. Unless they are another project's, prune or delete them:\n"
    return heading + as_text(lines, now) if lines else ""


def as_json(statuses: Sequence[JobStatus]) -> str:
    """List every job and trial."""
    jobs = [
        {
            "namespace": status.namespace,
            "name": status.job.name,
            "jobset": status.job.jobset.name,
            "state": status.state,
            "reason": status.reason,
            "restarts": status.restarts,
            "outdated": status.outdated,
        }
        for status in statuses
    ]
    return json.dumps({"jobs": jobs}, indent=2) + "\n"


def _job_line(status: JobStatus, sources: SourceFiles) -> Line:
    reason = f"({values}) {status.reason}" if (values := sources.values(status.job)) else status.reason
    return Line(status.job.address, status.state, status.since, reason, status.outdated)


def _sweep_line(trials: Sequence[JobStatus]) -> Line:
    """Count the trials by state, and give the reason of the one that most needs attention."""
    counts = Counter(trial.state for trial in trials)
    worst = min(trials, key=lambda trial: STATES.index(trial.state))
    reason = f"{counted(len(trials), 'trial')}: " + ", ".join(
        f"{counts[each]} {each}" for each in STATES if counts[each]
    )
    if worst.state not in (RUNNING, SUCCEEDED):
        reason += f"; {worst.job.name}: {worst.reason}"
    state = RUNNING if counts[RUNNING] else worst.state
    times = [trial.since for trial in trials if trial.state == state]
    since = max(times) if state == SUCCEEDED else min(times)
    return Line(worst.job.source_address, state, since, reason, any(trial.outdated for trial in trials))
