"""Find the stored outputs of each job: by the digest of its source, or else by its name."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from trainrender.documents import Document, dig
from trainrender.inputs.annotations import has_hashed_name
from trainrender.inputs.kinds import KINDS
from trainrender.inputs.name_hash import before_hash
from trainrender.inputs.trainjob.older_fields import JOB_PROCESSES
from trainrender.lock.digests import source_digest
from trainrender.lock.stored import Store, StoredJob

_ANY = "*"  # namespace


class Match(NamedTuple):
    """A Match is what the lock knows of one job."""

    canonical: Document | None  # None if the job is faulty
    stored: Sequence[StoredJob] = ()  # several only if it is in doubt which are its own
    has_same_source: bool = False


class _Name(NamedTuple):
    namespace: str
    name: str
    style: str  # fixed, hashed or generated


def match_jobs(
    jobs: Sequence[Document], store: Store, namespace: str, name_today: Callable[[Document], str]
) -> dict[Document, Match]:
    """Match each job. `namespace` is for a job that names none, and `name_today` gives its JobSet's name today."""
    by_source: dict[str, list[StoredJob]] = {}
    for each in store.jobs:
        by_source.setdefault(each.source, []).append(each)
    names = {job: _name(job, namespace) for job in jobs}
    all_by_name = cache(lambda: _index_by_name(store.jobs))  # which parses them all, and is seldom needed
    matches = {job: _by_source(job, names[job], by_source, all_by_name, store) for job in jobs}
    claimed = _claimed(matches)
    by_name = _index_by_name(each for each in store.jobs if each not in claimed)

    # Outputs that are sealed and intact belong to another source, and may simply be replaced.
    matches |= _by_name(matches, names, by_name, _is_unsealed_or_damaged, name_today)
    if not store.is_shared:  # or a namesake in another namespace may be another team's job
        # The outputs of a job that names no namespace may have been given another one by the option.
        anywhere = {job: name._replace(namespace=_ANY) for job, name in names.items() if not job.namespace}
        matches |= _by_name(matches, anywhere, by_name, _is_unsealed, name_today)
    return matches


def _index_by_name(stored: Iterable[StoredJob]) -> dict[_Name, list[StoredJob]]:
    index: dict[_Name, list[StoredJob]] = {}
    for each in stored:
        for name in _possible_names(each):
            for namespace_or_any in (name.namespace, _ANY):
                index.setdefault(name._replace(namespace=namespace_or_any), []).append(each)
    return index


def _claimed(matches: dict[Document, Match]) -> set[StoredJob]:
    return {each for match in matches.values() for each in match.stored}


def _is_unsealed(stored: StoredJob) -> bool:
    return not stored.seal


def _is_unsealed_or_damaged(stored: StoredJob) -> bool:
    return not stored.seal or bool(stored.damage)


def _by_name(
    matches: dict[Document, Match],
    names: dict[Document, _Name],
    by_name: dict[_Name, list[StoredJob]],
    may_match: Callable[[StoredJob], bool],
    name_today: Callable[[Document], str],
) -> dict[Document, Match]:
    """Match each of these jobs that has no outputs yet with the unclaimed ones of its name."""
    claimed = _claimed(matches)
    unmatched: dict[_Name, list[Document]] = {}
    for job in (job for job in names if not matches[job].stored):
        unmatched.setdefault(names[job], []).append(job)
    found = {}
    for name, namesakes in unmatched.items():
        left: dict[str, list[StoredJob]] = {}  # by the JobSet's name
        for each in dict.fromkeys(by_name.get(name, ())):
            if each not in claimed and may_match(each):
                left.setdefault(each.name, []).append(each)
        # Of the jobs that share a generateName, each takes the output that has its hash. The others get all the rest.
        is_in_doubt = left and max(len(namesakes), len(left)) > 1
        exact = {job: left.pop(name_today(job), None) for job in namesakes} if is_in_doubt else {}
        rest = [each for alike in left.values() for each in alike]
        for job in namesakes:
            found[job] = matches[job]._replace(stored=exact.get(job) or rest)
    return found


def _by_source(
    job: Document,
    name: _Name,
    by_source: dict[str, list[StoredJob]],
    by_name: Callable[[], dict[_Name, list[StoredJob]]],
    store: Store,
) -> Match:
    """Find the outputs that were made from this very source, even if the namespace option has changed since.

    In another team's store, the same text in another namespace is that team's job.
    """
    planner = KINDS[job.kind].planner
    if not (canonical := planner.canonical(job, None)):
        return Match(None)
    namespace = name.namespace if store.is_anothers else _ANY
    if alike := [each for each in by_source.get(source_digest(canonical), ()) if namespace in (_ANY, each.namespace)]:
        # There are several if a file was copied. The job's own has its namespace and name.
        own = max(alike, key=lambda each: (each.namespace == name.namespace, each.stem == name.name))
        return Match(canonical, [own], True)
    # What `migrate` makes of a word in numProcPerNode may depend on the resources that the job was rendered with.
    has_word = isinstance(dig(canonical.data, *JOB_PROCESSES), str)
    for each in by_name().get(name._replace(namespace=namespace), ()) if has_word else ():
        if (
            each.seal
            and (upgraded := planner.canonical(job, each.normalized))
            and source_digest(upgraded) == each.seal.source
        ):
            return Match(upgraded, [each], True)
    return Match(canonical)


def _name(job: Document, namespace: str) -> _Name:
    style = "generated" if not job.metadata.get("name") else "hashed" if has_hashed_name(job) else "fixed"
    return _Name(job.namespace or namespace, job.name.removesuffix("-"), style)


def _possible_names(stored: StoredJob) -> set[_Name]:
    """List the jobs that these outputs may have been made for. A file is named after its job, without any hash."""
    unhashed = before_hash(stored.name).removesuffix("-")
    names = {"fixed": stored.stem or stored.name, "hashed": stored.stem or unhashed, "generated": unhashed}
    pairs = {*names.items(), ("generated", stored.stem)}
    return {_Name(stored.namespace, name, style) for style, name in pairs if name}
