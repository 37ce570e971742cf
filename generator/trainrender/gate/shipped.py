"""Show an edit of a job's own files as a diff of their lines."""

from collections.abc import Iterator
from difflib import unified_diff
from itertools import islice

from trainrender.documents import Document, dig
from trainrender.features.files import FOLDER, VOLUME
from trainrender.gate.deployed import DeployedJob
from trainrender.reports.diff.comparison import Difference
from trainrender.reports.diff.secrets import Hidden, without_secrets

_MOST_LINES = 5000  # of a file whose lines are compared, which takes quadratic time at worst


def files_of(job: DeployedJob) -> tuple[Document | None, dict[str, object]]:
    """Return the ConfigMap of the job's files, and the content of each file by its path in the pod."""
    volumes = (volume for each in job.plan.jobs for volume in each.pod.get("volumes", ()) if volume["name"] == VOLUME)
    source = dig(next(volumes, None), "configMap") or {}
    if not (made := job.side.config_maps.get((job.jobset.namespace, source.get("name", "")))):
        return None, {}
    return made, {f"{FOLDER}/{item['path']}": _content(made, item["key"]) for item in source.get("items", ())}


def file_edits(config_map: Document, old: dict[str, object], new: dict[str, object]) -> Iterator[Difference]:
    """Yield a difference for each file that is added, edited or removed."""
    for path in sorted(old | new):
        if (before := old.get(path)) != (after := new.get(path)):
            yield Difference(config_map, path, before, after, lines=_lines(before, after))


def _content(config_map: Document, key: str) -> object:
    if (text := dig(config_map.data, "data", key)) is not None:
        return without_secrets(text)
    return Hidden(dig(config_map.data, "binaryData", key), "(binary)")


def _lines(before: object, after: object) -> list[str]:
    if not all(isinstance(each, str | None) for each in (before, after)):
        return []
    old, new = (str(each or "").splitlines() for each in (before, after))
    return list(islice(unified_diff(old, new, lineterm=""), 2, None)) if len(old + new) <= 2 * _MOST_LINES else []
