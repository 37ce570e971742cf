"""Mend what the operators accepted and JobSet doesn't: role names in any case, and a variable set twice."""

from trainrender.documents import Document, Move, Object, clone, dig
from trainrender.findings import FieldPath, Finding
from trainrender.inputs.legacy.definition import Definition


def normalize_job(job: Document, definition: Definition) -> tuple[Document, list[Finding]]:
    """Return the job with both mended, and the warnings. It runs before validation, so it trusts nothing."""
    data = clone(job.data)
    roles = dig(data, "spec", definition.field)
    moves: list[Move] = []
    findings: list[Finding] = []
    for written in list(roles) if isinstance(roles, dict) else ():
        name = next((role.name for role in definition.roles if role.name.lower() == written.lower()), written)
        name = written if name in roles else name
        roles[name] = roles.pop(written)
        for field in ("containers", "initContainers"):
            containers = dig(roles[name], "template", "spec", field)
            for index, container in enumerate(containers if isinstance(containers, list) else ()):
                now, was = (
                    ("spec", definition.field, key, "template", "spec", field, index, "env") for key in (name, written)
                )
                moves += (
                    ((*now, new), (*was, old)) for new, old in enumerate(_drop_repeats(job, container, was, findings))
                )
        moves.append((("spec", definition.field, name), ("spec", definition.field, written)))
    return job.revised(data, moves), findings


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
