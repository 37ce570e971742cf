"""Find the manifests of an output folder that trainrender did not write. They are deployed all the same."""

import os
from collections.abc import Collection, Iterable

from trainrender.documents import TOOL_GROUPS, Document
from trainrender.findings import Finding, Refusal
from trainrender.project.files import SUFFIXES, Files
from trainrender.yamlio.reader import read


def manifest_files(folder: str, but: Collection[str] = ()) -> list[str]:
    """List the files that a recursive apply of the folder would read, hidden ones too."""
    paths = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sorted(path for path in paths if path.lower().endswith(SUFFIXES) and path not in but)


def read_manifests(paths: Iterable[str], files: Files) -> tuple[list[Document], list[Finding]]:
    """Return the objects for the cluster that these files hold, and the errors of those that can't be read."""
    documents, errors = [], []
    for path in paths:
        try:
            found, faults = read(files.text(path), path, files.aliases)
        except Refusal as refusal:
            found, faults = [], list(refusal.findings)
        documents += [each for each in found if each.kind and each.api_version and each.group not in TOOL_GROUPS]
        errors += [each for each in faults if each.code != "not-kubernetes"]
    return documents, errors
