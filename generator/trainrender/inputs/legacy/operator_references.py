"""Warn of text that counts on the operator: its host names, its replica-index label, its live list of hosts."""

import re
from collections.abc import Iterator
from itertools import islice

from trainrender.findings import FieldPath
from trainrender.inputs.legacy.definition import Definition
from trainrender.inputs.legacy.roles import LABELS
from trainrender.plan.plan import Plan

_LOST_LABELS = {
    "replica-index": "use the annotation batch.kubernetes.io/job-completion-index, or the framework's rank variable",
    "operator-name": f"use {LABELS}job-name",
}


def warn_of_operator_references(plan: Plan, definition: Definition) -> None:
    """Search every string of the job's pod templates for what only the operator provided."""
    roles = "|".join(role.name.lower() for role in definition.roles)
    # After one slash it is a folder, and before a further index it is an address of ours.
    start, index = rf"(?:(?<=//)|(?<![\w/-])){re.escape(plan.source.name)}", r"([0-9]{1,6})(?!-?[0-9])|(?=[$%{])"
    old_host = re.compile(rf"{start}-(?:({roles})-(?:{index})|(launcher)(?![\w-]))")
    for role, written in plan.source.data["spec"][definition.field].items():
        for path, text in _strings(
            written["template"].get("spec", {}), ("spec", definition.field, role, "template", "spec")
        ):
            for match in islice(old_host.finditer(text), 10):
                _warn_of_host(plan, path, match)
            for label in (label for label in _LOST_LABELS if LABELS + label in text):
                plan.add_job_finding(
                    "legacy-field", path, f"the pods have no {label} label, so this is empty", _LOST_LABELS[label]
                )
            if "discover_hosts.sh" in text:
                plan.add_job_finding(
                    "legacy-field", path, "discover_hosts.sh lists all the hosts, not only those that are running"
                )


def _warn_of_host(plan: Plan, path: FieldPath, match: re.Match[str]) -> None:
    role, index = (match[1], match[2]) if match[1] else (match[3], "0")
    addresses = [address for job in plan.jobs if job.origin == role for address in plan.addresses(job)]
    if index and int(index) < len(addresses):
        fix = f"that pod is now {addresses[int(index)]}"
    else:
        fix = (
            f"the pods of that role are now {', '.join(addresses[:3]) or 'none'}{' and so on' if addresses[3:] else ''}"
        )
    message = f"{match[0]}{'' if index else '<index>'} was the operator's name for a pod, and no longer resolves"
    plan.add_job_finding("legacy-address", path, message, fix)


def _strings(value: object, path: FieldPath) -> Iterator[tuple[FieldPath, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _strings(item, (*path, index))
    elif isinstance(value, dict):
        for key, item in value.items():
            if key.startswith(LABELS):  # in a selector
                yield (*path, key), key
            if key not in ("name", "image", "claimName", "secretName"):  # these name other things than hosts
                yield from _strings(item, (*path, key))
