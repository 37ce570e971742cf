"""Mount a job's own files at /code. project/shipping has read them, and outputs/files.py makes their ConfigMap."""

import posixpath
import re

from trainrender import bundled
from trainrender.documents import Shipment, Trial
from trainrender.findings.wording import did_you_mean, shown
from trainrender.kube.env import expandable
from trainrender.kube.merge import upsert
from trainrender.plan.features import FILES, Feature
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob

FOLDER = "/code"
VOLUME = "trainrender-files"
_SCRIPT = r"[\w./][\w./-]*\.(py|sh)"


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


def check(plan: Plan, feature: Feature) -> None:
    """Warn of a script that the command names, and that the pod won't have there."""
    if not (shipment := plan.source.shipment):
        return
    for job in plan.script_jobs:
        # A later script may be an argument of the first, which reads it as it likes.
        scripts = ((holder[key], path) for holder, key, path in expandable(job.main) if path[0] != "env")
        script, path = next((each for each in scripts if re.fullmatch(_SCRIPT, each[0])), ("", ()))
        if script and (fix := _how_to_find(plan, job, shipment, script)):
            where = plan.container_path(job, job.main, *path)
            plan.add_jobset_finding("script-not-found", where, f"the pod has no {shown(script)}", fix)


def _how_to_find(plan: Plan, job: ReplicatedJob, shipment: Shipment, script: str) -> str:
    """Say how to name this script so that the pod finds it. Return nothing if it does, or may."""
    container, shipped = job.main, [f"{FOLDER}/{path}" for path in shipment.files]
    path = posixpath.normpath(posixpath.join(container.get("workingDir", ""), script))
    if not posixpath.isabs(path):  # an image of the user's own may start in any folder
        author, _ = plan.trace(plan.container_path(job, container, "image"))
        has_stock_image = author.file.startswith(bundled.PLACE)
        meant = min((each for each in shipped if each.endswith(f"/{path}")), key=len, default="")
        return f"write {meant}" if has_stock_image and meant else ""
    mounts = [mount["mountPath"].rstrip("/") for mount in container.get("volumeMounts", ())]
    nearest_mount = max((each for each in mounts if path.startswith(f"{each}/")), key=len, default="")
    if nearest_mount != FOLDER or path in shipped:
        return ""
    return did_you_mean(path, shipped) or f"add it to {FILES}"
