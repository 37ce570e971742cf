"""Define the plan, which every kind of job becomes and every later step works on."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from trainrender.documents import Document, Object, as_written, dig, is_tool_annotation
from trainrender.findings import FieldPath, Refusal
from trainrender.findings.log import FindingLog
from trainrender.kube.accelerators import Accelerators, Pods
from trainrender.kube.normalize import normalize
from trainrender.kube.schema import STRING, record, ref
from trainrender.options import Options
from trainrender.plan.features import SWEEP, Feature, find_feature
from trainrender.plan.replicated_job import POD, TRAINER, ReplicatedJob
from trainrender.plan.tracing import Overlay, trace

if TYPE_CHECKING:
    from trainrender.kube.tpu import Slice

JOBSET = record(
    "metadata", "spec", apiVersion=STRING, kind=STRING, metadata=ref("TemplateMeta"), spec=ref("JobSetSpec")
)
_NEVER_COPIED = ("kubectl.kubernetes.io/last-applied-configuration", "argocd.argoproj.io/tracking-id")

PatchedResources = Mapping[str, ReplicatedJob]  # each job as templates leave it, by its name before any split


class Gang(NamedTuple):
    """A Gang is a request for gang scheduling."""

    scheduler: str
    settings: Object  # in the words of the PodGroup's spec


class Hostfile(NamedTuple):
    """A Hostfile is a request for a file that lists the plan's nodes, and for the SSH key that reaches them."""

    implementation: str
    configmap_name: str
    secret_name: str
    discover_hosts: bool  # whether a script lists them too


class Plan:
    """A Plan is one job's JobSet in the making, with what each step has recorded for those after it."""

    def __init__(self, source: Document, name: str, spec: Object, options: Options, log: FindingLog) -> None:
        self.source = source
        self.written = source  # as the input has it, before it was normalized; its planner sets that
        self.options = options
        self.name = name
        self.namespace = source.namespace or options.namespace or ""
        self.labels = own_labels(source)
        self.annotations = without_bookkeeping(source.annotations)
        self.spec = spec
        self.jobset: Object = {
            "apiVersion": "jobset.x-k8s.io/v1alpha2",
            "kind": "JobSet",
            "metadata": {"name": name, "labels": dict(self.labels), "annotations": dict(self.annotations)},
            "spec": spec,
        }
        self.jobs = [ReplicatedJob(data) for data in spec["replicatedJobs"]]
        self.overlays = [Overlay(source, ("metadata",), ("metadata",))]
        self.log = log
        self.runtime_ignores: Sequence[str] = ()  # the codes of the runtime's own `trainrender/ignore`
        self.runtime: Document | None = None
        self.has_templated_runtime = False
        self.ml_policy: str | None = None  # the one that the runtime names, even if we lack it
        self.tpu: Slice | None = None  # what each Job of the trainer runs on

        # What a framework records for the steps after it.
        self.framework = "plain"
        self.nodes: list[ReplicatedJob] = []  # whose pods train, in the order of their hosts
        self.main_job: ReplicatedJob | None = None  # the one that stands for the nodes: the gang forms around it
        self.procs_per_node = 1
        self.one_process_per_cpu = False  # as `numProcPerNode: cpu` asks, whatever GPUs there are
        self.port: int | None = None
        self.spare_nodes = 0  # how many it can do without
        self.reserved_env: set[str] = set()  # the variables that it sets
        self.hostfile: Hostfile | None = None
        self.files_name = ""  # of the ConfigMap with the job's files
        self.gang: Gang | None = None
        self.pod_groups: dict[str, Object] = {}  # the spec of each by its name, once the gang is formed

        # What the checks go by.
        self.replaced_templates: Collection[str] = ()  # those of ours for which the team has its own
        self.find_input: Callable[[str, str, str], Document | None] = lambda kind, namespace, name: None
        self.refused_fields: set[FieldPath] = set()  # of the JobSet, which need no second finding

    def count_devices_by(self, accelerators: Accelerators, patched: PatchedResources) -> None:
        """Record how to count each job's devices, and what patch templates will give it. Its processes follow those."""
        for job in self.jobs:
            job.accelerators, job.namespace, job.patched = accelerators, self.namespace, patched.get(job.name)

    @property
    def accelerators(self) -> Accelerators:
        """Return what counts the jobs' devices."""
        return self.jobs[0].accelerators

    @property
    def written_name(self) -> str:
        """Return the name that the user gave the job, which has no hash. For a trial it is the sweep's."""
        return as_written(self.written).name

    @property
    def written_names(self) -> list[str]:
        """List that name, and those that the job had before kustomize renamed it. Its own text may use any of them."""
        return list(dict.fromkeys([self.written_name, *as_written(self.written).former_names]))

    def feature(self, key: str) -> Feature | None:
        """Return the annotation that switches a feature on, if the job or its runtime has it."""
        return find_feature(key, self.source, self.runtime)

    def job(self, name: str) -> ReplicatedJob | None:
        """Return the replicated job of this name, if there is one."""
        return next((job for job in self.jobs if job.name == name), None)

    def with_role(self, role: str) -> list[ReplicatedJob]:
        """Return the jobs that Trainer's label marks as the trainer or as an initializer."""
        return [job for job in self.jobs if job.role == role]

    @property
    def training_jobs(self) -> list[ReplicatedJob]:
        """Return the nodes, and with them any launcher or further trainer."""
        launcher = self.job("launcher") if self.hostfile else None
        return [job for job in self.jobs if job in self.nodes or job is launcher or job.role == TRAINER]

    @property
    def script_jobs(self) -> list[ReplicatedJob]:
        """Return the jobs that run the user's program. A legacy kind's parameter servers and evaluators do too."""
        return [job for job in (self.training_jobs if self.runtime else self.jobs) if job.main]

    @property
    def subdomain(self) -> str:
        """Return the DNS subdomain of the pods."""
        return dig(self.spec, "network", "subdomain") or self.name

    def address(self, job_name: str) -> str:
        """Return the address of a job's first pod."""
        return f"{self.name}-{job_name}-0-0.{self.subdomain}"

    def addresses(self, job: ReplicatedJob) -> list[str]:
        """Return the address of each of a job's pods."""
        name, subdomain = f"{self.name}-{job.name}", self.subdomain
        return [
            f"{name}-{replica}-{index}.{subdomain}" for replica in range(job.replicas) for index in range(job.count)
        ]

    @property
    def hosts(self) -> list[str]:
        """List the nodes as templates get them. A patch may copy these into the pods, so their spelling is fixed."""
        return self._list_nodes([job for job in self.nodes if job.listed_by_hostname])

    @property
    def hostfile_hosts(self) -> list[str]:
        """List the nodes as the hostfile names them.

        The launcher has its bare hostname there, as mpirun must know itself before its address is in DNS. On the
        host's network a pod has its machine's hostname instead.
        """
        launcher = self.job("launcher")
        named = [launcher] if launcher and (launcher.listed_by_hostname or not launcher.pod.get("hostNetwork")) else []
        return self._list_nodes(named)

    def _list_nodes(self, by_hostname: Collection[ReplicatedJob]) -> list[str]:
        hosts = []
        for job in self.nodes:
            addresses = self.addresses(job)
            hosts += [address.partition(".")[0] for address in addresses] if job in by_hostname else addresses
        return hosts

    @property
    def node_count(self) -> int:
        """Count the pods that train."""
        return sum(job.pods for job in self.nodes)

    @property
    def gpus_by_job(self) -> list[int]:
        """Count the GPUs and other accelerators that the pods of each job hold."""
        pods = [Pods(job.pod, job.pod_metadata("annotations"), job.pods) for job in self.jobs]
        return self.accelerators.held(pods, self.namespace)

    @property
    def total_gpus(self) -> int:
        """Count the GPUs and other accelerators of all the JobSet's pods."""
        return sum(self.gpus_by_job)

    @property
    def images(self) -> list[str]:
        """List each image that the containers or the image volumes name, once."""
        of_containers = (container.get("image") for job in self.jobs for container in job.containers)
        of_volumes = (dig(volume, "image", "reference") for job in self.jobs for volume in job.pod.get("volumes", ()))
        return list(dict.fromkeys(filter(None, (*of_containers, *of_volumes))))

    @property
    def pod_annotation_keys(self) -> list[str]:
        """List the annotations that any of the pods have."""
        return [key for job in self.jobs for key in job.pod_metadata("annotations")]

    @property
    def head(self) -> str:
        """Return the first node's address."""
        return self.address((self.nodes[0] if self.nodes else self.job("node") or self.jobs[0]).name)

    def awaited(self, job: ReplicatedJob) -> list[str]:
        """Name the jobs that this one waits for."""
        if dig(self.spec, "startupPolicy", "startupPolicyOrder") == "InOrder":
            return [earlier.name for earlier in self.jobs[: self.jobs.index(job)]]
        return [dependency["name"] for dependency in job.data.get("dependsOn", ())]

    def path(self, job: ReplicatedJob, *path: str | int) -> FieldPath:
        """Return the path in the JobSet of a field of this job."""
        return ("spec", "replicatedJobs", self.jobs.index(job), *path)

    def container_path(self, job: ReplicatedJob, container: Object, *path: str | int) -> FieldPath:
        """Return the path in the JobSet of a field of this container."""
        field = "containers" if container in job.pod["containers"] else "initContainers"
        return self.path(job, *POD, field, job.pod[field].index(container), *path)

    def merge_metadata(self, document: Document, path: FieldPath) -> None:
        """Lay the labels and annotations of the metadata at this path over the JobSet's."""
        for field in ("labels", "annotations"):
            if entries := dig(document.data, *path, field):
                self.jobset["metadata"].setdefault(field, {}).update(without_bookkeeping(entries))
                self.overlays.append(Overlay(document, (*path, field), ("metadata", field)))

    def revalidate(self) -> None:
        """Validate the JobSet after a merge that no schema vouched for. Raises Refusal, as later steps trust it."""
        jobset, fits = normalize(self.jobset, JOBSET, self.options.allow_fields)
        if not fits:
            from trainrender.kube.schema_faults import schema_faults

            for fault in schema_faults(jobset, JOBSET, self.options.allow_fields):
                self.add_jobset_finding(*fault)
            raise Refusal
        self.jobset, self.spec = jobset, jobset["spec"]
        for job, data in zip(self.jobs, self.spec["replicatedJobs"], strict=True):
            job.bind(data)

    def add_finding(self, document: Document, code: str, path: FieldPath, message: str, fix: str = "") -> None:
        """Add a finding about a field of the job, its runtime or a template."""
        log = (
            self.log.ignoring(self.runtime_ignores) if self.runtime and document.kind == self.runtime.kind else self.log
        )
        log.add(document.finding(code, path, message, fix))

    def add_job_finding(self, code: str, path: FieldPath, message: str, fix: str = "") -> None:
        """Add a finding about a field of the job's own document."""
        self.add_finding(self.source, code, path, message, fix)

    def add_runtime_finding(self, code: str, path: FieldPath, message: str, fix: str = "") -> None:
        """Add a finding about a field of the job's runtime."""
        self.add_finding(self.runtime or self.source, code, path, message, fix)

    def add_jobset_finding(
        self, code: str, path: FieldPath, message: str, fix: str = "", rival: FieldPath = ()
    ) -> None:
        """Add a finding about a field of the JobSet, in the job, runtime or template that set it."""
        document, source = self.trace(path, rival)
        self.add_finding(document, code, source, message, fix)

    def trace(self, path: FieldPath, rival: FieldPath = ()) -> tuple[Document, FieldPath]:
        """Return the document that set this field of the JobSet, and the field's path there."""
        return trace(self.jobset, self.overlays, path, rival, {job.name: job.origin for job in self.jobs})


def own_labels(job: Document) -> Object:
    """Return the labels that a job hands on to its outputs."""
    return without_bookkeeping(job.labels) | ({SWEEP: job.labels[SWEEP]} if SWEEP in job.labels else {})


def without_bookkeeping(entries: Object) -> Object:
    """Copy labels or annotations, less those that a tool keeps for its own books."""
    return {key: value for key, value in entries.items() if not _is_bookkeeping(key)}


@lru_cache(maxsize=1024)
def _is_bookkeeping(key: str) -> bool:
    return is_tool_annotation(key) or key.startswith("trainrender/") or key in _NEVER_COPIED
