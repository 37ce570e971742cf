"""A stand-in for the scheduler and the kubelet of one namespace. It runs nothing, and moves pods as a test tells it to."""

from tests.e2e.tools import wait_until
from tests.manifests import dump

# The Job controller waits 10 s and more after a failure before it replaces a pod, unless that was long ago.
LONG_AGO = "2020-01-01T00:00:00Z"
JOBSET_API = "jobset.x-k8s.io/v1alpha2"


def name_of(item):
    return item["metadata"]["name"]


def condition_of(item, *types):
    """The first of these conditions that holds."""
    holding = [each for each in item.get("status", {}).get("conditions", ()) if each["status"] == "True"]
    return next((each for each in holding if each["type"] in types), None)


class Kubelet:
    def __init__(self, cluster, **labels):
        self.cluster, self.namespace = cluster, cluster.new_namespace(**labels)
        self.slow_to_stop = set()  # the names of pods that stay while they are being deleted
        self.never_ready = ()  # the replicated jobs whose pods are left pending

    def apply(self, objects, *flags, command="apply --server-side", code=0):
        """Sends the objects with the command that the docs give, which forces no conflict."""
        placed = [each | {"metadata": each["metadata"] | {"namespace": self.namespace}} for each in objects]
        return self.cluster.kubectl(*command.split(), *flags, "--filename=-", stdin=dump(*placed), code=code)

    def pods(self):
        return self.cluster.items("v1", "Pod", self.namespace)

    def jobs(self):
        return self.cluster.items("batch/v1", "Job", self.namespace)

    def jobset(self):
        (jobset,) = self.cluster.items(JOBSET_API, "JobSet", self.namespace)
        return jobset

    def running(self, replicated_job=None):
        """The running pods, in the order of their names."""
        label = "jobset.sigs.k8s.io/replicatedjob-name"
        alive = (pod for pod in self.pods() if pod["status"]["phase"] == "Running" and not _is_deleted(pod))
        return [pod for pod in alive if replicated_job in (None, pod["metadata"]["labels"].get(label))]

    def until(self, condition):
        """Starts new pods and stops deleted ones, until the condition gives something."""

        def step():
            for pod in self.pods():
                self._tend(pod)
            return condition()

        return wait_until(step, lambda: f"a change in {[(name_of(job), job['status']) for job in self.jobs()]}")

    def until_running(self, count, replicated_job=None):
        return self.until(lambda: len(pods := self.running(replicated_job)) == count and pods)

    def exit(self, pod, code):
        """The pod's program ends. Under OnFailure, one that failed starts again in the same pod."""
        if code and pod["spec"]["restartPolicy"] == "OnFailure":
            self._report(pod, "Running", restarts=pod["status"]["containerStatuses"][0]["restartCount"] + 1)
        else:
            self._report(pod, "Failed" if code else "Succeeded", code)

    def evict(self, pod, code, at_once=False):
        """Evicts the pod. Unless its program ends at once, the Job controller sees it stopping before it has stopped."""
        if at_once:
            self._report(pod, "Failed" if code else "Succeeded", code, is_disrupted=True)
            return
        owner = pod["metadata"]["ownerReferences"][0]["name"]

        def is_seen_stopping():
            return any(job["status"].get("terminating") for job in self.jobs() if name_of(job) == owner)

        self.until(lambda: not is_seen_stopping())  # the count may still be that of an earlier eviction
        self.slow_to_stop.add(name_of(pod))
        self._report(pod, "Running", is_ready=False)
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name_of(pod)}}
        assert self._send("POST", pod, "/eviction", eviction) == 201
        self.until(is_seen_stopping)
        self._report(pod, "Failed" if code else "Succeeded", code, is_disrupted=True)
        self.slow_to_stop.remove(name_of(pod))

    def _tend(self, pod):
        phase = pod["status"]["phase"]
        if _is_deleted(pod) and name_of(pod) not in self.slow_to_stop:
            if phase in ("Pending", "Running"):
                self._report(pod, "Failed", 143)
            if pod["metadata"]["deletionGracePeriodSeconds"]:
                self._send("DELETE", pod, "?gracePeriodSeconds=0")
        elif (
            phase == "Pending"
            and pod["metadata"]["labels"].get("jobset.sigs.k8s.io/replicatedjob-name") not in self.never_ready
        ):
            self._send("POST", pod, "/binding", {"metadata": {"name": name_of(pod)}, "target": {"name": "node"}})
            self._report(pod, "Running")

    def _report(self, pod, phase, code=0, restarts=0, is_ready=True, is_disrupted=False):
        is_ready = is_ready and phase == "Running"
        state = {"running": {}} if phase == "Running" else {"terminated": {"exitCode": code, "finishedAt": LONG_AGO}}
        status = {"state": state, "ready": is_ready, "restartCount": restarts, "image": "", "imageID": ""}
        conditions = [{"type": "Ready", "status": str(is_ready), "lastTransitionTime": LONG_AGO}]
        conditions += [{"type": "DisruptionTarget", "status": "True"}] if is_disrupted else []
        containers = [status | {"name": each["name"]} for each in pod["spec"]["containers"]]
        self._send(
            "PATCH",
            pod,
            "/status",
            {"status": {"phase": phase, "conditions": conditions, "containerStatuses": containers}},
        )

    def _send(self, method, pod, suffix, body=None):
        path = f"/api/v1/namespaces/{self.namespace}/pods/{name_of(pod)}{suffix}"
        status, text = self.cluster.request(method, path, body, "merge-patch+json" if method == "PATCH" else "json")
        assert status in (200, 201, 404, 409), text  # a controller may have been quicker
        return status


def _is_deleted(pod):
    return "deletionTimestamp" in pod["metadata"]
