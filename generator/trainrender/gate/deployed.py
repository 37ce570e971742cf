"""Sort the objects that a cluster gets into jobs and others."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from urllib.parse import unquote

from trainrender.documents import SOURCE, Document
from trainrender.findings.log import FindingLog
from trainrender.inputs.name_hash import before_hash
from trainrender.kube.accelerators import Accelerators
from trainrender.kube.workloads import pods_of
from trainrender.lock.recovery import normalized_jobset, recover_plan
from trainrender.lock.stored import is_jobset, stored_objects
from trainrender.options import Options
from trainrender.outputs.inventory import RenderedJob
from trainrender.plan.features import SWEEP
from trainrender.plan.plan import Plan, own_labels, without_bookkeeping


class DeployedJob:
    """A DeployedJob is one JobSet, with the objects that were made for it. Anyone may have written them."""

    def __init__(self, jobset: Document, side: "Side", rendered: RenderedJob | None) -> None:
        self.jobset = jobset
        self.side = side
        self.rendered = rendered  # if this run has its source
        self.source = rendered.source if rendered else jobset
        self.supporting: list[Document] = []
        self.keyed: Sequence[Document] = ()  # those of its supporting objects that hold a private key

    @property
    def kind(self) -> str:
        """Return the kind of its source."""
        return self.jobset.annotation(SOURCE).partition("/")[0] if is_ours(self.jobset) else self.jobset.kind

    @property
    def name(self) -> str:
        """Return the name that its author gave it, which it keeps when its hash changes."""
        if self.rendered:
            return self.source.name.removesuffix("-")
        jobset, stem = self.jobset, before_hash(self.jobset.name)
        file_stem = unquote(os.path.basename(jobset.file)).removesuffix(".yaml")
        if file_stem in (jobset.name, stem.removesuffix("-")):  # as in an output folder
            return file_stem
        is_trial = jobset.name.rpartition("-")[0] == jobset.labels.get(SWEEP)
        return stem[:-1] if is_ours(jobset) and stem.endswith("-") and not is_trial else jobset.name

    @property
    def is_fresh(self) -> bool:
        """Tell whether this run has rendered it, so that its key is a throwaway."""
        return bool(self.rendered and not self.rendered.held)

    @cached_property
    def plan(self) -> Plan:
        """Return the plan that its objects have, whatever its source would give today."""
        made = self.rendered
        if made and not (made.held and made.held.is_behind):
            return made.plan
        source, objects = made.plan.source if made else self.jobset, [*self.supporting, self.jobset]
        jobset = normalized_jobset(self.jobset) or {}
        plan = recover_plan(source, jobset, objects, self.side.options, FindingLog(), self.side.accelerators)
        plan.labels, plan.annotations = own_labels(self.jobset), without_bookkeeping(self.jobset.annotations)
        return plan

    @property
    def gpus_in_use(self) -> int:
        """Count its GPUs, as if every job that is not suspended were running."""
        return 0 if self.plan.spec.get("suspend") else self.plan.total_gpus


class Side:
    """A Side is what one project deploys, before or after a change."""

    def __init__(self, documents: Sequence[Document], options: Options, rendered: Iterable[RenderedJob] = ()) -> None:
        """Sort the documents. Those of the rendered jobs are among them."""
        self.options = options
        self.accelerators = Accelerators(options, documents)
        self.jobs: list[DeployedJob] = []
        self.others: list[Document] = []
        by_jobset = {job.jobset: job for job in rendered}
        owners: dict[tuple[str, str], DeployedJob] = {}
        for document in documents:
            if document in by_jobset or (is_jobset(document) and normalized_jobset(document)):
                self.jobs.append(job := DeployedJob(document, self, by_jobset.get(document)))
                if is_ours(document):
                    owners.setdefault((document.namespace, document.annotation(SOURCE)), job)
        jobsets = {job.jobset for job in self.jobs}
        for document in (each for each in documents if each not in jobsets):
            owner = None if is_jobset(document) else owners.get((document.namespace, document.annotation(SOURCE)))
            (owner.supporting if owner else self.others).append(document)
        for job in self.jobs:
            job.keyed = (job.rendered or stored_objects([*job.supporting, job.jobset])).ssh_secrets

    @cached_property
    def config_maps(self) -> dict[tuple[str, str], Document]:
        """Return its ConfigMaps, by namespace and name."""
        documents = (*self.others, *(made for job in self.jobs for made in job.supporting))
        return {(each.namespace, each.name): each for each in documents if each.kind == "ConfigMap"}

    def drop_keys(self) -> None:
        """Drop the jobs' SSH Secrets, which only some ways of rendering give."""
        for job in self.jobs:
            job.supporting = [made for made in job.supporting if made not in job.keyed]

    def gpus_of(self, document: Document) -> int:
        """Count the GPUs of an object that is no JobSet."""
        return sum(self.accelerators.held(pods_of(document), document.namespace))


def is_ours(jobset: Document) -> bool:
    """Tell whether a JobSet says that it was rendered under this name."""
    return jobset.annotation(SOURCE).partition("/")[2] == jobset.name
