"""Mount a job's own files at /code. project/shipping has read them, and outputs/files.py makes their ConfigMap."""

from trainrender.documents import Shipment, Trial
from trainrender.kube.merge import upsert
from trainrender.plan.features import Feature
from trainrender.plan.plan import Plan

FOLDER = "/code"
VOLUME = "trainrender-files"


def files_name(owner: str, shipment: Shipment) -> str:
    """Name the ConfigMap of a JobSet or a sweep. The digest keeps an edit from ever reaching a job that runs."""
    return f"{owner.removesuffix('-')}-files-{shipment.digest[:10]}"


def apply(plan: Plan, feature: Feature) -> None:
    """Give the files to each container that runs the user's program."""
    if not (shipment := plan.source.shipment):
        return  # they could not be read, and that has been reported
    plan.files_name = files_name(plan.written_name if isinstance(plan.written, Trial) else plan.name, shipment)
    items = [
        {"key": file.key, "path": path} | ({"mode": 0o755} if file.is_executable else {})
        for path, file in shipment.files.items()
    ]
    if not plan.script_jobs:
        plan.add_job_finding("field-unused", feature.path, "has no effect, as the job has no training container")
    for job in plan.script_jobs:
        for index, mount in enumerate(job.main.get("volumeMounts", ())):
            if mount["mountPath"].rstrip("/") == FOLDER:
                path = plan.container_path(job, job.main, "volumeMounts", index)
                plan.add_jobset_finding("conflicting-fields", path, f"{FOLDER} is where the job's files go", "move it")
        upsert(job.pod, "volumes", [{"name": VOLUME, "configMap": {"name": plan.files_name, "items": items}}])
        upsert(job.main, "volumeMounts", [{"name": VOLUME, "mountPath": FOLDER, "readOnly": True}])
