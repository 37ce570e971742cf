"""Make one replicated job for each role, and offer the ways in which the kinds then lay them out."""

from collections.abc import Iterable, Iterator

from trainrender.documents import Document, Object, clone, dig
from trainrender.findings import Fault, FieldPath, Refusal
from trainrender.findings.log import FindingLog
from trainrender.frameworks.steps import containers
from trainrender.inputs.legacy.definition import Definition
from trainrender.kube.env import UNBUFFERED, from_field
from trainrender.kube.merge import index_of
from trainrender.options import Options
from trainrender.plan import layout
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob
from trainrender.plan.tracing import Overlay

LABELS = "training.kubeflow.org/"


def start_plan(job: Document, name: str, definition: Definition, options: Options, log: FindingLog) -> Plan:
    """Make a plan with a job for each role that has replicas. Raises Refusal."""
    written = job.data["spec"][definition.field]
    counts = {
        role.name: written[role.name].get("replicas", role.replicas)
        for role in definition.roles
        if role.name in written
    }
    counts = {role: count for role, count in counts.items() if count}  # a Job of no pods would succeed at once
    if faults := list(_faults(written, counts, definition)):
        raise Refusal(*map(job.locate, faults))
    replicated = [
        {"name": role.lower(), "template": {"spec": {"template": clone(written[role]["template"])}}} for role in counts
    ]
    plan = Plan(job, name, {"replicatedJobs": replicated}, options, log)
    plan.framework, plan.nodes, plan.main_job = definition.framework, list(plan.jobs), plan.jobs[-1]
    for each, (role, count) in zip(plan.jobs, counts.items(), strict=True):
        each.count, each.main_name = count, definition.container or each.pod["containers"][0]["name"]
        each.set_pod_metadata("labels", f"{LABELS}job-name", name)
        each.set_pod_metadata("labels", f"{LABELS}replica-type", each.name)
        plan.overlays.append(Overlay(job, ("spec", definition.field, role), each.target("template", "spec")))
        port, port_name = definition.port, definition.port_name
        if port and port_name and index_of(each.main.get("ports"), "name", port_name) is None:
            containers.add_port(each.main, port, port_name)
    plan.port = port_of(plan.jobs[0], definition)
    return plan


def recover(plan: Plan, definition: Definition) -> None:
    """Record on a recovered plan what `start_plan` had. A label tells the role of each part of a split job."""
    ranks = {role.name.lower(): rank for rank, role in enumerate(definition.roles)}
    for job in plan.jobs:
        job.origin = job.pod_metadata("labels").get(f"{LABELS}replica-type", job.name)
        job.main_name = (job.container(definition.container or "") or job.pod["containers"][0])["name"]
    plan.framework, plan.nodes = definition.framework, sorted(plan.jobs, key=lambda job: ranks.get(job.origin, 0))
    plan.main_job = next(job for job in plan.nodes if job.origin == plan.nodes[-1].origin)
    plan.port = port_of(plan.nodes[0], definition)


def port_of(job: ReplicatedJob, definition: Definition) -> int | None:
    """Return the job's port of the operator's name, or else the operator's default."""
    named = (
        port["containerPort"] for port in job.main.get("ports", ()) if port.get("name", "") == definition.port_name
    )
    return next(named, definition.port)


def set_variables(plan: Plan, job: ReplicatedJob, variables: list[Object], defaults: Iterable[Object] = ()) -> None:
    """Set the variables on every container but the init containers, as the operator does."""
    for container in job.pod["containers"]:
        containers.set_default_env(container, [UNBUFFERED, *defaults])
        containers.set_env(plan, job, container, variables)


def rank(name: str) -> Object:
    """Return a variable that counts the Jobs across the JobSet, in its order."""
    return from_field(name, "metadata.annotations['jobset.sigs.k8s.io/job-global-index']")


def use_one_job_per_pod(job: ReplicatedJob) -> None:
    """Turn one Job of many pods into many Jobs of one.

    A variable can't add one to an index, so a worker after a master takes its rank from its Job's place.
    """
    job.data["replicas"], job.count = job.count, 1


def label_as_master(job: ReplicatedJob) -> None:
    """Give the job's pods the label that the operator gave the leading pod."""
    job.set_pod_metadata("labels", f"{LABELS}job-role", "master")


def succeed_with(plan: Plan, jobs: Iterable[ReplicatedJob | None]) -> None:
    """Let these jobs decide success. A role that restarts Always never ends, so it counts only if no other can."""
    present = list(filter(None, jobs))
    layout.succeed_with(plan, [job for job in present if not job.restarts_always] or present)


def _faults(written: Object, counts: dict[str, int], definition: Definition) -> Iterator[Fault]:
    path: FieldPath = ("spec", definition.field)
    for role in definition.roles:
        if role.required and role.name not in counts:
            yield Fault("missing-field", (*path, role.name), f"this kind needs a {role.name} with at least one replica")
        if role.single and counts.get(role.name, 0) > 1:
            yield Fault("invalid-value", (*path, role.name, "replicas"), f"must be 1, not {counts[role.name]}")
    if not counts and not any(role.required for role in definition.roles):
        yield Fault("missing-field", path, "no role has any replicas")
    for name in counts:
        at = (*path, name, "template", "spec", "containers")
        names = [container["name"] for container in dig(written[name], *at[3:]) or ()]
        if not names or (definition.container and definition.container not in names):
            needed = f"a container named {definition.container}" if definition.container else "a container"
            yield Fault("missing-field", at, f"a role needs {needed}", f"rename {names[0]!r}" if names else "")
