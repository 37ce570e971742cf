"""Read a kustomization and its bases before kustomize does, and refuse what kustomize must not be allowed to do.

kustomize follows bases anywhere and fetches any URL. It keeps other files within their kustomization's folder, but
only after it has looked for them.
"""

import os
import re
from collections.abc import Iterator
from typing import Any

from trainrender.documents import LOCAL_CONFIG, Document, YesOrNo, dig
from trainrender.findings import Refusal, finding
from trainrender.findings.wording import shown
from trainrender.inputs.kinds import API_VERSIONS
from trainrender.inputs.trainjob.catalog import is_runtime
from trainrender.project.files import OUTSIDE, STAY_WITHIN, Files, unreadable
from trainrender.yamlio.loader import is_plain
from trainrender.yamlio.reader import read, read_values

NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")

# These are the fields of a kustomization or a built-in plugin, in lower case as Go matches them in any case.
_BASES = ("resources", "bases", "components")
_PLUGINS = ("transformers", "generators", "validators")
_FILES = ("path", "paths", "files", "env", "envs", "crds", "configurations", "patchesstrategicmerge", "targetfilepath")
_FILES_OR_PATCHES = ("paths", "patchesstrategicmerge")
_WITH_FILES = (
    "configmapgenerator",
    "secretgenerator",
    "patches",
    "patchesjson6902",
    "replacements",
    "openapi",
    "items",
)

_WITHOUT_FUNCTIONS = "leave trainrender out of this overlay: the plugin renders after kustomize, with trainrender.yaml"
_URL = r"(?i)\s*(?:[^=\n]*=)?[a-z][a-z0-9+.-]*:/"


class Audit:
    """An Audit checks all that the build of a folder would read. Making one raises Refusal."""

    def __init__(self, folder: str, files: Files) -> None:
        self.runtime_names: set[str] = set()  # as they were written
        self.generated_secrets: set[str] = set()  # by the names that their generators give them
        self.paths: dict[str, str] = {}  # each file and base, by the spellings that kustomize's errors may use
        self.fields: set[str] = set()  # at the top of the kustomizations
        self._files = files
        self._seen: set[str] = set()
        self._components: set[str] = set()
        self.folder = files.real_path(folder)
        self._folder(folder)
        self.is_component = self.folder in self._components

    def _folder(self, path: str) -> None:
        real = self._files.real_path(path)  # kustomize resolves a base's paths from its real place
        if real in self._seen:
            return
        self._seen.add(real)
        folder = os.path.relpath(real)
        candidates = (os.path.normpath(os.path.join(folder, name)) for name in NAMES)
        for file in (each for each in candidates if self._files.exists(each) or os.path.lexists(each)):
            for kustomization in _values(self._files.text(file), file):
                _refuse_urls(kustomization, file)
                for field, entry in _entries(kustomization):
                    self._entry(field, entry, folder, file)
                    if (field, entry) == ("kind", "Component"):
                        self._components.add(real)
                self._named_files(kustomization, folder, file)
                self.fields.update(kustomization if isinstance(kustomization, dict) else ())

    def _entry(self, field: str, entry: Any, folder: str, file: str) -> None:
        if field in ("helmcharts", "helmchartinflationgenerator"):
            raise _refusal("Helm is off in this plugin", "commit the chart's output instead", file)
        if field == "secretgenerator":
            self.generated_secrets.update(str(name) for key, name in _entries(entry) if key == "name")
        if field not in (*_BASES, *_PLUGINS):
            return
        if field in _PLUGINS and isinstance(entry, str) and "apiVersion" in entry and not re.match(_URL, entry):
            self._plugins(entry, folder, file)  # written inline
            if not _may_be_path(entry, folder):
                return
        if not isinstance(entry, str) or re.match(_URL, entry) or entry.startswith(("git@", "git::", "github.com")):
            raise _remote(field, entry, file)
        path = os.path.normpath(os.path.join(folder, entry))
        if not self._files.allows(path):
            raise Refusal(finding("outside-repository", f"{_named(field, entry)} {OUTSIDE}", STAY_WITHIN, file))
        if not self._files.exists(path):
            message = f"{_named(field, entry)} can't be read, as it is not in the repository"
            raise _refusal(message, "remote bases are off, so copy it in", file)
        self._record(entry, path)
        if os.path.isdir(path) and field in _PLUGINS:
            message = f"{field} lists the folder {shown(entry)}, which may hold functions, and those are off"
            raise _refusal(message, _WITHOUT_FUNCTIONS, file)
        if os.path.isdir(path):
            self._folder(path)
        elif field in _PLUGINS:
            self._plugins(self._files.text(path), folder, path)
        elif "kubeflow.org" in (text := self._files.text(path)):
            self._sources(read(text, path)[0])

    def _plugins(self, text: str, folder: str, file: str) -> None:
        for config in _values(text, file):
            if dig(config, "apiVersion") != "builtin" or "Helm" in str(dig(config, "kind")):
                message = f"the kustomization lists the function {shown(dig(config, 'kind'))}, and functions are off"
                raise _refusal(message, _WITHOUT_FUNCTIONS, file)
            _refuse_urls(config, file)
            if dig(config, "kind") == "SecretGenerator":
                self.generated_secrets.add(str(dig(config, "name") or dig(config, "metadata", "name")))
            self._named_files(config, folder, file)

    def _named_files(self, config: Any, folder: str, file: str) -> None:
        """Check the patches, the generators' sources and every other file that is neither a base nor a plugin."""
        for field, entry in _entries(config):
            if field in _WITH_FILES:
                self._named_files(entry, folder, file)
            elif field in _FILES:
                self._named_file(field, entry, folder, file)

    def _named_file(self, field: str, entry: object, folder: str, file: str) -> None:
        if not isinstance(entry, str) or isinstance(entry, YesOrNo):  # Go would spell it in a way of its own
            raise _refusal(f"an entry of `{field}` is not text", "write a path, in quotes", file)
        if field in _FILES_OR_PATCHES and not _is_plain_path(entry) and not _may_be_path(entry, folder):
            return
        written = entry.split("=", 1)[-1] if field == "files" else entry  # which may be KEY=PATH
        path = os.path.normpath(os.path.join(folder, written))
        if not self._files.allows(path):
            message = f"kustomize failed to load {_named(field, entry)}, which {OUTSIDE}"
            raise Refusal(finding("outside-repository", message, STAY_WITHIN, file))
        if self._files.exists(path) and os.path.isfile(path):
            self._files.read_bytes(path)  # which refuses an LFS pointer
        try:
            os.stat(path)
        except (OSError, ValueError) as error:
            found = unreadable(file, error)
            raise Refusal(found._replace(message=f"{_named(field, entry)} {found.message}")) from None
        self._record(written, path)

    def _record(self, written: str, path: str) -> None:
        self.paths[written] = self.paths[os.path.abspath(path)] = path

    def _sources(self, documents: list[Document]) -> None:
        self.runtime_names |= {document.name for document in documents if is_runtime(document)}
        for document in documents:
            if document.kind in API_VERSIONS and document.annotations.get(LOCAL_CONFIG, "false") != "false":
                message = "kustomize would drop this before we see it"
                raise Refusal(
                    document.finding("kustomization", ("metadata", "annotations", LOCAL_CONFIG), message, "remove it")
                )


def _values(text: str, file: str) -> list[Any]:
    """Read a file's values, but only from YAML that Go is sure to read as we do."""
    values, findings = read_values(text, file)
    if findings:
        raise Refusal(*findings)
    if not is_plain(text):
        raise _refusal("merge keys, tags and inner byte order marks are not supported here", "write it out", file)
    return [value for value, _ in values]


def _entries(mapping: Any) -> Iterator[tuple[str, Any]]:
    """Yield each field, in lower case, with each of its values."""
    for key, value in mapping.items() if isinstance(mapping, dict) else ():
        yield from (
            (key.casefold(), entry) for entry in (value if isinstance(value, list) else [value]) if entry is not None
        )


def _may_be_path(text: str, folder: str) -> bool:
    """Tell whether inline YAML could also lead somewhere, as kustomize tries it as a path if it doesn't parse."""
    return os.path.lexists(os.path.join(folder, os.path.normpath(text).split("/")[0]))


def _is_plain_path(entry: str) -> bool:
    return bool(re.fullmatch(r"[\w./@+~ -]+", entry))


def _named(field: str, entry: object) -> str:
    """Name an entry for a message. One that is more than a path may be a misplaced literal, or hold a password."""
    if isinstance(entry, str) and _is_plain_path(entry.removeprefix("https://")):
        return shown(entry)
    return f"an entry of `{field}`"


def _refuse_urls(value: Any, file: str) -> None:
    for field, entry in _entries(value):
        if field in _FILES and isinstance(entry, str) and re.match(_URL, entry):
            raise _remote(field, entry, file)
        _refuse_urls(entry, file)


def _remote(field: str, entry: object, file: str) -> Refusal:
    message = f"{_named(field, entry)} is remote, and remote bases and files are off"
    return _refusal(message, "copy it into the repository", file)


def _refusal(message: str, fix: str = "", file: str = "") -> Refusal:
    return Refusal(finding("kustomization", message, fix, file))
