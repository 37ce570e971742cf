"""Say what keeps a job's pods from starting."""

import re
from collections.abc import Iterator, Sequence

from trainrender.cluster.diagnosis.words import IN_SOURCE, counted, quoted
from trainrender.cluster.live import (
    Live,
    claims,
    condition,
    container_of,
    container_statuses,
    gang,
    label,
    living,
    name_of,
    pods_of,
    short_name,
)
from trainrender.documents import Object, dig
from trainrender.features.tpu.slices import EXCLUSIVE
from trainrender.frameworks.steps.mpirun import object_names

_KINDS = {"secret": "Secret", "configmap": "ConfigMap"}
_PULL_FAILURES = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
_USUAL_WAITS = ("ContainerCreating", "PodInitializing")


def missing_object(live: Live) -> str:
    """Tell of a Secret or ConfigMap that a pod needs. Of one that it mounts, only the events know."""
    said = [(pod, waiting.get("message", "")) for pod, _, waiting in _waiting_containers(live)]
    said += [(pod, event.get("message", "")) for pod, event in _warnings(live) if event.get("reason") == "FailedMount"]
    for pod, message in said:
        if found := re.search(r'\b(secret|configmap) "([^"]+)" not found', message):
            needs = f"{short_name(pod)} needs the {_KINDS[found[1]]} {found[2]}, which doesn't exist"
            if found[2] == object_names(name_of(live.jobset))[0]:
                return f"{needs}; make its SSH keys with `trainrender ssh-secret | kubectl apply -f -`"
            return f"{needs}; create it in this namespace"
    return ""


def bad_image(live: Live) -> str:
    """Tell of an image that can't be pulled, with the registry's answer."""
    for pod, name, waiting in _waiting_containers(live):
        if waiting.get("reason") in _PULL_FAILURES:
            # The message repeats the image several times, and the cause comes after the last.
            answer = quoted(re.split(r'": ', waiting.get("message", ""))[-1])
            because = "" if not answer or answer.startswith("Back-off") else f" ({answer})"
            image = container_of(pod, name).get("image", "")
            return (
                f"{short_name(pod)} can't pull the image {image}{because}; check its name and pull secret {IN_SOURCE}"
            )
    return ""


def unbound_claim(live: Live) -> str:
    """Tell of a claim that is missing, or has no volume."""
    for pod, message in _unscheduled(live):
        if found := re.search(r'persistentvolumeclaim "([^"]+)" not found', message):
            return f"{short_name(pod)} needs the claim {found[1]}, which doesn't exist; create it in this namespace"
        if "unbound immediate PersistentVolumeClaims" in message:
            names = claims(pod)
            which = f"the claim {names[0]}" if len(names) == 1 else f"one of the claims {', '.join(names)}"
            cause = f"{which if names else 'a claim'} is not bound to a volume"
            said = _last_event(live, "PersistentVolumeClaim", names)
            return f"{cause}{f' ({said})' if said else ''}; see `kubectl describe pvc`"
    return ""


def gang_waits(live: Live) -> str:
    """Tell of pods that a gang scheduler holds until there is room for all of them."""
    pods = [pod for pod in _pending(live) if gang(pod) and not dig(pod, "spec", "nodeName")]
    if not pods:
        return ""
    said = condition(pods[0], "PodScheduled", "False").get("message") or _last_event(live, "PodGroup", [gang(pods[0])])
    if not said:
        return f"its gang waits for the scheduler {dig(pods[0], 'spec', 'schedulerName')}, which has said nothing"
    return f"its gang waits until all its pods can start together: {_scheduler_said(said)}"


def slice_without_pool(live: Live) -> str:
    """Tell of a slice whose first pod finds no node pool to itself. Its other pods are refused until it does."""
    for pod, message in _unscheduled(live):
        if label(pod, EXCLUSIVE) or label(live.jobset, EXCLUSIVE):
            return f"the slice of {short_name(pod)} finds no free node pool: {_scheduler_said(message)}"
    return ""


def unschedulable(live: Live) -> str:
    """Tell of pods that no node takes."""
    if not (unscheduled := list(_unscheduled(live))):
        return ""
    pod, message = unscheduled[0]
    who = short_name(pod) + (f" and {counted(len(unscheduled) - 1, 'other pod')}" if unscheduled[1:] else "")
    if condition(pod, "PodScheduled", "False").get("reason") == "SchedulingGated":
        gates = ", ".join(gate["name"] for gate in dig(pod, "spec", "schedulingGates") or ())
        return f"a scheduling gate holds {who}: {gates}"
    return f"no node can take {who}: {_scheduler_said(message)}"


def pods_refused(live: Live) -> str:
    """Tell of a Job that lacks pods because the API server refuses them. Only its events say so."""
    refusals = {
        dig(each, "involvedObject", "uid"): each for each in live.events if each.get("reason") == "FailedCreate"
    }
    for job in (each for each in live.jobs if each["metadata"]["uid"] in refusals):
        parallelism = dig(job, "spec", "parallelism") or 1
        left = (dig(job, "spec", "completions") or parallelism) - (dig(job, "status", "succeeded") or 0)
        is_short = len(living(pods_of(job, live.pods))) < min(parallelism, left)
        said = refusals[job["metadata"]["uid"]].get("message", "")
        # JobSet refuses a slice's other pods, by design, until its first one has a node.
        if is_short and not re.search(r"follower pod|leader pod", said):
            cause = re.sub(r'^Error creating: (pods "[^"]*" is forbidden: )?', "", said)
            return f"the cluster refuses its pods: {quoted(cause)}"
    return ""


def last_word(live: Live) -> str:
    """Quote the cluster on any other trouble of a pod that has not started."""
    for pod, _, waiting in _waiting_containers(live):
        if waiting.get("reason") not in _USUAL_WAITS:
            return f"{short_name(pod)} can't start: {quoted(waiting.get('message') or waiting.get('reason'))}"
    for pod, event in _warnings(live):
        return f"{short_name(pod)} has not started: {quoted(event.get('message'))}"
    return ""


def _pending(live: Live) -> list[Object]:
    return [pod for pod in living(live.pods) if dig(pod, "status", "phase") != "Running"]


def _waiting_containers(live: Live) -> Iterator[tuple[Object, str, Object]]:
    """Yield each container that waits, as its pod, its name and its `waiting`."""
    for pod in _pending(live):
        for status in container_statuses(pod):
            if waiting := dig(status, "state", "waiting"):
                yield pod, status["name"], waiting


def _unscheduled(live: Live) -> Iterator[tuple[Object, str]]:
    """Yield each pod that the scheduler has turned down, with its message."""
    for pod in _pending(live):
        if refusal := condition(pod, "PodScheduled", "False"):
            yield pod, refusal.get("message") or refusal.get("reason", "")


def _warnings(live: Live) -> Iterator[tuple[Object, Object]]:
    """Yield the warnings, newest first, about the pods that have a node and no sandbox. Events outlive their causes."""
    placed = (pod for pod in _pending(live) if dig(pod, "spec", "nodeName"))
    pods = {pod["metadata"]["uid"]: pod for pod in placed if not condition(pod, "PodReadyToStartContainers")}
    for event in reversed(live.events):
        pod = pods.get(dig(event, "involvedObject", "uid"))
        if pod and event.get("type") == "Warning" and event.get("reason") != "FailedScheduling":
            yield pod, event


def _last_event(live: Live, kind: str, names: Sequence[str]) -> str:
    about = (each for each in reversed(live.events) if dig(each, "involvedObject", "kind") == kind)
    return next((quoted(each.get("message")) for each in about if dig(each, "involvedObject", "name") in names), "")


def _scheduler_said(message: str) -> str:
    """Quote the scheduler, without what it adds about preemption and claims whatever the cause."""
    return quoted(re.split(r"\.? (?:no new claims to deallocate|preemption:)", message)[0])
