"""Put the jobs' outputs among the other objects, without a clash."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from trainrender.documents import SOURCE, Document, as_written
from trainrender.findings import Finding
from trainrender.findings.log import FindingLog
from trainrender.options import Options
from trainrender.plan.plan import Plan

Identity = tuple[str, str, str, str]  # group, kind, namespace and name


class Held(NamedTuple):
    """Held says how a job stands whose objects come from the lock."""

    file: str  # in the output folder; empty in a kpt package
    is_untouched: bool  # whether that file can stay as it is
    is_behind: bool  # whether today's runtime, templates or options would give other objects


class RenderedJob(NamedTuple):
    """A RenderedJob is one job, with the objects that it became."""

    source: Document
    plan: Plan
    objects: list[Document]
    ssh_secrets: list[Document]  # those of the objects that were made with a private key
    held: Held | None = None

    @property
    def keyless_objects(self) -> list[Document]:
        """Return the objects that were made without a private key."""
        return [made for made in self.objects if made not in self.ssh_secrets]

    @property
    def jobset(self) -> Document:
        """Return its JobSet, which comes last."""
        return self.objects[-1]


class Inventory:
    """An Inventory indexes the objects of the input by their identity."""

    def __init__(self, documents: Sequence[Document], options: Options) -> None:
        self._documents = documents
        self._default_namespace = options.namespace or ""
        self._by_identity = {self.identity(document): document for document in documents}

    def identity(self, document: Document) -> Identity:
        """Return what the cluster tells this object by."""
        return document.group, document.kind, document.namespace or self._default_namespace, document.name

    def earlier(self, output: Document) -> Document | None:
        """Return the object of the input that has this output's identity."""
        return self._by_identity.get(self.identity(output))

    def secret(self, plan: Plan) -> Document | None:
        """Return the job's SSH Secret, if the input has it. One with no namespace goes wherever the job is applied."""
        if not plan.hostfile:
            return None
        name, find = plan.hostfile.secret_name, self._by_identity.get
        namespace = plan.namespace or self._default_namespace
        return find(("", "Secret", namespace, name)) or find(("", "Secret", "", name))

    def check_clashes(
        self, jobs: Sequence[RenderedJob], shared: Mapping[Document, RenderedJob], log: FindingLog
    ) -> None:
        """Find the outputs that clash with each other, or with an object of the input."""
        log.add(*self._collisions([*jobs, *(job._replace(objects=[made]) for made, job in shared.items())]))
        _warn_of_shared_subdomains(jobs)

    def _collisions(self, jobs: Sequence[RenderedJob]) -> Iterator[Finding]:
        made: dict[Identity, RenderedJob] = {}
        for job in jobs:
            for output in sorted(job.objects, key=lambda output: output.kind != "JobSet"):
                identity = self.identity(output)
                other, earlier = made.get(identity), self._by_identity.get(identity)
                if other and output.kind == "JobSet":
                    message = f"{other.source} ({other.source.place}) has the same name"
                    yield job.source.finding("duplicate-job", ("metadata", "name"), message, "rename one of the two")
                    break
                if other:
                    message = f"its {output} is also made for {other.source} ({other.source.place})"
                    yield output.finding(
                        "output-collision", ("metadata", "name"), message, "put {{ name }} in its name"
                    )
                elif earlier and SOURCE not in earlier.annotations:
                    message = f"would overwrite {earlier} ({earlier.place}), which trainrender did not make"
                    yield job.source.finding("output-collision", ("metadata", "name"), message, "rename one of the two")
                made[identity] = job

    def arrange(
        self,
        jobs: Sequence[RenderedJob],
        shared: Mapping[Document, RenderedJob],
        consumed: Collection[Document],
        keep: bool,
    ) -> list[Document]:
        """Return the documents in order, with each job's outputs in its place and without those of an earlier run.

        Only where the inputs are kept does a missing job mean that it was deleted, so only there do its outputs go.
        """
        outputs: dict[Document, list[Document]] = {}
        for made, job in shared.items():
            outputs.setdefault(as_written(job.source), []).append(made)
        for job in jobs:
            outputs.setdefault(as_written(job.source), []).extend((*self._kept_secrets(job), *job.objects))
        replaced = {self.identity(output) for objects in outputs.values() for output in objects}
        arranged = []
        for document in self._documents:
            if document in consumed:
                arranged += [document] if keep else []
                arranged += outputs.get(document, ())
            elif self.identity(document) not in replaced and not (keep and SOURCE in document.annotations):
                arranged.append(document)
        return list(dict.fromkeys(arranged))  # a Secret with no namespace may serve several jobs

    def _kept_secrets(self, job: RenderedJob) -> list[Document]:
        """Return the SSH Secret that an earlier run made for the job. It stands where a new one would."""
        secret = self.secret(job.plan)
        return [secret] if secret and SOURCE in secret.annotations else []


def _warn_of_shared_subdomains(jobs: Sequence[RenderedJob]) -> None:
    first: dict[tuple[str, str], RenderedJob] = {}
    for job in jobs:
        other = first.setdefault((job.plan.namespace, job.plan.subdomain), job)
        if other.plan.name != job.plan.name:
            message = f"shares the subdomain {job.plan.subdomain} with {other.source}, and one Service serves one job"
            job.plan.add_job_finding("shared-subdomain", (), message, "remove network.subdomain from the runtime")
