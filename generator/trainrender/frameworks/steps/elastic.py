"""Lay out elastic PyTorch: the first node, `head`, hosts torchrun's rendezvous, and the others may come and go."""

from collections.abc import Mapping
from typing import NamedTuple

from trainrender.documents import Object
from trainrender.kube.env import number, variable
from trainrender.kube.limits import MAX_INT32
from trainrender.kube.merge import upsert
from trainrender.plan import layout
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import HEAD, ReplicatedJob

# With the store shared, gloo hangs while the group re-forms after a node is lost.
DEFAULTS = (variable("TORCH_DISABLE_SHARE_RDZV_TCP_STORE", 1),)


class Bounds(NamedTuple):
    """Bounds are the fewest and the most nodes that an elastic job trains with."""

    least: int
    most: int


def variables(bounds: Bounds, endpoint: str, settings: Object) -> list[Object]:
    """Return torchrun's variables for an elasticPolicy, which may be a runtime's or a PyTorchJob's."""
    conf = ",".join(f"{entry.get('key', '')}={entry.get('value', '')}" for entry in settings.get("rdzvConf", ()))
    values = {
        "PET_NNODES": f"{bounds.least}:{bounds.most}",
        "PET_RDZV_BACKEND": settings.get("rdzvBackend", "c10d"),
        "PET_RDZV_ENDPOINT": endpoint,
        "PET_RDZV_ID": settings.get("rdzvId"),
        "PET_RDZV_CONF": conf or None,
        "PET_MAX_RESTARTS": settings.get("maxRestarts"),
        "PET_STANDALONE": 1 if settings.get("standalone") else None,  # the operator's "" crashes torchrun
    }
    return [variable(name, value) for name, value in values.items() if value is not None]


def split_head(
    plan: Plan, job: ReplicatedJob, bounds: Bounds, name: str = HEAD, hosts_store: bool = True
) -> tuple[ReplicatedJob, ReplicatedJob | None]:
    """Split the first node off a job that already has its variables. Return the head, and the rest if there is any."""
    parts = layout.split(plan, job, {name: 1})
    plan.spare_nodes = max(plan.node_count - bounds.least, 0)
    for container in parts[name].containers if hosts_store else ():
        _host_store(container)
    return parts[name], parts.get(job.name)


def recover(plan: Plan) -> bool:
    """Record on a recovered plan how many nodes it can spare. Tell whether it is elastic."""
    own = plan.nodes[-1].variables
    least, colon, _ = own.get("PET_NNODES", "").partition(":")
    if is_elastic := bool(colon) and "PET_RDZV_ENDPOINT" in own:
        plan.spare_nodes = max(plan.node_count - (number(least) or plan.node_count), 0)
    return is_elastic


def let_shrink(plan: Plan, head: ReplicatedJob, rest: ReplicatedJob | None, settings: Object) -> None:
    """Let Volcano take any node but the head. Under ByMinReplicas, any of those may also fail."""
    tolerant = settings.get("failurePolicy") == "ByMinReplicas"
    head.set_pod_metadata("labels", "volcano.sh/preemptable", "false")
    # torchrun enforces the minimum: below it, the head exits, and that must fail the job.
    if tolerant and head.pod.setdefault("restartPolicy", "Never") == "Never" and "podFailurePolicy" not in head.spec:
        head.spec["backoffLimit"] = 0
    if not rest:
        return
    rest.set_pod_metadata("labels", "volcano.sh/preemptable", "true")
    if tolerant:
        rest.pod.setdefault("restartPolicy", "Never")
        rest.spec.pop("podFailurePolicy", None)
        rest.spec["backoffLimit"] = MAX_INT32
    elif rest.pod.get("restartPolicy") == "Never":
        ignore_evictions(plan, rest)


def ignore_evictions(plan: Plan, job: ReplicatedJob) -> None:
    """Keep an evicted pod from counting as a failed one.

    A podFailurePolicy needs `podReplacementPolicy: Failed`. We write that nowhere else, because under it an evicted pod
    that exits 0 counts as done.
    """
    if job.spec.get("podReplacementPolicy", "Failed") != "Failed":
        path = plan.path(job, "template", "spec", "podReplacementPolicy")
        plan.add_jobset_finding("value-replaced", path, "becomes Failed, which the rule that ignores evictions needs")
    rule = {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]}
    job.spec["podReplacementPolicy"] = "Failed"
    policy = job.spec.setdefault("podFailurePolicy", {})
    policy["rules"] = [rule, *(other for other in policy.get("rules", ()) if other != rule)]


def is_store_host(variables: Mapping[str, str]) -> bool:
    """Tell whether these variables make their node the host of torchrun's store."""
    return "is_host=1" in variables.get("PET_RDZV_CONF", "")


def _host_store(container: Object) -> None:
    """Tell torchrun outright that this node hosts the store.

    A node decides that only once. If its own name doesn't resolve yet, no node hosts the store, and all fail.
    """
    env = {entry["name"]: entry for entry in container.get("env", ())}
    conf = env.get("PET_RDZV_CONF", {})
    if "PET_RDZV_ENDPOINT" in env and "valueFrom" not in conf and "is_host" not in conf.get("value", ""):
        value = conf["value"] + ",is_host=1" if conf.get("value") else "is_host=1"  # + keeps a Templated mark
        upsert(container, "env", [{"name": "PET_RDZV_CONF", "value": value}])
