"""Mend what the operators accepted and JobSet doesn't: role names in any case, and a variable set twice."""

from collections.abc import Iterator

from trainrender.documents import Document, Move, Object, clone, dig
from trainrender.findings import FieldPath, Finding
from trainrender.inputs.legacy.definition import Definition


def normalize_job(job: Document, definition: Definition) -> tuple[Document, list[Finding]]:
    """Return the job with both mended, and the warnings. It runs before validation, so it trusts nothing."""
    data = clone(job.data)
    roles = dig(data, "spec", definition.field)
    moves: list[Move] = []
    findings: list[Finding] = []
    spellings = {role.name.lower(): role.name for role in definition.roles}
    for written in list(roles) if isinstance(roles, dict) else ():
        name = spellings.get(written.lower(), written)
        if name in roles:  # both spellings are there, so validation refuses the other
            name = written
        roles[name] = roles.pop(written)
        now, was = ("spec", definition.field, name), ("spec", definition.field, written)
        for env, container in _containers(roles[name]):
            kept = _drop_repeats(job, container, (*was, *env), findings)
            moves += [((*now, *env, new), (*was, *env, old)) for new, old in enumerate(kept)]
        moves.append((now, was))
    return job.revised(data, moves), findings


def _containers(role: object) -> Iterator[tuple[FieldPath, Object]]:
    """Yield each container of a role, after the path of its `env` there."""
    for field in ("containers", "initContainers"):
        containers = dig(role, "template", "spec", field)
        for index, container in enumerate(containers if isinstance(containers, list) else ()):
            yield ("template", "spec", field, index, "env"), container


def _drop_repeats(job: Document, container: Object, path: FieldPath, findings: list[Finding]) -> list[int]:
    """Keep only the last entry of each variable. If any is dropped, return where the kept ones were."""
    env = dig(container, "env")
    names = [dig(entry, "name") for entry in env] if isinstance(env, list) else []
    if not all(isinstance(name, str) for name in names) or len(set(names)) == len(names):
        return []
    last = {name: index for index, name in enumerate(names)}
    for index, name in enumerate(names):
        if env[index] != env[last[name]]:
            message = f"{name} is set again further down, and JobSet keeps only that entry"
            findings.append(job.finding("env-replaced", (*path, index), message, "merge the two"))
    kept = sorted(last.values())
    container["env"] = [env[index] for index in kept]
    return kept
