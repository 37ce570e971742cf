"""Work out the name of a job's JobSet. docs/reference/formats.md describes the hash."""

import json
import re

from trainrender.documents import Document, Object
from trainrender.features import what_they_ask
from trainrender.inputs.annotations import RUN, has_hashed_name

HASH = "[a-z2-7]{5}"  # as a pattern


def rendered_name(job: Document, runtime: Document | None = None) -> str:
    """Return the name for a normalized, upgraded job. Never change the hash: a new name is a new training run."""
    if not has_hashed_name(job):
        return job.name

    features = what_they_ask(job, runtime)
    parts = [spec_that_runs(job), runtime and runtime.data["spec"], job.annotation(RUN), *filter(None, [features])]
    suffix = five_characters(parts)
    return f"{job.name}-{suffix}" if job.data["metadata"].get("name") else job.name + suffix


def before_hash(name: str) -> str:
    """Return what a name has before its hash, with any dash between them. It is empty if the name can't have one."""
    found = re.fullmatch(f"(.*){HASH}", name)
    return found[1] if found else ""


def five_characters(value: object) -> str:
    """Hash a value into five characters that a name may have."""
    import base64
    import hashlib

    content = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return base64.b32encode(hashlib.sha256(content.encode()).digest())[:5].decode().lower()


def spec_that_runs(job: Document) -> Object:
    """Return the spec of a normalized job, less the fields that don't change what it runs."""
    spec = {key: value for key, value in job.data["spec"].items() if key != "suspend"}
    if "runtimePatches" in spec:  # Trainer's webhook stamps them with a time, which exports carry
        spec["runtimePatches"] = [{k: v for k, v in patch.items() if k != "time"} for patch in spec["runtimePatches"]]
    if "runPolicy" in spec:  # where the legacy kinds keep it
        policy = {key: value for key, value in spec.pop("runPolicy").items() if key != "suspend"}
        spec |= {"runPolicy": policy} if policy else {}
    return spec
