"""Find a storage URI that its initializer can't read. The initializer then crashes, and the nodes never start."""

import re

from trainrender.documents import Object
from trainrender.kube.env import resolve
from trainrender.kube.merge import index_of
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import INITIALIZERS, ReplicatedJob

_VARIABLE = "STORAGE_URI"
# A release after 2.3 may read more schemes, so its tag doesn't match.
_TRAINERS_IMAGE = (
    r"(?:.*/)?kubeflow/trainer/(?P<part>dataset|model)-initializer(?::latest|:v2\.(?P<minor>[0-3])\.[^@]*)?(?:@.*)?"
)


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
    elif image and uri and (problem := _problem(uri, image)):
        message = f"Trainer's {image['part']} initializer can't read {problem[0]}, so the nodes would never start"
        plan.add_jobset_finding("storage-uri", (*path, "value"), message, problem[1])


def _problem(uri: str, image: re.Match[str]) -> tuple[str, str] | None:
    """Return what this image surely can't read, and the fix. Past its scheme, a URI may hold a credential anywhere."""
    scheme, separator, place = uri.partition("://")
    schemes = ["hf"] if image["minor"] == "0" else ["hf", "s3"]
    if "$(" in scheme:
        return None
    if scheme.lower() not in schemes:
        what = f"{scheme}://" if separator and re.fullmatch(r"[\w+.-]{1,32}", scheme) else "a URI with no scheme"
        return what, f"use {' or '.join(f'{each}://' for each in schemes)}, or a runtime with your own initializer"
    if (scheme.lower(), image["part"]) == ("hf", "dataset") and "/" not in place and "$(" not in place:
        return "a dataset by its name alone", "name its owner too, as in hf://tatsu-lab/alpaca"
    return None
