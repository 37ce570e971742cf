"""Run kustomize on a repository that nobody has vouched for.

kustomize keeps files within their kustomization's folder. But it follows bases anywhere and fetches any URL, so every
kustomization is read here first.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from typing import Any

from trainrender.documents import LOCAL_CONFIG, Document, dig
from trainrender.findings import Refusal, finding, shown
from trainrender.inputs.kinds import API_VERSIONS
from trainrender.inputs.trainjob.catalog import PREVIOUS_NAMES, is_runtime
from trainrender.project.files import Files
from trainrender.yamlio.annotate import annotated
from trainrender.yamlio.loader import is_plain
from trainrender.yamlio.reader import decode, read, read_values

NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")

_OUTPUT = "<kustomize build>"
_SECONDS = 50  # Argo CD gives up after 60
_BASES = ("resources", "bases", "components")
_PLUGINS = ("transformers", "generators", "validators")
_FILES = ("path", "paths", "files", "env", "envs", "crds", "configurations", "patchesstrategicmerge", "targetfilepath")
_WITHOUT_FUNCTIONS = "leave trainrender out of this overlay: the plugin renders after kustomize, with trainrender.yaml"
_URL = r"(?i)\s*(?:[^=\n]*=)?[a-z][a-z0-9+.-]*:/"


def is_in(folder: str) -> bool:
    """Tell whether the folder has a kustomization."""
    return any(os.path.lexists(os.path.join(folder, name)) for name in NAMES)


def build(files: Files) -> list[Document]:
    """Return the objects of the working folder's kustomization. Raises Refusal."""
    audit = _Audit(files)
    audit.folder(".")
    documents, findings = read(decode(_run(), _OUTPUT), _OUTPUT)
    if findings:
        raise Refusal(*findings)
    return _with_former_names(documents, audit.runtime_names)


def _run() -> bytes:
    if not (program := shutil.which("kustomize")):
        raise _refusal("this app has a kustomization, but kustomize is not installed", "use the plugin's image")
    # Plugins, exec and Helm are off by default. The environment has no seed, and no PATH on which to find git.
    command = [program, "build", "--load-restrictor", "LoadRestrictionsRootOnly", "."]
    try:
        done = subprocess.run(
            command, env={"GIT_ALLOW_PROTOCOL": "none"}, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _refusal(f"kustomize did not finish: {getattr(error, 'strerror', None) or 'it took too long'}") from None
    if done.returncode:
        # After these words kustomize prints a whole object, which may be a Secret.
        reason = re.split(r"map\[string\]|\bin object\b", done.stderr.decode(errors="replace").strip())[0]
        raise _refusal(f"kustomize failed: {' '.join(reason.split())[:1000]}")
    return done.stdout


def _with_former_names(documents: list[Document], written: set[str]) -> list[Document]:
    """Annotate each renamed runtime with the name that it was written under.

    A prefix renames a runtime but not the references to it, and a plain build doesn't say what it was called.
    """
    built = {document.name for document in documents if is_runtime(document)}
    if built <= written and len(built) == len(written):
        return documents
    fitting = {name: {old for old in written if old in name} for name in built}
    certain = {old for names in fitting.values() if len(names) == 1 for old in names}
    former = {name: sorted(names if len(names) == 1 else names - certain) for name, names in fitting.items()}
    for name in sorted(built):
        if fitting[name] and (len(former[name]) != 1 or (name in written and former[name] != [name])):
            message = f"the runtime {name} may have been {' or '.join(sorted(fitting[name]))} before it was renamed"
            raise _refusal(message, "pass the runtimes with the config key `runtimes` instead")
    renamed = {name: names[0] for name, names in former.items() if names}
    return [
        annotated(document, PREVIOUS_NAMES, renamed[document.name])
        if is_runtime(document) and document.name in renamed
        else document
        for document in documents
    ]


class _Audit:
    """An _Audit reads a kustomization and its bases, and refuses what kustomize must not be allowed to do."""

    def __init__(self, files: Files) -> None:
        self.runtime_names: set[str] = set()
        self._files = files
        self._seen: set[str] = set()

    def folder(self, folder: str) -> None:
        folder = os.path.relpath(os.path.realpath(folder))  # kustomize resolves a base's paths from its real place
        if folder in self._seen:
            return
        self._seen.add(folder)
        for file in filter(os.path.lexists, (os.path.normpath(os.path.join(folder, name)) for name in NAMES)):
            for kustomization in _values(self._files.text(file), file):
                for field, entry in _entries(kustomization):
                    self._entry(field, entry, folder, file)
                _refuse_urls(kustomization, file)

    def _entry(self, field: str, entry: Any, folder: str, file: str) -> None:
        if field in ("helmcharts", "helmchartinflationgenerator"):
            raise _refusal("Helm is off in this plugin", "commit the chart's output instead", file)
        if field not in (*_BASES, *_PLUGINS):
            return
        if field in _PLUGINS and isinstance(entry, str) and "apiVersion" in entry and not re.match(_URL, entry):
            _check_plugins(entry, file)  # written inline
            if not os.path.lexists(os.path.join(folder, entry)):
                return
        if not isinstance(entry, str) or re.match(_URL, entry) or entry.startswith(("git@", "git::", "github.com")):
            raise _remote(entry, file)
        path = os.path.normpath(os.path.join(folder, entry))
        self._files.confine(path)
        if not os.path.exists(path):
            raise _refusal(f"{shown(entry)} is not in the repository", "remote bases are off, so copy it in", file)
        if os.path.isdir(path) and field in _PLUGINS:
            message = f"{field} lists the folder {shown(entry)}, which may hold functions, and those are off"
            raise _refusal(message, _WITHOUT_FUNCTIONS, file)
        if os.path.isdir(path):
            self.folder(path)
        elif field in _PLUGINS:
            _check_plugins(self._files.text(path), path)
        elif "kubeflow.org" in (text := self._files.text(path)):
            self._sources(read(text, path)[0])

    def _sources(self, documents: list[Document]) -> None:
        self.runtime_names |= {document.name for document in documents if is_runtime(document)}
        for document in documents:
            if document.kind in API_VERSIONS and document.annotations.get(LOCAL_CONFIG, "false") != "false":
                message = "kustomize would drop this before we see it"
                raise Refusal(
                    document.finding("kustomization", ("metadata", "annotations", LOCAL_CONFIG), message, "remove it")
                )


def _check_plugins(text: str, file: str) -> None:
    for config in _values(text, file):
        if dig(config, "apiVersion") != "builtin" or "Helm" in str(dig(config, "kind")):
            message = f"the kustomization lists the function {shown(dig(config, 'kind'))}, and functions are off"
            raise _refusal(message, _WITHOUT_FUNCTIONS, file)
        _refuse_urls(config, file)


def _values(text: str, file: str) -> list[Any]:
    """Read a file's values, but only from YAML that Go is sure to read as we do."""
    values, findings = read_values(text, file)
    if findings:
        raise Refusal(*findings)
    if not is_plain(text):
        raise _refusal("merge keys, tags and inner byte order marks are not supported here", "write it out", file)
    return [value for value, _ in values]


def _entries(mapping: Any) -> Iterator[tuple[str, Any]]:
    """Yield each field with each of its values, in lower case since Go matches field names in any case."""
    for key, value in mapping.items() if isinstance(mapping, dict) else ():
        yield from (
            (key.casefold(), entry) for entry in (value if isinstance(value, list) else [value]) if entry is not None
        )


def _refuse_urls(value: Any, file: str) -> None:
    for field, entry in _entries(value):
        if field in _FILES and isinstance(entry, str) and re.match(_URL, entry):
            raise _remote(entry, file)
        _refuse_urls(entry, file)


def _remote(entry: object, file: str) -> Refusal:
    return _refusal(
        f"{shown(entry)} is remote, and remote bases and files are off", "copy it into the repository", file
    )


def _refusal(message: str, fix: str = "", file: str = "") -> Refusal:
    return Refusal(finding("kustomization", message, fix, file))
