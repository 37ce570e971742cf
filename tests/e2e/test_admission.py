"""We refuse what a real API server refuses, and accept what it accepts."""

import pytest

from tests.e2e.cluster import made_from
from tests.manifests import attempt, only, runtime, trainjob
from tests.mutations import BUSY_JOBSET, REMOVE, REPEAT, mutated, places

TEXTS = [
    "",
    "other",
    "Not Valid!",
    "UPPER",
    "a.b",
    "a/b",
    "/a",
    "../a",
    "x" * 64,
    "0",
    "-1",
    "500m",
    "3Gi",
    "Always",
    "Exists",
]
NUMBERS = [-1, 0, 1, 5, 101, 512, 70_000, 2**31]
KEYS = ["gpu", "Not Valid!", "example.com/other"]
POD = ("replicatedJobs", 0, "template", "spec", "template", "spec")
MAIN = (*POD, "containers", 0)
PROBE = {"exec": {"command": ["a"]}}
ADDITIONS = [
    ((*POD, "volumes", 0, "hostPath"), {"path": "/a"}),
    ((*POD, "initContainers", 0, "readinessProbe"), PROBE),
    ((*POD, "initContainers", 0, "lifecycle"), {"preStop": PROBE}),
    ((*POD, "initContainers", 0, "name"), "node"),
    ((*POD, "ephemeralContainers"), [{"name": "debug", "image": "a"}]),
    ((*POD, "resourceClaims", 0, "resourceClaimName"), "a"),
    ((*POD, "tolerations", 1, "operator"), "Gt"),
    ((*POD, "securityContext", "sysctls", 0, "name"), "net.core.somaxconn"),
    ((*POD, "securityContext", "sysctls", 0, "name"), "kernel.shmmax"),
    ((*POD, "nodeName"), "a"),
    ((*POD, "hostname"), "a.b"),
    ((*POD, "resources"), {"requests": {"cpu": "4"}}),
    ((*POD, "resources"), {"requests": {"cpu": "500m"}}),
    ((*POD, "resources"), {"limits": {"cpu": "1500m"}}),
    ((*POD, "resources"), {"limits": {"nvidia.com/gpu": "1"}}),
    ((*POD[:-1], "metadata", "annotations", "big"), "x" * 270_000),
    ((*POD[:-2], "selector"), {"matchLabels": {"a": "b"}}),
    ((*POD[:-2], "manualSelector"), True),
    ((*POD[:-2], "completionMode"), "NonIndexed"),
    ((*POD[:-2], "podReplacementPolicy"), "TerminatingOrFailed"),
    ((*POD, "restartPolicy"), "OnFailure"),
    ((*MAIN, "restartPolicy"), "Never"),
    ((*MAIN, "restartPolicy"), "Always"),
    ((*POD, "initContainers", 0, "restartPolicy"), "Never"),
    ((*MAIN, "image"), " padded "),
    ((*MAIN, "env", 1, "value"), "both"),
    ((*MAIN, "env", 0, "name"), "A=B"),
    ((*MAIN, "env", 4, "valueFrom", "configMapKeyRef"), {"name": "a", "key": "a"}),
    ((*MAIN, "ports", 1, "name"), "metrics"),
    ((*MAIN, "volumeMounts", 0, "subPathExpr"), "$(A)"),
    ((*MAIN, "volumeDevices"), [{"name": "shm", "devicePath": "/dev/a"}]),
    ((*MAIN, "volumeDevices"), [{"name": "scratch", "devicePath": "/dev/a"}]),
    ((*MAIN, "volumeDevices"), [{"name": "data", "devicePath": "/dev/a"}]),
    ((*MAIN, "readinessProbe", "exec"), {"command": ["a"]}),
    ((*MAIN, "readinessProbe", "terminationGracePeriodSeconds"), 1),
    ((*MAIN, "resizePolicy"), [{"resourceName": "cpu", "restartPolicy": "RestartContainer"}]),
    ((*MAIN, "resizePolicy"), [{"resourceName": "gpu", "restartPolicy": "NotRequired"}]),
]


def changes():
    for path, value in places(BUSY_JOBSET):
        if path[-1] in ("parallelism", "completions") or (len(path) < 4 and path[0] == "replicatedJobs"):
            continue  # we set the counts, and only JobSet's webhook checks the job's name
        if path[0] == "volumeClaimPolicies" and (len(path) < 5 or path[-1] in ("metadata", "name")):
            continue  # the webhook's, too
        if path in ((*MAIN, "volumeMounts"), (*MAIN, "volumeMounts", 0)):
            continue  # as is a claim that nothing mounts
        values = (
            [not value]
            if isinstance(value, bool)
            else NUMBERS
            if isinstance(value, int)
            else TEXTS
            if isinstance(value, str)
            else [type(value)()]
        )
        keys = (
            [(key,) for key in KEYS]
            if path[-2:-1] in (("labels",), ("annotations",), ("limits",), ("requests",), ("nodeSelector",))
            else []
        )
        yield from (
            (path, change) for change in (*values, *keys, REMOVE, *([REPEAT] if isinstance(path[-1], int) else []))
        )
    yield from ADDITIONS


def refusal_by(cluster, jobset, check_schema):
    """The JobSet's own schema is the slowest check, and it has no rule about a string's content."""
    objects = [*made_from(jobset), *([jobset] if check_schema else [])]
    return next(filter(None, map(cluster.refusal, objects)), None)


def disagreement(cluster, spec, check_schema=True):
    base = runtime({})
    base["spec"] = {"template": {"spec": spec}}
    result = attempt(base, trainjob())
    if result.ok:
        return refusal_by(cluster, only(result.objects, "JobSet"), check_schema)
    jobset = {"apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet", "metadata": {"name": "demo"}, "spec": spec}
    try:
        return None if refusal_by(cluster, jobset, True) else f"accepted, but we say: {result.findings[0].advice}"
    except KeyError:  # there is no pod template to make a Job from
        return None


def test_the_unchanged_jobset_is_valid(cluster):
    assert attempt(
        runtime(
            {}, **{"jobs": BUSY_JOBSET["replicatedJobs"], "volumeClaimPolicies": BUSY_JOBSET["volumeClaimPolicies"]}
        ),
        trainjob(),
    ).ok
    assert disagreement(cluster, BUSY_JOBSET) is None


def test_we_agree_on_every_single_change(cluster):
    verdicts = {
        f"{'.'.join(map(str, path))} = {change!r:.30}": disagreement(
            cluster, mutated(BUSY_JOBSET, path, change), change not in TEXTS
        )
        for path, change in changes()
    }
    assert len(verdicts) > 2500
    differing = [f"{change}: {verdict}" for change, verdict in verdicts.items() if verdict]
    if differing:
        pytest.fail("\n".join(differing), pytrace=False)
