"""Apply the rules of JobSet 0.12's webhook and CRD."""

import re
from functools import lru_cache

from trainrender.documents import Object, dig
from trainrender.findings import FieldPath
from trainrender.findings.wording import shown
from trainrender.kube import names
from trainrender.kube.admission.faults import Faults
from trainrender.kube.admission.job import check_job
from trainrender.kube.admission.volumes import check_claim
from trainrender.kube.limits import MAX_INT32

_JOBS: FieldPath = ("spec", "replicatedJobs")
_POD: FieldPath = ("template", "spec", "template", "spec")
_REASONS = ("BackoffLimitExceeded", "DeadlineExceeded", "FailedIndexes", "MaxFailedIndexesExceeded", "PodFailurePolicy")
_LONGEST_LABEL = 63


def admit(jobset: Object, suffix_length: int = 0) -> Faults:
    """Return the faults of a JobSet that has its defaults written out.

    The last `suffix_length` characters of its name are a hash, which the user didn't write.
    """
    faults, metadata, spec = Faults(), jobset["metadata"], jobset["spec"]
    jobs = {job["name"]: job for job in spec["replicatedJobs"]}
    claims = _claims(spec, faults)
    _check_name(metadata["name"], spec, claims, suffix_length, faults)
    faults.check_metadata(metadata, ("metadata",))
    if "namespace" in metadata:
        faults.check_name(names.dns_label(metadata["namespace"]), ("metadata", "namespace"))
    if subdomain := dig(spec, "network", "subdomain"):
        faults.check_name(names.service_name(subdomain), ("spec", "network", "subdomain"))
    if "managedBy" in spec:
        faults.check_name(names.controller_name(spec["managedBy"]), ("spec", "managedBy"))
    for index, job in enumerate(spec["replicatedJobs"]):
        _check_replicated_job(spec, index, faults)
        check_job(job["template"], (*_JOBS, index, "template"), claims, faults)
    for index, name in enumerate(dig(spec, "successPolicy", "targetReplicatedJobs") or ()):
        faults.check_reference("job", name, jobs, ("spec", "successPolicy", "targetReplicatedJobs", index))
    if "failurePolicy" in spec:
        _check_failure_policy(spec["failurePolicy"], jobs, faults)
    if "coordinator" in spec:
        _check_coordinator(spec["coordinator"], jobs, faults)
    return faults


def _check_name(name: str, spec: Object, claims: list[str], suffix_length: int, faults: Faults) -> None:
    """Check the JobSet's name. Longer names are made from it, and each must fit in a DNS label."""
    made = [(f"{claim}-{{}}", "its volume claim") for claim in claims]
    for job in spec["replicatedJobs"]:
        prefix, template = f"{{}}-{job['name']}-{job['replicas'] - 1}", job["template"]["spec"]
        indexed = template["completionMode"] == "Indexed"
        made.append((f"{prefix}-{template['completions'] - 1}-xxxxx", "its pods") if indexed else (prefix, "its Jobs"))
    if at := spec.get("coordinator"):
        subdomain = dig(spec, "network", "subdomain") or "{}"
        address = f"{{}}-{at['replicatedJob']}-{at.get('jobIndex', 0)}-{at.get('podIndex', 0)}.{subdomain}"
        made.append((address, "its coordinator label"))
    longest, form, what = _tightest(*made)
    if not name:
        faults.add("missing-field", ("metadata", "name"), "this field is required", "set it, or generateName")
    elif len(name) > longest:
        example = form.replace("{}", "<name>")
        message = f"has {len(name) - suffix_length} characters, too many for {what} ({example}, of at most 63)"
        room = longest - suffix_length
        fix = f"the longest name that fits has {room}" if room > 0 else "no name fits, so shorten the other parts"
        faults.add("name-too-long", ("metadata", "name"), message, fix)
    else:
        faults.check_name(names.service_name(name), ("metadata", "name"))


@lru_cache(maxsize=256)
def _tightest(*made: tuple[str, str]) -> tuple[int, str, str]:
    """Return the length of the longest name that fits every form, and the form that sets it, with its description."""
    return min(((_LONGEST_LABEL - len(form.replace("{}", ""))) // form.count("{}"), form, what) for form, what in made)


def _check_replicated_job(spec: Object, index: int, faults: Faults) -> None:
    job, path = spec["replicatedJobs"][index], (*_JOBS, index)
    faults.check_name(names.dns_label(job["name"]), path, "name")
    if "groupName" in job:
        faults.check_name(names.service_name(job["groupName"]), path, "groupName")
    if job["replicas"] * job["template"]["spec"]["parallelism"] > MAX_INT32:
        faults.add(
            "limit-exceeded", (*path, "replicas"), f"replicas times parallelism is above the limit of {MAX_INT32:,}"
        )
    if "dependsOn" not in job:
        return
    if dig(spec, "startupPolicy", "startupPolicyOrder") == "InOrder":
        faults.add(
            "conflicting-fields", (*path, "dependsOn"), "can't be used with an InOrder start", "keep one of them"
        )
    if len(job["dependsOn"]) > 5:
        faults.add("limit-exceeded", (*path, "dependsOn"), "a job may wait for at most 5 others")
    order = [other["name"] for other in spec["replicatedJobs"]]
    for position, dependency in enumerate(job["dependsOn"]):
        where = (*path, "dependsOn", position, "name")
        faults.check_reference("job", dependency["name"], order, where)
        if dependency["name"] in order[index:]:
            message = f"{job['name']} can only wait for jobs listed before it, and {dependency['name']} is not"
            faults.add("invalid-value", where, message, "reorder replicatedJobs")


def _check_failure_policy(policy: Object, jobs: dict[str, Object], faults: Faults) -> None:
    path, rules = ("spec", "failurePolicy"), policy.get("rules", [])
    faults.check_unique(
        "rule name", ((rule["name"], (*path, "rules", index, "name")) for index, rule in enumerate(rules))
    )
    for index, rule in enumerate(rules):
        at: FieldPath = (*path, "rules", index)
        if not re.fullmatch("[A-Za-z](?:[A-Za-z0-9_,:]{0,126}[A-Za-z0-9_])?", rule["name"]):
            rule_of_names = "up to 128 letters, digits, '_', ',' or ':', start with a letter and not end in ',' or ':'"
            faults.check_name(f"{shown(rule['name'])} must be {rule_of_names}", at, "name")
        for position, name in enumerate(rule.get("targetReplicatedJobs", ())):
            faults.check_reference("job", name, jobs, at, "targetReplicatedJobs", position)
        for position, reason in enumerate(rule.get("onJobFailureReasons", ())):
            faults.check_enum(reason, _REASONS, at, "onJobFailureReasons", position)
        if rule["action"] in ("RestartJob", "RestartJobAndIgnoreMaxRestarts"):
            faults.add("feature-gate", (*at, "action"), "JobSet refuses this unless its RestartJob feature gate is on")
            if any(job["replicas"] > 1024 for job in jobs.values()):
                faults.add("conflicting-fields", (*at, "action"), "can't be used with a job of more than 1024 replicas")
    if policy.get("restartStrategy") == "InPlaceRestart":
        at = (*path, "restartStrategy")
        faults.add("feature-gate", at, "JobSet refuses this unless its InPlaceRestart feature gate is on")
        for name, job in jobs.items():
            template = job["template"]["spec"]
            if (template.get("backoffLimit"), template.get("podReplacementPolicy")) != (MAX_INT32, "Failed"):
                faults.add(
                    "conflicting-fields",
                    at,
                    f"needs backoffLimit {MAX_INT32} and podReplacementPolicy Failed in {name}",
                )


def _check_coordinator(coordinator: Object, jobs: dict[str, Object], faults: Faults) -> None:
    path = ("spec", "coordinator")
    faults.check_reference("job", coordinator["replicatedJob"], jobs, path, "replicatedJob")
    if job := jobs.get(coordinator["replicatedJob"]):
        faults.check_range(coordinator, path, "jobIndex", most=job["replicas"] - 1)
        faults.check_range(coordinator, path, "podIndex", most=job["template"]["spec"]["completions"] - 1)
        if job["template"]["spec"]["completionMode"] != "Indexed":
            faults.add("conflicting-fields", path, f"the job {job['name']} must have completionMode Indexed")


def _claims(spec: Object, faults: Faults) -> list[str]:
    """Check the claim templates and return their names, as every pod may mount them."""
    if "volumeClaimPolicies" not in spec:
        return []
    pods = [dig(job, *_POD) for job in spec["replicatedJobs"]]
    containers = [container for pod in pods for container in (*pod.get("initContainers", ()), *pod["containers"])]
    mounted = {mount["name"] for container in containers for mount in container.get("volumeMounts", ())}
    found: list[tuple[str, FieldPath]] = []
    for outer, policy in enumerate(spec["volumeClaimPolicies"]):
        faults.require(policy, ("spec", "volumeClaimPolicies", outer), "templates")
        for inner, claim in enumerate(policy.get("templates", ())):
            path, metadata = ("spec", "volumeClaimPolicies", outer, "templates", inner), claim.get("metadata", {})
            name, at = metadata.get("name", ""), (*path, "metadata", "name")
            found.append((name, at))
            faults.check_name(names.dns_label(name), at)  # it is the volume's name too
            check_claim(claim, path, faults)
            if metadata.get("namespace"):
                faults.add(
                    "invalid-value", (*path, "metadata", "namespace"), "a claim template may not name one", "remove it"
                )
            if name not in mounted:
                faults.add("invalid-value", at, f"no container mounts {shown(name)}", "mount it, or remove the claim")
    faults.check_unique("claim name", found)
    return [name for name, _ in found]
