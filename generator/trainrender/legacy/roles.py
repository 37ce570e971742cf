"""One replicated job for each role, and the ways in which the kinds then lay them out."""

from collections.abc import Iterable, Iterator

from trainrender.documents import Document, Object, clone, dig
from trainrender.findings import Fault, Path, Refusal
from trainrender.kube.env import UNBUFFERED, from_field
from trainrender.kube.merge import index_of
from trainrender.kube.provenance import Overlay
from trainrender.legacy.shape import Shape
from trainrender.options import Options
from trainrender.plan import Plan, ReplicatedJob
from trainrender.policies import containers, layout

LABELS = "training.kubeflow.org/"


def start(job: Document, name: str, shape: Shape, options: Options) -> Plan:
    """Raises Refusal."""
    written = job.data["spec"][shape.field]
    counts = {
        role.name: written[role.name].get("replicas", role.replicas) for role in shape.roles if role.name in written
    }
    counts = {role: count for role, count in counts.items() if count}  # a Job of no pods would succeed at once
    if faults := list(_faults(written, counts, shape)):
        raise Refusal(*map(job.locate, faults))
    replicated = [
        {"name": role.lower(), "template": {"spec": {"template": clone(written[role]["template"])}}} for role in counts
    ]
    plan = Plan(job, name, {"replicatedJobs": replicated}, options)
    plan.framework, plan.nodes, plan.anchor = shape.framework, list(plan.jobs), plan.jobs[-1]
    for each, (role, count) in zip(plan.jobs, counts.items(), strict=True):
        each.count, each.main_name = count, shape.container or each.pod["containers"][0]["name"]
        each.mark_pods("labels", f"{LABELS}job-name", name)
        each.mark_pods("labels", f"{LABELS}replica-type", each.name)
        plan.overlays.append(Overlay(job, ("spec", shape.field, role), each.target("template", "spec")))
        if shape.port and shape.port_name and index_of(each.main.get("ports"), "name", shape.port_name) is None:
            containers.expose(each.main, shape.port, shape.port_name)
    plan.port = port_of(plan.jobs[0], shape)
    return plan


def port_of(job: ReplicatedJob, shape: Shape) -> int | None:
    named = (port["containerPort"] for port in job.main.get("ports", ()) if port.get("name", "") == shape.port_name)
    return next(named, shape.port)


def set_variables(plan: Plan, job: ReplicatedJob, variables: list[Object], defaults: Iterable[Object] = ()) -> None:
    """On every container but the init containers, as the operator does."""
    for container in job.pod["containers"]:
        containers.offer(container, [UNBUFFERED, *defaults])
        containers.inject(plan, job, container, variables)


def rank(name: str) -> Object:
    """Counts Jobs across the JobSet, in its order."""
    return from_field(name, "metadata.annotations['jobset.sigs.k8s.io/job-global-index']")


def one_pod_a_job(job: ReplicatedJob) -> None:
    """A variable can't add one to an index, so a worker after a master takes its rank from its Job's place."""
    job.data["replicas"], job.count = job.count, 1


def lead(job: ReplicatedJob) -> None:
    job.mark_pods("labels", f"{LABELS}job-role", "master")


def decide_success(plan: Plan, jobs: Iterable[ReplicatedJob | None]) -> None:
    """A role that restarted Always never finished, so it decides only if no other can."""
    present = list(filter(None, jobs))
    layout.decide_success(plan, [job for job in present if not job.endless] or present)


def _faults(written: Object, counts: dict[str, int], shape: Shape) -> Iterator[Fault]:
    path: Path = ("spec", shape.field)
    for role in shape.roles:
        if role.required and role.name not in counts:
            yield Fault("missing-field", (*path, role.name), f"this kind needs a {role.name} with at least one replica")
        if role.single and counts.get(role.name, 0) > 1:
            yield Fault("invalid-value", (*path, role.name, "replicas"), f"must be 1, not {counts[role.name]}")
    if not counts and not any(role.required for role in shape.roles):
        yield Fault("missing-field", path, "no role has any replicas")
    for name in counts:
        at = (*path, name, "template", "spec", "containers")
        names = [container["name"] for container in dig(written[name], *at[3:]) or ()]
        if not names or (shape.container and shape.container not in names):
            needed = f"a container named {shape.container}" if shape.container else "a container"
            yield Fault("missing-field", at, f"a role needs {needed}", f"rename {names[0]!r}" if names else "")
