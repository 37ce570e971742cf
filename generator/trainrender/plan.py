"""The plan: a JobSet in the making, with a typed view of its replicated jobs."""

from functools import lru_cache
from typing import NamedTuple

from trainrender.documents import Document, Object, clone, dig, is_tool_annotation
from trainrender.findings import Fault, Finding, Path, Refusal
from trainrender.kube import resources
from trainrender.kube.provenance import Overlay, trace
from trainrender.kube.schema import STRING, record, ref
from trainrender.kube.tidy import tidy
from trainrender.options import Options

ROLE_LABEL = "trainer.kubeflow.org/trainjob-ancestor-step"
TRAINER = "trainer"
INITIALIZERS = ("dataset-initializer", "model-initializer")
MAIN_CONTAINER = "node"
HEAD = "head"  # the first node, where it needs a job of its own
POD: Path = ("template", "spec", "template", "spec")  # within a replicated job

_JOBSET = record(
    "metadata", "spec", apiVersion=STRING, kind=STRING, metadata=ref("TemplateMeta"), spec=ref("JobSetSpec")
)
_NEVER_COPIED = ("kubectl.kubernetes.io/last-applied-configuration", "argocd.argoproj.io/tracking-id")


class ReplicatedJob:
    """One replicated job."""

    def __init__(self, data: Object, main_name: str = MAIN_CONTAINER) -> None:
        self.main_name = main_name
        self.origin: str = data["name"]  # the job that it is a copy of, else itself
        self.endless = False  # it is not meant to finish
        self.listed_bare = False  # among the hosts, by hostname alone
        self.bind(data)

    def bind(self, data: Object) -> None:
        self.data = data
        self.name: str = data["name"]
        self.spec: Object = data["template"]["spec"]
        self.pod: Object = self.spec["template"]["spec"]
        self.role: str | None = dig(data["template"], "metadata", "labels", ROLE_LABEL)

    @property
    def count(self) -> int:
        """Pods in each of its Jobs."""
        return int(self.spec.get("parallelism", 1))

    @count.setter
    def count(self, count: int) -> None:
        self.spec["parallelism"] = self.spec["completions"] = count

    @property
    def replicas(self) -> int:
        return int(self.data.get("replicas", 1))

    @property
    def pods(self) -> int:
        return self.replicas * self.count

    @property
    def main(self) -> Object:
        """The container that trains. Empty if there is none, and then what is written to it goes nowhere."""
        containers: list[Object] = self.pod["containers"]
        for container in containers:
            if container["name"] == self.main_name:
                return container
        return {}

    @property
    def gpus(self) -> int:
        return resources.gpus(self.main.get("resources", {}))

    @property
    def containers(self) -> list[Object]:
        """Init containers too."""
        return [*self.pod.get("initContainers", ()), *self.pod["containers"]]

    def container(self, name: str) -> Object | None:
        return next((container for container in self.containers if container["name"] == name), None)

    def copy(self, name: str, count: int) -> "ReplicatedJob":
        copy = ReplicatedJob({**clone(self.data), "name": name}, self.main_name)
        copy.count, copy.origin, copy.endless = count, self.origin, self.endless
        return copy

    def mark_pods(self, field: str, key: str, value: str) -> None:
        """Set one of the pods' labels or annotations."""
        self.spec["template"].setdefault("metadata", {}).setdefault(field, {})[key] = value

    def target(self, *path: str | int) -> Path:
        """A place in this job, as an overlay names it."""
        return ("spec", "replicatedJobs", self.name, *path)


class Gang(NamedTuple):
    """A request for gang scheduling."""

    scheduler: str
    settings: Object  # in the words of the PodGroup's spec


class Hostfile(NamedTuple):
    """A request for a hostfile that lists the plan's nodes, and for the SSH key that reaches them."""

    implementation: str
    configmap_name: str
    secret_name: str
    discover_hosts: bool  # whether a script lists them too


class Plan:
    def __init__(self, source: Document, name: str, spec: Object, options: Options) -> None:
        self.source = source
        self.options = options
        self.name = name
        self.namespace = source.namespace or options.namespace or ""
        self.labels = _copied(source.labels)
        self.annotations = _copied(source.annotations)
        self.spec = spec
        self.jobset: Object = {
            "apiVersion": "jobset.x-k8s.io/v1alpha2",
            "kind": "JobSet",
            "metadata": {"name": name, "labels": dict(self.labels), "annotations": dict(self.annotations)},
            "spec": spec,
        }
        self.jobs = [ReplicatedJob(data) for data in spec["replicatedJobs"]]
        self.overlays = [Overlay(source, ("metadata",), ("metadata",))]
        self.findings: list[Finding] = []
        self.runtime: Document | None = None

        # What a policy records for the steps after it.
        self.framework = "plain"
        self.nodes: list[ReplicatedJob] = []  # whose pods train, in the order of their hosts
        self.anchor: ReplicatedJob | None = None  # the gang forms around it
        self.procs_per_node = 1
        self.port: int | None = None
        self.spare_nodes = 0  # how many it can do without
        self.hostfile: Hostfile | None = None
        self.gang: Gang | None = None
        self.pod_group: Object = {}  # its spec, once the gang is formed

    def job(self, name: str) -> ReplicatedJob | None:
        return next((job for job in self.jobs if job.name == name), None)

    def with_role(self, role: str) -> list[ReplicatedJob]:
        return [job for job in self.jobs if job.role == role]

    @property
    def subdomain(self) -> str:
        return dig(self.spec, "network", "subdomain") or self.name

    def address(self, job_name: str) -> str:
        """Of a job's first pod."""
        return f"{self.name}-{job_name}-0-0.{self.subdomain}"

    def addresses(self, job: ReplicatedJob) -> list[str]:
        name, subdomain = f"{self.name}-{job.name}", self.subdomain
        return [
            f"{name}-{replica}-{index}.{subdomain}" for replica in range(job.replicas) for index in range(job.count)
        ]

    @property
    def hosts(self) -> list[str]:
        return [
            host.partition(".")[0] if job.listed_bare else host for job in self.nodes for host in self.addresses(job)
        ]

    @property
    def node_count(self) -> int:
        return sum(job.pods for job in self.nodes)

    @property
    def head(self) -> str:
        """The first node's address."""
        return self.address((self.nodes[0] if self.nodes else self.job("node") or self.jobs[0]).name)

    def awaited(self, job: ReplicatedJob) -> list[str]:
        """The jobs that this one waits for."""
        if dig(self.spec, "startupPolicy", "startupPolicyOrder") == "InOrder":
            return [earlier.name for earlier in self.jobs[: self.jobs.index(job)]]
        return [dependency["name"] for dependency in job.data.get("dependsOn", ())]

    def path(self, job: ReplicatedJob, *path: str | int) -> Path:
        """A place in the JobSet."""
        return ("spec", "replicatedJobs", self.jobs.index(job), *path)

    def container_path(self, job: ReplicatedJob, container: Object, *path: str | int) -> Path:
        field = "containers" if container in job.pod["containers"] else "initContainers"
        return self.path(job, *POD, field, job.pod[field].index(container), *path)

    def lay_metadata(self, document: Document, path: Path) -> None:
        """Lay the labels and annotations of the metadata at this path over the JobSet's."""
        for field in ("labels", "annotations"):
            if entries := dig(document.data, *path, field):
                self.jobset["metadata"].setdefault(field, {}).update(_copied(entries))
                self.overlays.append(Overlay(document, (*path, field), ("metadata", field)))

    def recheck(self) -> None:
        """After an overlay that no schema has vouched for. Raises Refusal, as later steps trust the schema."""
        jobset, fits = tidy(self.jobset, _JOBSET, self.options.allow_fields)
        if not fits:
            from trainrender.kube.schema_faults import schema_faults

            for fault in schema_faults(jobset, _JOBSET, self.options.allow_fields):
                self.blame(*fault)
            raise Refusal(*self.findings)
        self.jobset, self.spec = jobset, jobset["spec"]
        for job, data in zip(self.jobs, self.spec["replicatedJobs"], strict=True):
            job.bind(data)

    def report(self, code: str, path: Path, message: str, fix: str = "") -> None:
        """A finding at a place in the job's own document."""
        self.findings.append(self.source.finding(code, path, message, fix))

    def blame(self, code: str, path: Path, message: str, fix: str = "", rival: Path = ()) -> None:
        """A finding at a place in the JobSet, reported where the user set that field."""
        origins = {job.name: job.origin for job in self.jobs}
        document, source = trace(self.jobset, self.overlays, path, rival, origins)
        self.findings.append(document.locate(Fault(code, source, message, fix)))


def _copied(entries: Object) -> Object:
    """Labels or annotations, less those that a tool keeps for its own books."""
    return {key: value for key, value in entries.items() if not _is_bookkeeping(key)}


@lru_cache(maxsize=1024)
def _is_bookkeeping(key: str) -> bool:
    return is_tool_annotation(key) or key.startswith("trainrender/") or key in _NEVER_COPIED
