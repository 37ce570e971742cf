"""Hold a JobSet together with the objects that the cluster has made for it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from trainrender.documents import Object, dig

JOBSET_NAME = "jobset.sigs.k8s.io/jobset-name"
REPLICATED_JOB = "jobset.sigs.k8s.io/replicatedjob-name"
RESTART_ATTEMPT = "jobset.sigs.k8s.io/restart-attempt"
JOB_INDEX = "jobset.sigs.k8s.io/job-index"
COMPLETION_INDEX = "batch.kubernetes.io/job-completion-index"

_GANG_KEYS = ("scheduling.x-k8s.io/pod-group", "scheduling.k8s.io/group-name", "pod-group-name")
_JOB_UID = "kueue.x-k8s.io/job-uid"


class Live(NamedTuple):
    """A Live is a JobSet in the cluster, with its own objects and none of an earlier JobSet of the same name."""

    jobset: Object
    jobs: Sequence[Object] = ()
    pods: Sequence[Object] = ()
    workload: Object | None = None
    events: Sequence[Object] = ()  # about any of those, or the pods' claims and PodGroups; the oldest is first
    sees_workloads: bool = True  # False without the right to read them


def gather(objects: Iterable[Object], *, sees_workloads: bool = True) -> list[Live]:
    """Sort the objects of one namespace by the JobSet that they belong to, following UIDs."""
    jobsets: list[Object] = []
    owned: dict[tuple[str, str], list[Object]] = defaultdict(list)  # by their kind and their owner's UID
    events: dict[str, list[Object]] = defaultdict(list)  # by their subject's UID, and again by its kind and name
    for each in objects:
        if each["kind"] == "JobSet":
            jobsets.append(each)
        elif each["kind"] == "Event":
            subject = each.get("involvedObject", {})
            events[subject.get("uid", "")].append(each)
            events[f"{subject.get('kind')}/{subject.get('name')}"].append(each)
        else:
            owned[each["kind"], _owner(each)].append(each)

    def live(jobset: Object) -> Live:
        jobs = owned["Job", _uid(jobset)]
        pods = sorted((pod for job in jobs for pod in owned["Pod", _uid(job)]), key=_rank)
        workload = max(owned["Workload", _uid(jobset)], key=created, default=None)
        own = [event for each in (jobset, *jobs, *pods) for event in events.get(_uid(each), ())]
        shared = sorted({subject for pod in pods for subject in _waited_for(pod)})
        own += [event for name in shared for event in events.get(name, ()) if seen(event) >= created(jobset)]
        return Live(jobset, jobs, pods, workload, sorted(own, key=seen), sees_workloads)

    return [live(jobset) for jobset in jobsets]


def name_of(item: Object) -> str:
    """Return an object's name."""
    return str(item["metadata"]["name"])


def label(item: Object, key: str) -> str:
    """Return the value of an object's label, or of its annotation with that key, or an empty string."""
    return str(dig(item, "metadata", "labels", key) or dig(item, "metadata", "annotations", key) or "")


def short_name(pod: Object) -> str:
    """Name a pod within its job, as in `node-0-2`."""
    parts = [label(pod, key) for key in (REPLICATED_JOB, JOB_INDEX, COMPLETION_INDEX)]
    return "-".join(parts) if all(parts) else name_of(pod).removeprefix(f"{label(pod, JOBSET_NAME)}-")


def pods_of(job: Object, pods: Iterable[Object]) -> list[Object]:
    """Return those of the pods that belong to this Job."""
    return [pod for pod in pods if _owner(pod) == _uid(job)]


def living(pods: Iterable[Object]) -> list[Object]:
    """Return the pods that have not ended, and are not being deleted."""
    kept = (pod for pod in pods if "deletionTimestamp" not in pod["metadata"])
    return [pod for pod in kept if dig(pod, "status", "phase") not in ("Succeeded", "Failed")]


def container_statuses(pod: Object) -> list[Object]:
    """List the statuses of a pod's containers, with its init containers first."""
    return [each for key in ("initContainerStatuses", "containerStatuses") for each in dig(pod, "status", key) or ()]


def container_of(pod: Object, name: str) -> Object:
    """Return the pod's container or init container of this name, or an empty mapping."""
    containers = (each for key in ("initContainers", "containers") for each in dig(pod, "spec", key) or ())
    return next((each for each in containers if each["name"] == name), {})


def condition(item: Object | None, kind: str, status: str = "True") -> Object:
    """Return the object's condition of this type if it has this status, or else an empty mapping."""
    conditions = dig(item, "status", "conditions") or ()
    return next((each for each in conditions if (each.get("type"), each.get("status")) == (kind, status)), {})


def has_ended(live: Live) -> bool:
    """Tell whether the job has succeeded or failed."""
    return bool(condition(live.jobset, "Completed") or condition(live.jobset, "Failed"))


def created(item: Object) -> str:
    """Return when an object was made. Such times sort as text."""
    return str(item["metadata"].get("creationTimestamp") or "")


def seen(event: Object) -> str:
    """Return when an event was last seen, to the second."""
    time = dig(event, "series", "lastObservedTime") or event.get("lastTimestamp") or event.get("eventTime")
    return f"{(time or created(event))[:19]}Z"


def claims(pod: Object) -> list[str]:
    """List the names of the claims that a pod mounts."""
    names = (dig(volume, "persistentVolumeClaim", "claimName") for volume in dig(pod, "spec", "volumes") or ())
    return list(filter(None, names))


def gang(pod: Object) -> str:
    """Return the name of the pod's PodGroup, under coscheduling, Volcano or KAI, or an empty string."""
    return next(filter(None, (label(pod, key) for key in _GANG_KEYS)), "")


def _waited_for(pod: Object) -> list[str]:
    if dig(pod, "spec", "nodeName"):
        return []
    return [f"PodGroup/{gang(pod)}", *(f"PersistentVolumeClaim/{name}" for name in claims(pod))]


def _uid(item: Object) -> str:
    return str(item["metadata"]["uid"])


def _owner(item: Object) -> str:
    owners = item["metadata"].get("ownerReferences") or ()
    return next((str(owner["uid"]) for owner in owners if owner.get("controller")), label(item, _JOB_UID))


def _rank(pod: Object) -> tuple[str, str, str, str]:
    return (
        label(pod, REPLICATED_JOB),
        label(pod, JOB_INDEX).zfill(9),
        label(pod, COMPLETION_INDEX).zfill(9),
        created(pod),
    )
