"""Give each replicated job a typed view, so that no step has to index `template.spec.template.spec`."""

from trainrender.documents import Object, clone, dig
from trainrender.findings import FieldPath
from trainrender.kube.accelerators import Accelerators, Devices
from trainrender.options import Options

ROLE_LABEL = "trainer.kubeflow.org/trainjob-ancestor-step"
TRAINER = "trainer"
INITIALIZERS = ("dataset-initializer", "model-initializer")
MAIN_CONTAINER = "node"
HEAD = "head"  # the first node, where it needs a job of its own
SHM = "/dev/shm"
POD: FieldPath = ("template", "spec", "template", "spec")  # within a replicated job

_BY_TABLE_ALONE = Accelerators(Options())


class ReplicatedJob:
    """A ReplicatedJob is a view of one entry of the JobSet's replicatedJobs. A change to it changes the JobSet."""

    def __init__(self, data: Object, main_name: str = MAIN_CONTAINER) -> None:
        self.main_name = main_name
        self.origin: str = data["name"]  # the job that it is a copy of, else itself
        self.restarts_always = False  # so it is not meant to finish
        self.listed_by_hostname = False  # in the list of hosts, rather than by its full address
        self.patched: ReplicatedJob | None = None  # what templates will make of it, once known
        self.accelerators = _BY_TABLE_ALONE
        self.namespace = ""  # where its claims are
        self.bind(data)

    def bind(self, data: Object) -> None:
        """Point the view at this data."""
        self.data = data
        self.name: str = data["name"]
        self.spec: Object = data["template"]["spec"]
        self.pod: Object = self.spec["template"]["spec"]
        self.role: str | None = dig(data["template"], "metadata", "labels", ROLE_LABEL)

    @property
    def count(self) -> int:
        """Return the number of pods that each of its Jobs runs at once."""
        parallelism: int = self.spec.get("parallelism", 1)
        return min(parallelism, int(self.spec.get("completions", parallelism)))

    @count.setter
    def count(self, count: int) -> None:
        self.spec["parallelism"] = self.spec["completions"] = count

    @property
    def parallelism(self) -> int:
        """Return the most pods that each of its Jobs may run at once."""
        return int(self.spec.get("parallelism", 1))

    @property
    def replicas(self) -> int:
        """Return the number of its Jobs."""
        return int(self.data.get("replicas", 1))

    @property
    def pods(self) -> int:
        """Return the number of pods in all of its Jobs."""
        return self.replicas * self.count

    @property
    def main(self) -> Object:
        """Return the container that trains. If there is none, it is empty and what is written to it goes nowhere."""
        containers: list[Object] = self.pod["containers"]
        for container in containers:
            if container["name"] == self.main_name:
                return container
        return {}

    @property
    def final_resources(self) -> Object:
        """Return the resources that the container that trains will run with."""
        resources: Object = (self.patched or self).main.get("resources", {})
        return resources

    @property
    def devices(self) -> Devices:
        """Count the accelerators that the container that trains will run with."""
        job = self.patched or self
        return self.accelerators.of_container(job.main, job.pod, job.pod_metadata("annotations"), self.namespace)

    @property
    def present_devices(self) -> Devices:
        """Count the accelerators that it has now, whatever templates will give it."""
        return self.accelerators.of_container(self.main, self.pod, self.pod_metadata("annotations"), self.namespace)

    @property
    def gpus(self) -> int:
        """Count the GPUs and other accelerators of the container that trains."""
        return self.devices.units

    @property
    def containers(self) -> list[Object]:
        """Return its init containers and its containers."""
        return [*self.pod.get("initContainers", ()), *self.pod["containers"]]

    @property
    def variables(self) -> dict[str, str]:
        """Return the variables of the container that trains. One that gets its value in the cluster is empty."""
        return {entry["name"]: entry.get("value", "") for entry in self.main.get("env", ())}

    @property
    def shm_mounts(self) -> list[Object]:
        """Return the mounts that give the container that trains its shared memory."""
        return [each for each in self.main.get("volumeMounts", ()) if each["mountPath"].rstrip("/") in (SHM, "/dev")]

    def container(self, name: str) -> Object | None:
        """Return the container or init container of this name, if there is one."""
        return next((container for container in self.containers if container["name"] == name), None)

    def security_context(self, container: Object) -> Object:
        """Return the pod's securityContext, with the container's laid over it."""
        return {**self.pod.get("securityContext", {}), **container.get("securityContext", {})}

    def copy(self, name: str, count: int) -> "ReplicatedJob":
        """Return a copy with another name and count."""
        copy = ReplicatedJob({**clone(self.data), "name": name}, self.main_name)
        copy.count, copy.origin, copy.restarts_always = count, self.origin, self.restarts_always
        copy.patched, copy.accelerators, copy.namespace = self.patched, self.accelerators, self.namespace
        return copy

    def pod_metadata(self, field: str) -> Object:
        """Return the pods' labels or annotations."""
        return dig(self.spec, "template", "metadata", field) or {}

    def set_pod_metadata(self, field: str, key: str, value: str) -> None:
        """Set one of the pods' labels or annotations."""
        self.spec["template"].setdefault("metadata", {}).setdefault(field, {})[key] = value

    def target(self, *path: str | int) -> FieldPath:
        """Return the path of a field of this job, as an overlay names it."""
        return ("spec", "replicatedJobs", self.name, *path)
