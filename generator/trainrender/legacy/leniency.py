"""What the operators accepted and JobSet doesn't: role names in any case, and a variable set twice."""

from trainrender.documents import Document, Move, Object, clone, dig
from trainrender.findings import Finding, Path
from trainrender.legacy.shape import Shape


def normalised(job: Document, shape: Shape) -> tuple[Document, list[Finding]]:
    """Runs before the schema check, so it trusts nothing."""
    data = clone(job.data)
    roles = dig(data, "spec", shape.field)
    moves: list[Move] = []
    findings: list[Finding] = []
    for written in list(roles) if isinstance(roles, dict) else ():
        name = next((role.name for role in shape.roles if role.name.lower() == written.lower()), written)
        name = written if name in roles else name
        roles[name] = roles.pop(written)
        for field in ("containers", "initContainers"):
            containers = dig(roles[name], "template", "spec", field)
            for index, container in enumerate(containers if isinstance(containers, list) else ()):
                now, was = (
                    ("spec", shape.field, key, "template", "spec", field, index, "env") for key in (name, written)
                )
                moves += (
                    ((*now, new), (*was, old)) for new, old in enumerate(_drop_repeats(job, container, was, findings))
                )
        moves.append((("spec", shape.field, name), ("spec", shape.field, written)))
    return job.revised(data, moves), findings


def _drop_repeats(job: Document, container: Object, path: Path, findings: list[Finding]) -> list[int]:
    """The last entry of a name wins. Returns where the kept ones were, if any is dropped."""
    env = dig(container, "env")
    names = [dig(entry, "name") for entry in env] if isinstance(env, list) else []
    if not all(isinstance(name, str) for name in names) or len(
        last := {name: i for i, name in enumerate(names)}
    ) == len(names):
        return []
    for index, name in enumerate(names):
        if env[index] != env[last[name]]:
            message = f"{name} is set again further down, and JobSet keeps only that entry"
            findings.append(job.finding("env-replaced", (*path, index), message, "merge the two"))
    kept = sorted(last.values())
    container["env"] = [env[index] for index in kept]
    return kept
