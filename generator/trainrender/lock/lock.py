"""Decide for each job whether its stored outputs stay, or it is rendered afresh."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Protocol

from trainrender.checks import Moment, run_checks
from trainrender.documents import Document, Object, Trial
from trainrender.findings import Finding, Refusal, finding
from trainrender.findings.log import FindingLog
from trainrender.findings.wording import first_of
from trainrender.inputs.annotations import validate_annotations
from trainrender.inputs.kinds import KINDS
from trainrender.kube.accelerators import Accelerators
from trainrender.kube.references import find_references
from trainrender.lock import in_place
from trainrender.lock.digests import source_digest, without_seal
from trainrender.lock.matching import match_jobs
from trainrender.lock.notes import note_held_back, note_hidden_error, note_mixed_sweeps
from trainrender.lock.recovery import normalized_jobset, recover_plan
from trainrender.lock.seal import seal_of, with_seal
from trainrender.lock.stored import Store, StoredJob, list_keyed, stored_objects
from trainrender.lock.updates import matching_patterns, update_flag
from trainrender.options import LockRequest, Options
from trainrender.outputs.inventory import Held, RenderedJob
from trainrender.plan.plan import Plan


class Renderer(Protocol):
    """A Renderer renders jobs with today's runtimes, templates and options."""

    accelerators: Accelerators

    def render_job(self, job: Document, log: FindingLog) -> RenderedJob:
        """Render a job. Raises Refusal."""

    def try_job(self, job: Document) -> RenderedJob | None:
        """Render a job only to compare it, or return None if it can't be rendered."""

    def ssh_secrets(self, plan: Plan) -> list[Document]:
        """Make the SSH Secret of a plan."""

    def has_ssh_secret(self, plan: Plan) -> bool:
        """Tell whether the input holds the SSH Secret of a plan."""


class Lock:
    """A Lock stands between the jobs of one run and the renderer."""

    def __init__(
        self, jobs: Sequence[Document], store: Store, request: LockRequest, renderer: Renderer, options: Options
    ) -> None:
        self.updated: set[str] = set()  # the patterns that have matched a job
        self._store = store
        self._request = request
        self._renderer = renderer
        self._options = options
        self._matches = match_jobs(jobs, store, options.namespace or "", self._name_today)

    def render_job(self, job: Document, log: FindingLog) -> RenderedJob:
        """Return the job's objects, sealed unless they are left alone. Raises Refusal."""
        canonical, candidates, has_same_source = self._matches.pop(job)
        if self._is_updated(job, candidates) or not (canonical and candidates):
            return self._afresh(job, log)
        entries = in_place.fingerprints(canonical)
        fresh = self._renderer.try_job(job) if has_same_source else None
        if fresh and (current := _if_current(candidates[0], fresh, entries)):
            log.add(*validate_annotations(job))
            return self._hold(job, current, current.keyless_objects, fresh, log)
        if self._request.takes_edits and any(each.damage or not each.seal for each in candidates):
            return self._as_it_stands(job, candidates, log)
        stored = self._trusted(job, candidates)
        if not stored.seal:
            return self._adopt(job, stored, log) if self._request.adopt else self._leave_unless_same(job, stored, log)
        if not has_same_source or in_place.moves_gang_queue(canonical, stored.seal.entries, stored.keyless_objects):
            return self._afresh(job, log)

        log.add(*validate_annotations(job))
        if entries == stored.seal.entries:
            return self._hold(job, stored, stored.keyless_objects, fresh, log)
        edited = in_place.follow_edits(canonical, stored.seal.entries, stored.keyless_objects, fresh and fresh.jobset)
        in_place.follow_in_kai_groups(stored.keyless_objects, edited, fresh.keyless_objects if fresh else ())
        edited[-1] = with_seal(edited[-1], seal_of(edited, stored.seal.source, entries, stored.seal.keyed))
        held = self._hold(job, stored, edited, fresh, log)
        run_checks(held.plan, Moment.EDITED)
        for path in in_place.overruled(canonical, stored.seal.entries, edited[-1]):
            message = "this edit is not applied, as the runtime or a template has set the field"
            log.add(job.finding("value-replaced", path, message, f"once neither does, pass {update_flag(job)}"))
        return held

    def add_notes(self, jobs: Sequence[RenderedJob], of_tries: Sequence[Finding], log: FindingLog) -> None:
        """Say what the lock has kept from changing, and from failing with the findings that `try_job` has met."""
        note_held_back(jobs, log)
        note_hidden_error(of_tries, log)
        note_mixed_sweeps(jobs, log)

    def still_needed(self, jobs: Sequence[RenderedJob], documents: Sequence[Document]) -> list[Document]:
        """Return the generated ConfigMaps and Secrets that kustomize no longer makes, but a held job still names."""
        present = {str(document) for document in documents}
        gone = [made for made in self._store.generated if str(made) not in present]
        named = {
            (reference.kind, namespace, reference.name)
            for job in jobs
            if gone and job.held
            for reference in find_references(job.plan.jobset)
            for namespace in (job.plan.namespace, "")
        }
        return [made for made in gone if (made.kind, made.namespace, made.name) in named]

    def _is_updated(self, job: Document, stored: Sequence[StoredJob]) -> bool:
        if not self._request.update:
            return False
        namespaces = {job.namespace or self._options.namespace or "", *(each.namespace for each in stored[:1])}
        names = {job.name, job.name.removesuffix("-"), *(each.name for each in stored[:1] if not stored[1:])}
        names |= {job.sweep.name, job.sweep.name.removesuffix("-")} if isinstance(job, Trial) else set()
        patterns = matching_patterns(self._request.update, namespaces, names)
        self.updated |= patterns
        return bool(patterns)

    def _trusted(self, job: Document, candidates: Sequence[StoredJob]) -> StoredJob:
        """Return the job's stored outputs. Raises Refusal if they were edited, or could be another job's."""
        stored = next((each for each in candidates if each.damage), candidates[0])
        if stored.damage:
            others = f" (with {', '.join(stored.files[1:])})" if stored.files[1:] else ""
            fix = f"restore it from git, or render the job afresh with {update_flag(job)}"
            if stored.has_merge_conflict:
                fix = "take the file of the branch that is deployed, and build again"
            raise Refusal(
                finding("lock-modified", f"the output of {job}{others} {stored.damage}", fix, stored.files[0])
            )
        if candidates[1:]:
            message = f"its output has no lock, and could be any of {first_of([each.files[0] for each in candidates])}"
            fix = f"run --adopt with the runtime and namespace that they had, or pass {update_flag(job)}"
            raise Refusal(job.finding("output-collision", ("metadata",), message, fix))
        return stored

    def _afresh(self, job: Document, log: FindingLog) -> RenderedJob:
        fresh = self._renderer.render_job(job, log)
        secrets = fresh.ssh_secrets or self._stored_secrets(fresh)
        sealed = self._sealed(job, fresh.keyless_objects, list_keyed(secrets, fresh.plan.name))
        return fresh._replace(objects=[*secrets, *sealed], ssh_secrets=secrets)

    def _stored_secrets(self, fresh: RenderedJob) -> list[Document]:
        """Return the stored SSH Secret that the job still names. `auto` writes no key, but must not take one away."""
        plan = fresh.plan
        if not (plan.hostfile and self._options.ssh_keys == "auto") or self._renderer.has_ssh_secret(plan):
            return []
        if not (stored := self._with_keys.get((plan.namespace, plan.name))):
            return []
        # A damaged seal may list anything as made with the key.
        trusted = (each for each in stored.ssh_secrets if not stored.damage or each.name == plan.hostfile.secret_name)
        made = _by_name(fresh.objects)
        return [each for each in trusted if (each.group, each.kind, each.name) not in made]

    @cached_property
    def _with_keys(self) -> dict[tuple[str, str], StoredJob]:
        keyed = (each for each in self._store.jobs if each.may_hold_key and each.ssh_secrets)
        return {(each.namespace, each.name): each for each in keyed}

    def _as_it_stands(self, job: Document, candidates: Sequence[StoredJob], log: FindingLog) -> RenderedJob:
        stored, *others = candidates
        if others or not stored.normalized:  # so it can't be what was deployed
            return self._afresh(job, log)
        return self._hold(job, stored, stored.keyless_objects, None, log)

    def _adopt(self, job: Document, stored: StoredJob, log: FindingLog) -> RenderedJob:
        log.add(*validate_annotations(job))
        return self._hold(job, stored, self._sealed(job, stored.keyless_objects), self._renderer.try_job(job), log)

    def _leave_unless_same(self, job: Document, stored: StoredJob, log: FindingLog) -> RenderedJob:
        """Lock outputs that have no seal if nothing else about them changes. Nobody knows what they were made from."""
        fresh = self._renderer.render_job(job, log)
        if not _differs(stored.keyless_objects, fresh):
            return self._hold(job, stored, self._sealed(job, stored.keyless_objects), fresh, log)
        message = f"its output in {stored.files[0]} has no lock and would change, so it is left as it is"
        fix = f"lock it as it is with --adopt, or render it afresh with {update_flag(job)}"
        log.add(job.finding("not-locked", (), message, fix))
        return self._hold(job, stored, stored.keyless_objects, fresh, log)

    def _sealed(self, job: Document, objects: Sequence[Document], keyed: str = "") -> list[Document]:
        *others, jobset = objects
        if not (canonical := KINDS[job.kind].planner.canonical(job, jobset.data)):
            return list(objects)  # its faults fail the run
        seal = seal_of(objects, source_digest(canonical), in_place.fingerprints(canonical), keyed)
        return [*others, with_seal(jobset, seal)]

    def _hold(
        self, job: Document, stored: StoredJob, objects: list[Document], fresh: RenderedJob | None, log: FindingLog
    ) -> RenderedJob:
        """Give the job these objects, which are the stored ones with at most an edit in place and a seal."""
        is_behind = _differs(objects, fresh)
        if fresh and not is_behind:  # then today's plan describes them, and none has to be recovered
            plan = fresh.plan
            plan.log = log
        elif jobset := normalized_jobset(objects[-1]):
            source = KINDS[job.kind].planner.canonical(job, jobset) or job
            plan = recover_plan(source, jobset, objects, self._options, log, self._renderer.accelerators)
        else:
            raise Refusal(
                finding("lock-modified", "holds no valid JobSet", f"pass {update_flag(job)}", stored.files[0])
            )
        # No key is added to a stored job. A run that only prints makes the Secret that the store lacks.
        secrets = stored.ssh_secrets or ([] if self._store.is_written else self._renderer.ssh_secrets(plan))
        held = Held(stored.file, is_untouched=objects is stored.keyless_objects, is_behind=is_behind)
        return RenderedJob(job, plan, [*secrets, *objects], secrets, held)

    def _name_today(self, job: Document) -> str:
        fresh = self._renderer.try_job(job)
        return fresh.plan.name if fresh else ""


def _if_current(stored: StoredJob, fresh: RenderedJob, entries: Mapping[str, str]) -> StoredJob | None:
    """Return the stored job if its text is just what today's render would write. Most are, and need no parsing."""
    *others, jobset = fresh.objects
    sealed = [*others, with_seal(jobset, seal_of(fresh.objects, stored.source, entries, keyed=""))]
    if not stored.is_written_as(sealed):
        return None
    return stored_objects([Document(made.data, stored.file) for made in sealed], stored.namespace, stored.file)


def _differs(objects: Sequence[Document], fresh: RenderedJob | None) -> bool:
    return not fresh or _by_name(objects) != _by_name(fresh.keyless_objects)


def _by_name(objects: Sequence[Document]) -> dict[tuple[str, str, str], Object]:
    return {(made.group, made.kind, made.name): without_seal(made) for made in objects}
