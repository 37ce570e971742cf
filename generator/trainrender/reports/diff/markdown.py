"""Write a comparison as a comment on a pull request.

All text from the input stands in code spans, where nothing is markup, a link or a mention.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from trainrender.findings import Finding
from trainrender.findings.wording import printable
from trainrender.reports.diff.comparison import (
    IN_PLACE,
    NEW,
    REFUSED,
    REMOVED,
    RESTARTED,
    Comparison,
    Difference,
    JobDiff,
    ObjectDiff,
)
from trainrender.reports.diff.text import UNCALLED_FOR, excerpts, file_lines, others_refused

_ROOM = 58_000  # for the lists. With the headings, the comment stays under 60,000 characters
_LONGEST_SPAN = 300
_LONGEST_FINDING = 600
_MOST_CHANGES = 20  # that are listed for one group of jobs
# The most dangerous comes first.
_MEANINGS = (
    (REFUSED, "The cluster refuses these edits until the JobSet is deleted, which stops its training."),
    (RESTARTED, "These jobs get a new JobSet, so they stop and train again."),
    (REMOVED, "These jobs stop, if they still run."),
    (NEW, "These jobs start."),
    (IN_PLACE, "These edits apply to the JobSets as they are."),
)


class _Group(NamedTuple):
    """A _Group is some jobs or objects, with the changes that they share."""

    names: Sequence[str]
    changes: Sequence[str]


def as_markdown(comparison: Comparison | None, errors: Sequence[Finding], changed_policy: Sequence[str]) -> str:
    """Write the errors, then the counts and the GPUs, and then a section for each verdict.

    There is no comparison if the errors have left nothing to compare. `changed_policy` names the parts of the project,
    such as its rules, that the change has edited.
    """
    parts = _errors(errors)
    if comparison is None:
        return "\n\n".join(parts) + "\n"
    counts = ", ".join(f"{comparison.counts[verdict]} {verdict}" for verdict, _ in _MEANINGS)
    counts += others_refused(comparison)
    parts.append(f"**trainrender: {counts}.** {_gpus([*comparison.jobs, *comparison.objects])}")
    if changed_policy:
        parts.append(f"This change also edits the project's **{'**, **'.join(changed_policy)}**.")
    sections, room = _sections(comparison), _ROOM - sum(map(len, parts))
    for index, (heading, groups) in enumerate(sections):
        listing = _listing(groups, room // (len(sections) - index))  # so that no section crowds out a later one
        room -= len(listing)
        parts += [heading, listing]
    return "\n\n".join(parts) + "\n"


def _errors(errors: Sequence[Finding]) -> list[str]:
    if not errors:
        return []
    items = [f"- {_code(str(found), _LONGEST_FINDING)}" for found in errors[:_MOST_CHANGES]]
    if more := len(errors) - len(items):
        items.append(f"- and {more} more, left out for length")
    return [f"**trainrender: this change has {len(errors)} error{'s' * (len(errors) > 1)}.**", "\n".join(items)]


def _sections(comparison: Comparison) -> list[tuple[str, list[_Group]]]:
    sections = [
        (f"### {verdict.capitalize()}\n\n{meaning}", _groups([(_name(each), _changes(each)) for each in jobs]))
        for verdict, meaning in _MEANINGS
        if (jobs := [each for each in comparison.jobs if each.verdict == verdict])
    ]
    by_danger = [each for verdict, _ in _MEANINGS for each in comparison.objects if each.verdict == verdict]
    if by_danger:
        sections.append(("### Other objects", _groups([(str(each.object), _fate(each)) for each in by_danger])))
    return sections


def _gpus(diffs: Sequence[JobDiff | ObjectDiff]) -> str:
    start = stop = refused = 0
    for diff in diffs:
        before, now = diff.gpus
        if diff.verdict == REFUSED:
            refused += before
        elif diff.verdict != IN_PLACE or now != before:
            start, stop = start + now, stop + before
    return f"{start} GPUs start and {stop} GPUs stop." + (f" The refused jobs hold {refused} GPUs." if refused else "")


def _name(diff: JobDiff) -> str:
    return f"{diff.jobset.namespace}/{diff.name}".removeprefix("/")


def _changes(diff: JobDiff) -> list[str]:
    if diff.verdict == REFUSED and not diff.old_jobset:
        return ["Trainer's own JobSet has this name."]
    if diff.is_retired:
        return ["It has finished, and is retired."]
    rerun = ["It is a rerun that its author asks for."] if diff.is_rerun else []
    advice = [f"{UNCALLED_FOR} {_code(diff.restore, _LONGEST_FINDING)}."] if diff.restore else []
    caveat = [f"**{diff.caveat}**"] if diff.caveat else []
    return [*caveat, *rerun, *advice, *_refused_first(diff.differences)]


def _fate(diff: ObjectDiff) -> list[str]:
    if diff.verdict in (NEW, REMOVED):
        return [f"{_code(diff.object.kind)} is {'added' if diff.verdict == NEW else 'removed'}"]
    refusal = ["**The cluster refuses this edit.**"] if diff.verdict == REFUSED else []
    return [*refusal, *_refused_first(diff.differences)]


def _refused_first(differences: Sequence[Difference]) -> list[str]:
    return [_change(each) for each in sorted(differences, key=lambda each: not each.is_refused)]


def _change(difference: Difference) -> str:
    kind = _code(difference.object.kind)
    if not difference.path:
        return f"{kind} is {'added' if difference.new else 'removed'}"
    if lines := file_lines(difference):
        more = [f"and {len(lines) - _MOST_CHANGES} more lines"] if lines[_MOST_CHANGES:] else []
        return "\n    - ".join((_code(difference.path), *map(_code, filter(str.strip, lines[:_MOST_CHANGES])), *more))
    old, new = map(_code, excerpts(difference))
    return f"{kind} {_code(difference.path)}: {old} → {new}{' (immutable)' if difference.is_refused else ''}"


def _groups(changes_by_name: Iterable[tuple[str, Sequence[str]]]) -> list[_Group]:
    """Show each change once: collect the names that have it, and then the changes that the same names have."""
    names_by_change: dict[str, dict[str, None]] = {}
    for name, changes in changes_by_name:
        for change in changes or [""]:
            names_by_change.setdefault(change, {})[name] = None
    changes_by_names: dict[tuple[str, ...], list[str]] = {}
    for change, names in names_by_change.items():
        changes_by_names.setdefault(tuple(names), []).extend([change] if change else [])
    groups = [_Group(names, changes) for names, changes in changes_by_names.items()]
    return sorted(groups, key=lambda group: -len(group.names))


def _listing(groups: Sequence[_Group], room: int) -> str:
    """List as many groups as fit, and say what is left out."""
    items = []
    for index, group in enumerate(groups):
        item = _item(group, room if group is groups[-1] else room // 2)
        if (room := room - len(item) - 1) < 0:
            names = {name for each in groups[index:] for name in each.names}
            changes = sum(len(each.changes) for each in groups[index:])
            items.append(
                f"- Left out for length: {changes} changes, to {len(names)} more. The text format has them all."
            )
            break
        items.append(item)
    return "\n".join(items)


def _item(group: _Group, room: int) -> str:
    changes = [f"  - {change}" for change in _fitting(group.changes[:_MOST_CHANGES], room // 2)]
    names = _fitting([_code(name) for name in group.names], room - sum(map(len, changes)) - 200)
    if more := len(group.names) - len(names):
        names.append(f"and {more} more, left out for length")
    if more := len(group.changes) - len(changes):
        changes.append(f"  - and {more} more changes, left out for length")
    return "\n".join((f"- {', '.join(names)}", *changes))


def _fitting(texts: Sequence[str], room: int) -> list[str]:
    """Return the first texts that fit in this many characters, and at least one if there are any."""
    for count, text in enumerate(texts):
        if (room := room - len(text) - 5) < 0:
            return list(texts[: count or 1])
    return list(texts)


def _code(text: str, longest: int = _LONGEST_SPAN) -> str:
    """Put text in a code span. A backtick would end that, so it is escaped like a control character."""
    safe = printable(text).replace("`", "\\x60")
    return f"`{safe[:longest]}{'...' if len(safe) > longest else ''}`" if safe.strip() else "(blank)"
