"""Read and validate the `trainrender/` annotations of a job or runtime."""

from collections.abc import Iterator

from trainrender.documents import SOURCE, Document
from trainrender.features import FEATURES
from trainrender.findings import Finding
from trainrender.findings.codes import WARNINGS, is_code
from trainrender.findings.wording import did_you_mean, shown

SKIP = "trainrender/skip"
NAME_HASH = "trainrender/name-hash"
TEMPLATE = "trainrender/template"
RUN = "trainrender/run"
IGNORE = "trainrender/ignore"
RETIRED = "trainrender/retired"

SWITCHES = (SKIP, NAME_HASH, TEMPLATE)
_KNOWN = (*SWITCHES, RUN, IGNORE, RETIRED, SOURCE, *(row.key for row in FEATURES))
_FOR_JOBS_ONLY = (RETIRED, *(row.key for row in FEATURES if row.is_for_jobs_only))


def is_on(document: Document, switch: str) -> bool:
    """Tell whether this annotation is set to "true"."""
    return document.annotations.get(switch) == "true"


def ignored_codes(document: Document) -> list[str]:
    """Return the codes of the warnings that the document asks to ignore."""
    return document.annotation(IGNORE).replace(",", " ").split()


def validate_annotations(document: Document) -> Iterator[Finding]:
    """Find the annotations of ours that are misspelt, have a wrong value or have no effect."""
    for key, value in document.annotations.items():
        if not key.startswith("trainrender/"):
            continue
        path = ("metadata", "annotations", key)
        if key not in _KNOWN:
            yield document.finding("unknown-field", path, "unknown annotation", did_you_mean(key, _KNOWN))
        elif key in SWITCHES and isinstance(value, str) and value not in ("true", "false"):
            yield document.finding("invalid-value", path, f'must be "true" or "false", not {shown(value)}')
        elif key in _FOR_JOBS_ONLY and document.kind.endswith("Runtime"):
            yield document.finding("invalid-value", path, "is for jobs only", "move it to the job")
        elif key == RUN and not has_hashed_name(document):
            yield document.finding("field-unused", path, "has no effect on a fixed name", f'add {NAME_HASH}: "true"')
        for code in ignored_codes(document) if key == IGNORE else ():
            if not is_code(code):
                yield document.finding(
                    "invalid-value", path, f"there is no warning {shown(code)}", did_you_mean(code, WARNINGS)
                )


def has_hashed_name(job: Document) -> bool:
    """Tell whether the job's name gets a hash, because it asks for one or has a generateName."""
    return is_on(job, NAME_HASH) or bool(job.name and not job.metadata.get("name"))
