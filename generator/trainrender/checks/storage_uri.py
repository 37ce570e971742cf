"""Find a storage URI that its initializer can't read. The initializer then crashes, and the nodes never start."""

import re

from trainrender.documents import Object
from trainrender.findings.wording import shown
from trainrender.kube.env import resolve
from trainrender.kube.merge import index_of
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import INITIALIZERS, ReplicatedJob

_VARIABLE = "STORAGE_URI"
# A release after 2.3 may read more schemes, so its tag doesn't match.
_TRAINERS_IMAGE = (
    r"(?:.*/)?kubeflow/trainer/(?P<part>dataset|model)-initializer(?::latest|:v2\.(?P<minor>[0-3])\.[^@]*)?(?:@.*)?"
)
_CREDENTIALS = r"(?s)(?<=://)[^/:]*:[^?]*@|\?.*"  # a user with a password, and a query, which may sign the URL


def check(plan: Plan) -> None:
    """Look at the URI that each container gets, whether from the job, its runtime or a template."""
    for job in plan.jobs:
        for container in job.containers:
            if (index := index_of(container.get("env"), "name", _VARIABLE)) is not None:
                _check_container(plan, job, container, index)


def _check_container(plan: Plan, job: ReplicatedJob, container: Object, index: int) -> None:
    image = None if "command" in container else re.fullmatch(_TRAINERS_IMAGE, container.get("image", ""))
    if not (image or container["name"] in INITIALIZERS):
        return
    uri = resolve(container["env"], lambda name, source: None, {}).get(_VARIABLE, "")
    path = plan.container_path(job, container, "env", index)
    if uri.lower().startswith("cache://"):
        plan.add_jobset_finding(
            "not-supported", path, "cache:// needs a live TrainJob", "read the data from hf:// or s3://"
        )
    elif image and uri and (fix := _fix_for(uri, image)):
        place = shown(re.sub(_CREDENTIALS, "", uri))
        message = f"Trainer's {image['part']} initializer can't read {place}, so the nodes would never start"
        plan.add_jobset_finding("storage-uri", (*path, "value"), message, fix)


def _fix_for(uri: str, image: re.Match[str]) -> str:
    """Say how to write a URI that this image can read. Return nothing if it can read this one, or may."""
    scheme, _, place = uri.partition("://")
    schemes = ["hf"] if image["minor"] == "0" else ["hf", "s3"]
    if "$(" in scheme:
        return ""
    if scheme.lower() not in schemes:
        return f"use {' or '.join(f'{each}://' for each in schemes)}, or a runtime with an initializer of your own"
    if (scheme.lower(), image["part"]) == ("hf", "dataset") and "/" not in place and "$(" not in place:
        return "name its owner too, as in hf://tatsu-lab/alpaca"
    return ""
