"""Judge a change to some projects. This is the gate's flow."""

from collections.abc import Sequence
from typing import NamedTuple

from trainrender.gate.after import After
from trainrender.gate.before import Before
from trainrender.gate.consequences import find_consequences
from trainrender.gate.deployed import Side
from trainrender.gate.intent import find_reruns, find_retired, restore_command
from trainrender.gate.rules import run_rules
from trainrender.gate.verdicts import Change, JobChange, judge_jobs, judge_objects
from trainrender.integrations.invocation import Invocation
from trainrender.reports.diff.comparison import REMOVED, Comparison, JobDiff


class Project(NamedTuple):
    """A Project is one that the change may touch."""

    before: Before
    after: After
    invocation: Invocation | None  # of the new side, unless the change removes the project


def judge(projects: Sequence[Project], moved_out: Side, allow_reruns: bool) -> Comparison:
    """Compare what the projects deploy, and add each one's findings to its invocation. Raises Refusal."""
    changes = [_change(project) for project in projects]
    jobs, objects = judge_jobs(changes, moved_out), judge_objects(changes, moved_out)
    changed = {each.new for each in jobs}
    for (before, after, invocation), side in zip(projects, (each.new for each in changes), strict=True):
        if invocation:
            others = [each.diff.object for each in objects if each.side is side and each.diff.verdict != REMOVED]
            run_rules([job for job in side.jobs if job.is_fresh or job in changed], others, side, invocation)
            invocation.log.add(*find_consequences(side, jobs, objects))
            invocation.log.add(*(found for found in after.unreadable if not before.had_file(found.file)))
    return Comparison(_with_intent(jobs, projects, changes, allow_reruns), [each.diff for each in objects])


def _with_intent(
    jobs: Sequence[JobChange], projects: Sequence[Project], changes: Sequence[Change], allow_reruns: bool
) -> list[JobDiff]:
    """Mark the restarts and removals that their authors ask for, and say how to undo those that nobody does."""
    befores = {change.old: project.before for change, project in zip(changes, projects, strict=True)}
    reruns = {
        each.new for before, after, _ in projects if allow_reruns for each in find_reruns(jobs, before, after.side)
    }
    retired = {
        job
        for (_, _, invocation), change in zip(projects, changes, strict=True)
        if invocation
        for job in find_retired(jobs, change.old, invocation)
    }
    return [
        each.diff._replace(
            is_rerun=each.new in reruns,
            is_retired=each.old in retired,
            restore=restore_command(each, befores[each.old.side]) if each.old and each.old.side in befores else "",
        )
        for each in jobs
    ]


def _change(project: Project) -> Change:
    before, after, _ = project
    change = before.change_to(after)
    if not (before.is_built and after.has_folder):
        change.old.drop_keys()
        change.new.drop_keys()
    return change
