"""Validate and upgrade a runtime once, however many jobs use it."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from trainrender.documents import Document, Object, dig
from trainrender.findings import Fault, FieldPath, Finding, Refusal, has_errors
from trainrender.findings.log import FindingLog
from trainrender.findings.wording import shown
from trainrender.frameworks import FRAMEWORKS
from trainrender.gangs import SCHEDULERS
from trainrender.inputs.annotations import TEMPLATE, ignored_codes, is_on, validate_annotations
from trainrender.inputs.trainjob.schemas import runtime_schema
from trainrender.inputs.trainjob.upgrade import upgrade_runtime, without_workload_references
from trainrender.kube import names
from trainrender.kube.accelerators import TPU_CHIPS
from trainrender.kube.env import expandable
from trainrender.kube.limits import MAX_PODS
from trainrender.kube.merge import index_of
from trainrender.kube.validate import validate
from trainrender.plan.features import TPU
from trainrender.plan.replicated_job import INITIALIZERS, MAIN_CONTAINER, POD, ROLE_LABEL, TRAINER
from trainrender.templating.templated import Templated

JOBSET_SPEC: FieldPath = ("spec", "template", "spec")

_ML_POLICIES = (*FRAMEWORKS, "flux")
_CHOICES = {"mlPolicy": _ML_POLICIES, "podGroupPolicy": sorted(SCHEDULERS)}
_ONE_REPLICA = "a job labelled {role} must have 1 replica"
_USE_NUM_NODES = "set the number of pods with numNodes"
_USE_SLICES = f"remove it, name one slice in the annotation {TPU}, and count the hosts of all slices in numNodes"


class Runtime(NamedTuple):
    """A Runtime is a validated runtime, with the findings about it."""

    document: Document  # normalized, if it is usable
    findings: list[Finding]

    @property
    def usable(self) -> bool:
        """Tell whether it has no error."""
        return not has_errors(self.findings)

    @property
    def spec(self) -> Object:
        """Return its spec."""
        spec: Object = self.document.data["spec"]
        return spec

    @property
    def framework(self) -> str | None:
        """Return the name of its ML policy, if it has one."""
        return next((name for name in _ML_POLICIES if name in self.spec.get("mlPolicy", ())), None)

    def for_job(self, job: Document) -> "Runtime":
        """Return it with the advice that suits this job. On TPUs, the trainer's replicas were meant as slices."""
        if self.usable or not _mentions_tpu(job.annotations, job.data["spec"]):
            return self
        findings = [
            found._replace(fix=_USE_SLICES) if found.message.startswith(_ONE_REPLICA.format(role=TRAINER)) else found
            for found in self.findings
        ]
        return self._replace(findings=findings)

    def add_findings_to(self, log: FindingLog) -> None:
        """Add the runtime's own findings to a log, with its annotation's say on what to ignore."""
        if self.findings:
            log.ignoring(ignored_codes(self.document)).add(*self.findings)


def prepare(written: Document, allowed: Collection[str]) -> Runtime:
    """Validate and upgrade a runtime, and mark its strings if it is templated."""
    written, dropped = without_workload_references(written)
    ml_policy = dig(written.data, "spec", "mlPolicy")
    schema = runtime_schema(named=list(ml_policy) if isinstance(ml_policy, dict) else [])
    try:
        document, findings = validate(written, schema, allowed)
    except Refusal as refusal:
        return Runtime(written, list(refusal.findings))
    faults = [*_metadata_faults(document), *_policy_faults(written, document)]
    if not findings:  # a faulty field was left out, and would be missed here
        faults += _job_faults(document)
    findings += [*dropped, *upgrade_runtime(document), *validate_annotations(document), *map(document.locate, faults)]
    if is_on(document, TEMPLATE) and not has_errors(findings):
        _mark_templates(document)
    return Runtime(document, findings)


def _mark_templates(runtime: Document) -> None:
    for at, container in _containers(runtime):
        for holder, key, place in expandable(container):
            if "{" in holder[key]:
                holder[key] = Templated(holder[key], (*at, *place))


def _containers(runtime: Document) -> Iterator[tuple[FieldPath, Object]]:
    for index, job in enumerate(dig(runtime.data, *JOBSET_SPEC, "replicatedJobs")):
        for field in ("initContainers", "containers"):
            for position, container in enumerate(dig(job, *POD, field) or ()):
                yield (*JOBSET_SPEC, "replicatedJobs", index, *POD, field, position), container


def _metadata_faults(document: Document) -> Iterator[Fault]:
    if problem := names.dns_subdomain(document.name):
        yield Fault("invalid-name", ("metadata", "name"), problem)
    if document.labels.get("trainer.kubeflow.org/support") == "deprecated":
        path = ("metadata", "labels", "trainer.kubeflow.org/support")
        yield Fault("deprecated-runtime", path, "this runtime is deprecated", "move its jobs to another")


def _policy_faults(written: Document, document: Document) -> Iterator[Fault]:
    for section, choices in _CHOICES.items():
        chosen = [name for name in choices if name in document.data["spec"].get(section, ())]
        if len(chosen) > 1:
            yield Fault("conflicting-fields", ("spec", section), f"sets {' and '.join(chosen)}", "keep one of them")
        as_written = dig(written.data, "spec", section)
        if chosen or not isinstance(as_written, dict):
            continue
        for name in choices:
            if as_written.get(name, "") is None:
                message = "is null, which Kubernetes reads as absent, so the policy does not apply"
                yield Fault("null-policy", ("spec", section, name), message, f"write `{name}: {{}}`")


def _job_faults(runtime: Document) -> Iterator[Fault]:
    if not (jobs := dig(runtime.data, *JOBSET_SPEC, "replicatedJobs") or []):
        yield Fault("missing-field", (*JOBSET_SPEC, "replicatedJobs"), "a runtime needs at least one replicated job")
    for index, job in enumerate(jobs):
        path = (*JOBSET_SPEC, "replicatedJobs", index)
        containers = dig(job, *POD, "containers")
        if not containers:
            yield Fault("missing-field", (*path, *POD, "containers"), "a job needs at least one container")
            continue
        for field in (("replicas",), ("template", "spec", "parallelism")):
            if (count := dig(job, *field)) is not None and not 1 <= count <= MAX_PODS:
                message = f"{count} is out of range: it must be at least 1, and the limit is {MAX_PODS:,}"
                yield Fault("invalid-value", (*path, *field), message)
        role = dig(job, "template", "metadata", "labels", ROLE_LABEL)
        if role != TRAINER and role not in INITIALIZERS:
            continue
        if job.get("replicas", 1) > 1:
            message = f"{_ONE_REPLICA.format(role=role)}, not {job['replicas']}"
            is_on_tpus = role == TRAINER and _mentions_tpu(runtime.annotations, job)
            yield Fault("invalid-value", (*path, "replicas"), message, _USE_SLICES if is_on_tpus else _USE_NUM_NODES)
        needed = MAIN_CONTAINER if role == TRAINER else role
        if index_of(containers, "name", needed) is None:
            message = f"a job labelled {role} needs a container named {needed}"
            yield Fault("missing-field", (*path, *POD, "containers"), message, f"rename {shown(containers[0]['name'])}")


def _mentions_tpu(*parts: Object) -> bool:
    """Tell whether these parts of a job or runtime ask for TPUs anywhere. A faulty runtime leaves no plan to ask."""
    return any(word in str(parts) for word in (TPU, TPU_CHIPS, "cloud.google.com/gke-tpu-"))
