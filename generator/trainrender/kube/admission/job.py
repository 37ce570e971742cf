"""Apply the API server's rules for a Job. JobSet doesn't, so a JobSet that breaks one never gets a pod."""

import re
from collections.abc import Sequence

from trainrender.documents import Object
from trainrender.findings import FieldPath
from trainrender.findings.wording import shown
from trainrender.kube import names
from trainrender.kube.admission.faults import Faults
from trainrender.kube.admission.pod import check_pod

_MOST_RULES = 20
_RESTART_POLICY = ("template", "spec", "restartPolicy")
_INDEXED_ONLY = ("backoffLimitPerIndex", "maxFailedIndexes", "successPolicy")


def check_job(job: Object, path: FieldPath, claims: Sequence[str], faults: Faults) -> None:
    """Check a Job template and its pod. The claims are the volumes that JobSet adds."""
    spec, at = job["spec"], (*path, "spec")
    template, pod_path = spec["template"], (*at, "template", "spec")
    if "metadata" in job:
        faults.check_metadata(job["metadata"], (*path, "metadata"))
    if "metadata" in template:
        faults.check_metadata(template["metadata"], (*at, "template", "metadata"))
    check_pod(template["spec"], pod_path, claims, faults)

    faults.check_range(spec, at, "completions", "backoffLimit", "backoffLimitPerIndex", "ttlSecondsAfterFinished")
    faults.check_range(spec, at, "activeDeadlineSeconds", most=2**63)
    faults.check_range(spec, at, "maxFailedIndexes", most=spec["completions"])
    if template["spec"]["restartPolicy"] == "Always":
        faults.add(
            "invalid-value", (*pod_path, "restartPolicy"), "a Job's pods can't restart Always", "use OnFailure or Never"
        )
    for field in _INDEXED_ONLY if spec["completionMode"] != "Indexed" else ():
        if field in spec:
            faults.add("conflicting-fields", (*at, field), "needs completionMode Indexed")
    if "maxFailedIndexes" in spec:
        faults.require(spec, at, *{"backoffLimitPerIndex"} - spec.keys())
    if "managedBy" in spec:
        faults.check_name(names.controller_name(spec["managedBy"]), at, "managedBy")
    if spec.get("manualSelector") or spec.get("selector"):
        _check_selector(spec, at, faults)
    if "podFailurePolicy" in spec:
        _check_pod_failure_policy(spec, at, faults)
    if "successPolicy" in spec:
        _check_success_policy(spec["successPolicy"], spec["completions"], (*at, "successPolicy"), faults)


def _check_selector(spec: Object, path: FieldPath, faults: Faults) -> None:
    if not spec.get("manualSelector"):
        faults.add("invalid-value", (*path, "selector"), "a Job makes its own selector", "remove it")
    faults.require(spec, path, "selector")
    faults.check_selector(spec.get("selector", {}), (*path, "selector"))
    labels = spec["template"].get("metadata", {}).get("labels", {})
    if spec.get("manualSelector") and not spec.get("selector", {}).get("matchLabels", {}).items() <= labels.items():
        faults.add("conflicting-fields", (*path, "selector"), "does not match the pods' labels")


def _rules(policy: Object, path: FieldPath, faults: Faults) -> list[tuple[Object, FieldPath]]:
    rules = policy.get("rules", [])
    if len(rules) > _MOST_RULES:
        faults.add("limit-exceeded", (*path, "rules"), f"has {len(rules)} entries: the limit is {_MOST_RULES}")
    return [(rule, (*path, "rules", index)) for index, rule in enumerate(rules)]


def _check_pod_failure_policy(spec: Object, path: FieldPath, faults: Faults) -> None:
    pod, at = spec["template"]["spec"], (*path, "podFailurePolicy")
    if pod["restartPolicy"] != "Never":
        message, rival = "a podFailurePolicy needs the pods' restartPolicy to be Never", (*path, *_RESTART_POLICY)
        faults.add("conflicting-fields", at, message, "set restartPolicy: Never", rival)
    if spec.get("podReplacementPolicy", "Failed") != "Failed":
        faults.add("conflicting-fields", (*path, "podReplacementPolicy"), "must be Failed beside a podFailurePolicy")
    containers = [container["name"] for container in (*pod.get("initContainers", ()), *pod["containers"])]
    for rule, where in _rules(spec["podFailurePolicy"], at, faults):
        faults.check_one_of(rule, ("onExitCodes", "onPodConditions"), where)
        if rule["action"] == "FailIndex" and "backoffLimitPerIndex" not in spec:
            faults.add("conflicting-fields", (*where, "action"), "FailIndex needs backoffLimitPerIndex")
        if codes := rule.get("onExitCodes"):
            _check_exit_codes(codes, containers, (*where, "onExitCodes"), faults)
        for index, condition in enumerate(rule.get("onPodConditions", ())):
            faults.check_name(names.qualified_name(condition["type"]), where, "onPodConditions", index, "type")
            status = condition.get("status") or "True"
            faults.check_enum(status, ("True", "False", "Unknown"), where, "onPodConditions", index, "status")


def _check_exit_codes(codes: Object, containers: list[str], path: FieldPath, faults: Faults) -> None:
    values = codes["values"]
    if "containerName" in codes:
        faults.check_reference("container", codes["containerName"], containers, path, "containerName")
    if not 1 <= len(values) <= 255 or values != sorted(values):
        faults.add("invalid-value", (*path, "values"), "must be 1 to 255 exit codes in rising order")
    if codes["operator"] == "In" and 0 in values:
        faults.add("invalid-value", (*path, "values"), "0 is not a failure", "remove it")


def _check_success_policy(policy: Object, completions: int, path: FieldPath, faults: Faults) -> None:
    faults.require(policy, path, "rules")
    for rule, where in _rules(policy, path, faults):
        indexes = completions
        if not rule:
            faults.check_one_of(rule, ("succeededIndexes", "succeededCount"), where)
        if "succeededIndexes" in rule and (indexes := _count_indexes(rule["succeededIndexes"], completions)) < 0:
            message = (
                f"{shown(rule['succeededIndexes'])} must be rising indexes or ranges below {completions}, as in 0,2-3"
            )
            faults.add("invalid-value", (*where, "succeededIndexes"), message)
        else:
            faults.check_range(rule, where, "succeededCount", most=indexes)


def _count_indexes(text: str, completions: int) -> int:
    """Count the indexes in a list such as 0,2-3, or return -1 if it is not well formed."""
    count, previous = 0, -1
    for part in text.split(",") if text else ():
        if not (match := re.fullmatch("([0-9]{1,9})(?:-([0-9]{1,9}))?", part)):
            return -1
        first, last = int(match[1]), int(match[2] or match[1])
        if not previous < first <= last < completions or (match[2] and first == last):
            return -1
        count, previous = count + last - first + 1, last
    return count
