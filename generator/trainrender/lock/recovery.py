"""Recover a plan from a job's finished objects, for the steps and reports that need one where nothing is rendered."""

from collections.abc import Sequence

from trainrender.documents import SOURCE, Document, Object, dig
from trainrender.features.tpu.slices import recover_slice
from trainrender.findings.log import FindingLog
from trainrender.gangs import recover_gang
from trainrender.inputs.kinds import KINDS
from trainrender.kube.accelerators import Accelerators
from trainrender.kube.normalize import normalize_leniently
from trainrender.options import Options
from trainrender.plan.plan import JOBSET, Plan
from trainrender.plan.replicated_job import POD


def normalized_jobset(jobset: Document) -> Object | None:
    """Return the JobSet normalized, or None if it lacks the shape that all of ours have."""
    data: Object | None = normalize_leniently(jobset.data, JOBSET)
    jobs = dig(data, "spec", "replicatedJobs")
    return data if jobset.name and jobs and all(dig(job, *POD, "containers") for job in jobs) else None


def recover_plan(
    job: Document,
    jobset: Object,
    objects: Sequence[Document],
    options: Options,
    log: FindingLog,
    accelerators: Accelerators | None = None,
) -> Plan:
    """Make the plan of a normalized JobSet. Its kind, framework and scheduler each recognise their own work.

    Its resource claims count only if `accelerators` knows them.
    """
    plan = Plan(job, jobset["metadata"].get("name", job.name), jobset["spec"], options, log)
    plan.jobset = jobset
    plan.namespace = jobset["metadata"].get("namespace", "")  # whatever the option has become since
    plan.count_devices_by(accelerators or Accelerators(options), {})
    for each in plan.jobs:
        each.main_name = (each.main or each.pod["containers"][0])["name"]
    kind = job.kind if job.kind in KINDS else job.annotation(SOURCE).partition("/")[0]  # if all we have is the JobSet
    KINDS.get(kind, KINDS["TrainJob"]).planner.recover(plan, objects)
    plan.tpu = recover_slice(plan.main_job) if plan.main_job else None
    recover_gang(plan, objects)
    return plan
