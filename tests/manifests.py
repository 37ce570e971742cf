"""Small manifests to start a test from, and ways to look into the answer."""

import os
from pathlib import Path

import yaml

import trainrender

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
CRDS = Path(os.environ.get("TRAINRENDER_CRDS", SHARED / "crds"))
SEED = "a-public-seed-for-tests-0123456789abcdef"
API = "trainer.kubeflow.org/v1alpha1"
ROLE = "trainer.kubeflow.org/trainjob-ancestor-step"


def replicated(name="node", role="trainer", pod=None, container=None, job=None, **fields):
    main = {"name": role if role and role != "trainer" else "node", "image": "example.com/train:1", **(container or {})}
    template = {"spec": {"template": {"spec": {"containers": [main], **(pod or {})}}, **(job or {})}}
    if role:
        template["metadata"] = {"labels": {ROLE: role}}
    return {"name": name, "template": template, **fields}


def runtime(policy=None, jobs=None, gang=None, metadata=None, kind="ClusterTrainingRuntime", **jobset):
    spec = {
        "mlPolicy": {"torch": {}} if policy is None else policy,
        "template": {"spec": {"replicatedJobs": jobs or [replicated()], **jobset}},
    }
    if gang:
        spec["podGroupPolicy"] = gang
    return {"apiVersion": API, "kind": kind, "metadata": {"name": "base", **(metadata or {})}, "spec": spec}


def mpi_runtime(launcher=None, workers=None, jobset=None, **settings):
    root = {"securityContext": {"runAsUser": 0}}
    jobs = [workers or replicated("node", None, root), launcher or replicated("launcher", "trainer", root)]
    return runtime({"mpi": settings}, jobs, **(jobset or {}))


def trainjob(uses="base", metadata=None, spec=None, **trainer):
    if uses.endswith(("-distributed", "-elastic")) and not trainer.keys() & {"command", "args", "image"}:
        trainer = {"command": ["train"], **trainer}  # a bundled runtime has nothing to run
    spec = {"runtimeRef": {"name": uses}, "trainer": trainer, **(spec or {})}
    return {"apiVersion": API, "kind": "TrainJob", "metadata": {"name": "demo", **(metadata or {})}, "spec": spec}


def patched(*pods, job="node"):
    """A TrainJob's spec with one patch for each pod spec."""
    entries = ({"name": job, "template": {"spec": {"template": {"spec": pod}}}} for pod in pods)
    templates = ({"template": {"spec": {"replicatedJobs": [entry]}}} for entry in entries)
    return {
        "runtimePatches": [{"manager": f"example.com/m{i}", "trainingRuntimeSpec": t} for i, t in enumerate(templates)]
    }


def dump(*documents):
    return trainrender.Result(list(documents), []).to_yaml()


def load(text):
    return [document for document in yaml.load_all(text, yaml.CSafeLoader) if document]


def attempt(*documents, **options):
    source = documents[0] if isinstance(documents[0], str | bytes) else list(documents)
    quiet = {"ignore": ["shared-memory"]}  # a note that every job with several GPUs would get
    return trainrender.render(source, trainrender.Options(**quiet | options), seed=SEED)


def render(*documents, **options):
    result = attempt(*documents, **options)
    assert result.ok, "\n".join(map(str, result.findings))
    return result.objects


def codes(*documents, **options):
    return [found.code for found in attempt(*documents, **options).findings]


def refusal(*documents, **options):
    """The one error."""
    result = attempt(*documents, **options)
    errors = [found for found in result.findings if found.severity == "error"]
    assert len(errors) == 1, "\n".join(map(str, result.findings))
    assert result.objects == []
    return errors[0]


def only(objects, kind):
    (found,) = [item for item in objects if item["kind"] == kind]
    return found


def jobs_of(objects):
    return {job["name"]: job for job in only(objects, "JobSet")["spec"]["replicatedJobs"]}


def job_spec(objects, name="node"):
    return jobs_of(objects)[name]["template"]["spec"]


def pod_of(objects, name="node"):
    return job_spec(objects, name)["template"]["spec"]


def main_of(objects, name="node"):
    return pod_of(objects, name)["containers"][0]


def env_of(container):
    return {entry["name"]: entry.get("value", entry.get("valueFrom", "")) for entry in container.get("env", [])}


LEGACY = {
    "PyTorchJob": ("v1", "pytorchReplicaSpecs", "pytorch"),
    "PaddleJob": ("v1", "paddleReplicaSpecs", "paddle"),
    "TFJob": ("v1", "tfReplicaSpecs", "tensorflow"),
    "XGBoostJob": ("v1", "xgbReplicaSpecs", "xgboost"),
    "JAXJob": ("v1", "jaxReplicaSpecs", "jax"),
    "MPIJob": ("v2beta1", "mpiReplicaSpecs", "any"),
}


def legacy(kind, spec=None, container=None, pod=None, restart=None, **roles):
    """Each role is a number of replicas, or that and its own container's fields."""
    version, field, name = LEGACY[kind]

    def role(replicas, own=None):
        main = {"name": name, "image": "example.com/train:1", **(container or {}), **(own or {})}
        return {
            "replicas": replicas,
            "restartPolicy": restart,
            "template": {"spec": {"containers": [main], **(pod or {})}},
        }

    roles = {key: role(*value) if isinstance(value, tuple) else role(value) for key, value in roles.items()}
    metadata = {"name": "demo", "namespace": "ml"}
    return {
        "apiVersion": f"kubeflow.org/{version}",
        "kind": kind,
        "metadata": metadata,
        "spec": {field: roles, **(spec or {})},
    }


def success_of(objects):
    return only(objects, "JobSet")["spec"]["successPolicy"]["targetReplicatedJobs"]
