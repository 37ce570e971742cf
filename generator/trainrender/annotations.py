"""The annotations by which a job or runtime speaks to trainrender."""

import json
from collections.abc import Iterator

from trainrender.documents import SOURCE, Document, Object
from trainrender.findings import CODES, WARNINGS, Finding, did_you_mean, shown

SKIP = "trainrender/skip"
NAME_HASH = "trainrender/name-hash"
TEMPLATE = "trainrender/template"
RUN = "trainrender/run"
IGNORE = "trainrender/ignore"

_SWITCHES = (SKIP, NAME_HASH, TEMPLATE)
_KNOWN = (*_SWITCHES, RUN, IGNORE, SOURCE)


def is_on(document: Document, switch: str) -> bool:
    return document.annotations.get(switch) == "true"


def ignored(document: Document) -> list[str]:
    return document.annotation(IGNORE).replace(",", " ").split()


def annotation_faults(document: Document) -> Iterator[Finding]:
    for key, value in document.annotations.items():
        if not key.startswith("trainrender/"):
            continue
        path = ("metadata", "annotations", key)
        if key not in _KNOWN:
            yield document.finding("unknown-field", path, "unknown annotation", did_you_mean(key, _KNOWN))
        elif key in _SWITCHES and isinstance(value, str) and value not in ("true", "false"):
            yield document.finding("invalid-value", path, f'must be "true" or "false", not {shown(value)}')
        elif key == RUN and not _is_hashed(document):
            yield document.finding("field-unused", path, "has no effect on a fixed name", f'add {NAME_HASH}: "true"')
        for code in ignored(document) if key == IGNORE else ():
            if code not in CODES:
                yield document.finding(
                    "invalid-value", path, f"there is no warning {shown(code)}", did_you_mean(code, WARNINGS)
                )


def rendered_name(job: Document, runtime_spec: Object | None = None) -> str:
    """Takes a tidy, upgraded job. Never change the hash: a new name is a new training run."""
    if not _is_hashed(job):
        return job.name

    import base64
    import hashlib

    spec = {key: value for key, value in job.data["spec"].items() if key != "suspend"}
    if "runtimePatches" in spec:  # Trainer's webhook stamps them with a time, which exports carry
        spec["runtimePatches"] = [{k: v for k, v in patch.items() if k != "time"} for patch in spec["runtimePatches"]]
    if "runPolicy" in spec:  # where the legacy kinds keep it
        policy = {key: value for key, value in spec.pop("runPolicy").items() if key != "suspend"}
        spec |= {"runPolicy": policy} if policy else {}
    content = json.dumps(
        [spec, runtime_spec, job.annotation(RUN)], sort_keys=True, separators=(",", ":"), ensure_ascii=False
    )
    suffix = base64.b32encode(hashlib.sha256(content.encode()).digest())[:5].decode().lower()
    return f"{job.name}-{suffix}" if job.data["metadata"].get("name") else job.name + suffix


def _is_hashed(job: Document) -> bool:
    return is_on(job, NAME_HASH) or bool(job.name and not job.data["metadata"].get("name"))
