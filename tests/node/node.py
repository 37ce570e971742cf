"""A cluster with one real node, and what a test can do with it."""

import contextlib
import time

from tests.e2e.cluster import control_plane, free_ports, server
from tests.e2e.controllers import JOBSET, controllers
from tests.e2e.kubelet import JOBSET_API, condition_of, name_of
from tests.e2e.tools import lacking, wait_until
from tests.manifests import dump
from tests.node.guest import guest

PATIENCE = 400  # seconds, as the guest is slow on a busy machine
# These run beside those of the other fixtures, which have no node.
NODE_CONTROLLERS = (
    "endpointslice-controller",
    "node-lifecycle-controller",
    "persistentvolume-binder-controller",
    "persistentvolumeclaim-protection-controller",
)


@contextlib.contextmanager
def cluster_with_node(folder):
    if not JOBSET:
        lacking("TRAINRENDER_JOBSET")
    (kubelet_port,) = free_ports(1)
    shared = {"kubeconfig": folder / "kubeconfig", "secure-port": 0, "leader-elect": "false"}
    flags = shared | {"controllers": ",".join(NODE_CONTROLLERS), "node-monitor-grace-period": "1h"}
    flags |= {"pvclaimbinder-sync-period": "1s"}
    (folder / "node").mkdir()
    with (
        control_plane(folder) as cluster,
        guest(cluster, kubelet_port) as qemu,
        controllers(cluster),
        server(folder / "node", "kube-controller-manager", flags),
        server(folder / "node", "kube-scheduler", shared),
    ):

        def console():
            return (folder / "guest.log").read_text(errors="replace")[-4000:]

        def ready_nodes():
            assert qemu.poll() is None, console()
            return [node for node in cluster.items("v1", "Node", None) if condition_of(node, "Ready")]

        (node,) = wait_until(ready_nodes, console, PATIENCE)
        # No test starts unless a request for logs goes to QEMU's port on loopback.
        names = [each["address"] for each in node["status"]["addresses"] if each["type"] == "Hostname"]
        assert (names, node["status"]["daemonEndpoints"]["kubeletEndpoint"]["Port"]) == (["127.0.0.1"], kubelet_port)
        assert "--kubelet-preferred-address-types=Hostname" in cluster.api_server.args
        yield cluster


class Node:
    """One test's namespace on the node. Render for `namespace`, as a job's DNS search path depends on it."""

    def __init__(self, cluster):
        self.cluster, self.namespace, self.kubeconfig = cluster, cluster.new_namespace(), cluster.kubeconfig

    def kubectl(self, *arguments, **options):
        return self.cluster.kubectl(f"--namespace={self.namespace}", *arguments, **options).stdout

    def apply(self, objects):
        self.kubectl("apply", "--filename=-", stdin=dump(*objects))

    def add_volume(self, claim):
        """Makes an empty volume, to which the claim of this name will bind."""
        name = f"{self.namespace}-{claim}"
        spec = {
            "claimRef": {"namespace": self.namespace, "name": claim},
            "accessModes": ["ReadWriteOnce", "ReadWriteMany"],
            "capacity": {"storage": "1Ti"},
            "hostPath": {"path": f"/srv/{name}", "type": "DirectoryOrCreate"},
        }
        self.cluster.create({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec})

    def add_claim(self, name):
        """Makes a claim and its volume, in which root can write."""
        self.add_volume(name)
        spec = {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}}
        self.apply([{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": spec}])

    def jobset(self):
        (jobset,) = self.cluster.items(JOBSET_API, "JobSet", self.namespace)
        return jobset

    def pods(self, replicated_job=None):
        """The pods, in the order of their names."""
        label = "jobset.sigs.k8s.io/replicatedjob-name"
        pods = self.cluster.items("v1", "Pod", self.namespace)
        return [pod for pod in pods if replicated_job in (None, pod["metadata"].get("labels", {}).get(label))]

    def events(self):
        return self.cluster.items("v1", "Event", self.namespace)

    def logs(self, pod, *flags):
        return self.kubectl("logs", name_of(pod), *flags)

    def evict(self, pod):
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name_of(pod)}}
        path = f"/api/v1/namespaces/{self.namespace}/pods/{name_of(pod)}/eviction"
        status, text = self.cluster.request("POST", path, eviction)
        assert status == 201, text

    def until(self, condition):
        """Waits until the condition gives something, and returns that."""

        def slowly():  # so that the API server leaves the machine's CPUs to the guest
            time.sleep(0.5)
            return condition()

        return wait_until(slowly, self.describe, PATIENCE)

    def until_ended(self):
        """Waits for the JobSet's end, and returns `Completed` or `Failed`."""
        return self.until(lambda: condition_of(self.jobset(), "Completed", "Failed"))["type"]

    def describe(self):
        """What there is to know when a test fails."""
        parts = [self.kubectl("get", "jobsets,jobs,pods,events")]
        for pod in self.pods():
            for container in pod["spec"].get("initContainers", []) + pod["spec"]["containers"]:
                path = f"/api/v1/namespaces/{self.namespace}/pods/{name_of(pod)}/log?container={container['name']}"
                parts += [f"{name_of(pod)}, {container['name']}:", self.cluster.request("GET", path)[1]]
        return "\n".join(parts)

    def clear(self):
        """Stops what the test has left running, which would slow the next one."""
        self.kubectl("delete", "jobsets,jobs,pods", "--all", "--wait=false")
