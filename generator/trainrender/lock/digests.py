"""Work out the digests of a job's source and of its outputs.

Never change what goes into them: locked jobs would count as changed, and train again.
"""

import hashlib
import json
from collections.abc import Iterable

from trainrender.documents import LOCK, SOURCE, Document, Object
from trainrender.features import what_they_ask
from trainrender.inputs.annotations import IGNORE, SWITCHES
from trainrender.inputs.name_hash import spec_that_runs
from trainrender.kube.schema import definitions

_JSON = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False)
_NAMING = ("name", "generateName", "namespace")


def digest(value: object, length: int = 32) -> str:
    """Return the start of the SHA-256 of a value's JSON."""
    return hashlib.sha256(_JSON.encode(value).encode()).hexdigest()[:length]


def source_digest(job: Document) -> str:
    """Digest a job in its canonical spelling, less all that applies in place or that an export adds.

    A misspelt field counts, so that the job is rendered afresh and the mistake is found.
    """
    known = definitions()["ObjectMeta"]["properties"]
    metadata = {key: value for key, value in job.metadata.items() if key in _NAMING or key not in known}
    shaping = {key: value for key, value in job.annotations.items() if _shapes_output(key, value)}
    shaping |= what_they_ask(job)
    fields = {key: value for key, value in job.data.items() if key not in ("apiVersion", "status")}
    return digest(fields | {"metadata": metadata | {"annotations": shaping}, "spec": spec_that_runs(job)})


def outputs_digest(objects: Iterable[Document]) -> str:
    """Digest a job's objects, in any order, less the lock's own annotation and the data of Secrets."""
    return digest(sorted(digest(_covered(made)) for made in objects))


def without_seal(made: Document) -> Object:
    """Return an object's data without the lock's own annotation."""
    annotations = {key: value for key, value in made.annotations.items() if key != LOCK}
    return made.data | {"metadata": made.metadata | {"annotations": annotations}}


def _shapes_output(key: str, value: str) -> bool:
    is_switched_off = key in SWITCHES and value == "false"
    return key.startswith("trainrender/") and key not in (IGNORE, SOURCE) and not is_switched_off


def _covered(made: Document) -> Object:
    hidden = ("data", "stringData") if made.kind == "Secret" else ()
    return {key: value for key, value in without_seal(made).items() if key not in hidden}
