"""Warn of text that counts on the operator: its host names, its replica-index label, its live list of hosts."""

import re
from collections.abc import Iterator

from trainrender.findings import Path
from trainrender.legacy.roles import LABELS
from trainrender.legacy.shape import Shape
from trainrender.plan import Plan


def warn_of_leftovers(plan: Plan, shape: Shape) -> None:
    roles = "|".join(role.name.lower() for role in shape.roles)
    old_host = re.compile(
        rf"(?<![\w-]){re.escape(plan.source.name)}-(?:({roles})-(?:([0-9]{{1,6}})(?!-?[0-9])|[$%{{])|(launcher)(?![\w-]))"
    )
    for role, written in plan.source.data["spec"][shape.field].items():
        for path, text in _strings(
            written["template"].get("spec", {}), ("spec", shape.field, role, "template", "spec")
        ):
            if match := old_host.search(text):
                message = f"{match[0].rstrip('$%{')} was the operator's name for a pod, and no longer resolves"
                plan.report(
                    "legacy-address", path, message, _new_address(plan, match[1] or match[3], int(match[2] or 0))
                )
            if f"{LABELS}replica-index" in text:
                fix = "use the annotation batch.kubernetes.io/job-completion-index, or the framework's rank variable"
                plan.report("legacy-field", path, "the pods have no replica-index label, so this is empty", fix)
            if "discover_hosts.sh" in text:
                plan.report(
                    "legacy-field", path, "discover_hosts.sh lists all the hosts, not only those that are running"
                )


def _strings(value: object, path: Path) -> Iterator[tuple[Path, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if key not in ("name", "image", "claimName", "secretName"):  # these name other things than hosts
                yield from _strings(item, (*path, key))


def _new_address(plan: Plan, role: str, index: int) -> str:
    addresses = [address for job in plan.jobs if job.origin == role for address in plan.addresses(job)]
    return f"that pod is now {addresses[index]}" if index < len(addresses) else "use the variables that are set for it"
