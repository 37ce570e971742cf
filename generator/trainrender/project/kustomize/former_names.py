"""Make a JobSet's references follow the objects that kustomize has renamed.

kustomize does that only for the kinds that it knows. We do it on the finished JobSet, which holds the references of the
job, its runtime and the templates alike, and whose name is settled.
"""

from collections.abc import Iterable
from itertools import takewhile

from trainrender.documents import Document, clone, dig
from trainrender.kube.references import CLUSTER_SCOPED, Reference, find_references, is_referable
from trainrender.outputs.inventory import RenderedJob
from trainrender.plan.plan import Plan
from trainrender.plan.tracing import trace
from trainrender.project.kustomize.history import History


class FormerNames:
    """FormerNames knows the objects of one build by every name that they have had."""

    def __init__(self, histories: Iterable[History]) -> None:
        self._sources: dict[tuple[str, str, str], History] = {}
        self._by_name: dict[tuple[str, str, str], list[History]] = {}
        for history in histories:
            document = history.document
            if is_referable(document):
                namespace = "" if document.kind in CLUSTER_SCOPED else document.namespace
                for name in set(history.names):
                    self._by_name.setdefault((document.kind, namespace, name), []).append(history)
            else:
                self._sources[document.kind, document.namespace, document.name] = history

    def mend(self, job: RenderedJob) -> None:
        """Write the present names into the job's JobSet and PodGroup. One that could mean several is an error."""
        self._mend_pod_group(job)
        plan, made = job.plan, {(output.kind, output.name) for output in job.objects}
        names = {
            reference.path: name
            for reference in find_references(plan.jobset)
            if (reference.kind, reference.name) not in made
            and (name := self._present_name(reference, plan)) != reference.name
        }
        if names:
            plan.jobset["spec"] = plan.spec = clone(plan.spec)  # parts of it are shared with the job and its runtime
            for replicated_job, data in zip(plan.jobs, plan.spec["replicatedJobs"], strict=True):
                replicated_job.bind(data)
            for (*parent, field), name in names.items():
                dig(plan.jobset, *parent)[field] = name

    def _mend_pod_group(self, job: RenderedJob) -> None:
        """Write the present name of its PriorityClass into a Volcano PodGroup."""
        for group in (output for output in job.objects if output.kind == "PodGroup"):
            if isinstance(name := dig(group.data, "spec", "priorityClassName"), str):
                # The class is that of some pods, unless a legacy job names it for the gang alone.
                of_pods = (each for each in find_references(job.plan.jobset) if each[:2] == ("PriorityClass", name))
                reference = next(of_pods, Reference("PriorityClass", name, ("spec",)))
                group.data["spec"] = {
                    **group.data["spec"],
                    "priorityClassName": self._present_name(reference, job.plan),
                }

    def _present_name(self, reference: Reference, plan: Plan) -> str:
        # An object with no namespace goes to the default one, or where that is not known, to the job's.
        is_default = plan.options.namespace in (None, "", plan.namespace)
        namespaces = {plan.namespace, ""} if is_default or reference.kind in CLUSTER_SCOPED else {plan.namespace}
        found = [
            each for space in namespaces for each in self._by_name.get((reference.kind, space, reference.name), ())
        ]
        if len(found) > 1:
            found = self._closest(found, reference, plan)
        names = sorted({history.document.name for history in found})
        if len(names) > 1 and reference.name not in names:
            message = f"kustomize has renamed several of the kind {reference.kind} from {reference.name}"
            fix = f"give each its own name, as this could mean {' or '.join(names[:3])}"
            plan.add_jobset_finding("kustomization", reference.path, message, fix)
        return names[0] if len(names) == 1 else reference.name

    def _closest(self, found: list[History], reference: Reference, plan: Plan) -> list[History]:
        """Choose those that were renamed most like the job or runtime that holds the reference."""
        origins = {job.name: job.origin for job in plan.jobs}
        holder, _ = trace(plan.jobset, plan.overlays, reference.path, (), origins)
        if not (referrer := self._history(holder, plan) or self._history(plan.source, plan)):
            return found
        if reference.name in referrer.mended:
            return []
        ranks = [(*_likeness(history, referrer), history.names[0] == reference.name) for history in found]
        best = max(ranks)
        return [history for history, rank in zip(found, ranks, strict=True) if rank == best]

    def _history(self, source: Document, plan: Plan) -> History | None:
        name = plan.written_name if source is plan.source else source.name
        return self._sources.get((source.kind, source.namespace, name))


def _likeness(history: History, referrer: History) -> tuple[int, bool]:
    """Count the prefixes and suffixes that overlays gave to both, and tell whether the object has no others."""
    shared = _common_start(history.prefixes, referrer.prefixes) + _common_start(history.suffixes, referrer.suffixes)
    return shared, shared == len(history.prefixes) + len(history.suffixes)


def _common_start(first: list[str], second: list[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))
