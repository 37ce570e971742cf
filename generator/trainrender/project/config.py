"""Read options from a RenderConfig, a ConfigMap or a program."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from trainrender.documents import Document, Object, dig
from trainrender.findings import Fault, FieldPath, Refusal, finding
from trainrender.findings.codes import WARNINGS, is_code
from trainrender.findings.wording import did_you_mean, shown
from trainrender.gangs import SCHEDULERS
from trainrender.kube import names
from trainrender.kube.schema import ANYTHING, BOOLEAN, NATURAL, STRING, array, choice, record
from trainrender.kube.validate import validate
from trainrender.options import INPUT_MODES, JOBSET_VERSIONS, SSH_KEY_MODES, Options
from trainrender.project.files import Files
from trainrender.yamlio.plain import plain_data

API_VERSION = "trainrender/v1"
KIND = "RenderConfig"
FILE = "trainrender.yaml"  # a folder that has this is a project

_KEYS = record(
    runtimes=array(STRING),
    namespace=STRING,
    templates=array(STRING),
    sshKeys=choice(SSH_KEY_MODES),
    inputs=choice(INPUT_MODES),
    clusterDomain=STRING,
    bundledRuntimes=BOOLEAN,
    gangScheduler=choice(list(SCHEDULERS)),
    values={"type": "object", "additionalProperties": ANYTHING},
    ignore=array(STRING),
    allowFields=array(STRING),
    strict=BOOLEAN,
    paths=array(STRING),
    kustomize=STRING,
    outputDir=STRING,
    lock=BOOLEAN,
    extends=array(STRING),
    rules=array(STRING),
    allowSkip=BOOLEAN,
    accelerators={"type": "object", "additionalProperties": NATURAL},
    jobsetVersion=choice(JOBSET_VERSIONS),
    allowKinds=array(STRING),
)
_SCHEMA = record(apiVersion=STRING, kind=STRING, metadata=ANYTHING, spec=_KEYS)
_ONE_OR_MORE = {**array(STRING), "type": ["string", "array"]}
EDITOR_SCHEMA = record(
    **{
        **_SCHEMA["properties"],
        "spec": record(
            **{**_KEYS["properties"], "templates": _ONE_OR_MORE, "jobsetVersion": {"type": ["string", "number"]}}
        ),
    }
)

PATH_FIELDS = ("runtimes", "templates", "paths", "kustomize", "output_dir", "extends", "rules")

Settings = dict[str, Any]  # some of the fields of Options


def is_config(document: Document) -> bool:
    """Tell whether the document is a RenderConfig."""
    return document.kind == KIND and document.api_version == API_VERSION


def file_in(project: str) -> str:
    """Return the path of a project's config."""
    return os.path.join(project, FILE).removeprefix("./")


def from_file(path: str, files: Files) -> Settings:
    """Read the settings of one config file. Raises Refusal."""
    documents = files.strict_documents(path)
    if len(documents) != 1:
        raise Refusal(finding("invalid-config", f"a config file must hold one object, not {len(documents)}", file=path))
    return from_document(documents[0], os.path.dirname(path))


def from_document(document: Document, folder: str) -> Settings:
    """Read the settings of a RenderConfig or ConfigMap, with paths relative to the folder. Raises Refusal."""
    if document.kind == "ConfigMap":
        return from_strings(document, ("data",), folder)
    if not is_config(document):
        message = f"a config must be a {KIND} with apiVersion {API_VERSION}, or a ConfigMap"
        raise Refusal(document.finding("invalid-config", ("kind",), message))
    return _settings(document, folder)


def from_strings(document: Document, path: FieldPath, folder: str) -> Settings:
    """Read settings whose values may all be text, with commas between the entries of a list. Raises Refusal."""
    keys = dig(document.data, *path) or {}
    if isinstance(keys, dict):
        keys = {key: _from_text(key, value) if isinstance(value, str) else value for key, value in keys.items()}
    config = document.revised({"spec": keys}, [(("spec",), path)])
    config.kind, config.name = document.kind, document.name
    return _settings(config, folder)


def from_options(options: Options) -> Settings:
    """Read the settings that a program has changed, and hold them to the rules of a config. Raises Refusal."""
    if not isinstance(options, Options):
        raise Refusal(
            finding("invalid-config", f"the options must be a trainrender.Options, not a {type(options).__name__}")
        )
    keys = {re.sub("_(.)", lambda m: m[1].upper(), field): value for field, value in options._asdict().items()}
    keys = {key: _paths_as_text(value) for key, value in keys.items()}
    settings = _settings(Document({"spec": plain_data(keys)}, "Options", moves=[(("spec",), ())]), "")
    return {field: value for field, value in settings.items() if value != getattr(Options(), field)}


def combine(*layers: Mapping[str, Any]) -> Options:
    """Make options from layers of settings. A later layer wins, and maps are merged key by key.

    `paths` and `kustomize` both name the sources, so they are taken together from one layer.
    """
    settings = {field: value for layer in layers for field, value in layer.items()}
    naming_sources = [layer for layer in layers if layer.get("paths") or layer.get("kustomize")]
    for layer in naming_sources[-1:]:
        settings |= {"paths": layer.get("paths", ()), "kustomize": layer.get("kustomize")}
    for field in ("values", "accelerators"):
        settings[field] = {key: value for layer in layers for key, value in layer.get(field, {}).items()}
    return Options(**settings)


def minor_version(version: str | float) -> str:
    """Spell a version of JobSet as `0.10`, be it written as `v0.10.1` or as a number, which YAML reads as 0.1."""
    return "0.10" if version == 0.1 else re.sub(r"\Av?([0-9]+\.[0-9]+)(\.[0-9]+)?\Z", r"\1", str(version))


def faults(settings: Mapping[str, Any]) -> Iterator[Fault]:
    """Find the faults that the schema can't see."""
    if settings.get("namespace") and (problem := names.dns_label(settings["namespace"])):
        yield Fault("invalid-config", ("namespace",), problem)
    if "cluster_domain" in settings and (problem := names.dns_subdomain(settings["cluster_domain"])):
        yield Fault("invalid-config", ("clusterDomain",), problem)
    for code in settings.get("ignore", ()):
        if not is_code(code):
            yield Fault(
                "invalid-config", ("ignore",), f"there is no warning {shown(code)}", did_you_mean(code, WARNINGS)
            )


def _paths_as_text(value: object) -> object:
    if isinstance(value, list | tuple):
        return [os.fspath(each) if isinstance(each, os.PathLike) else each for each in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _from_text(key: str, text: str) -> object:
    if key == "templates":  # one folder, whose name may have a comma
        return text or None
    expected = dig(_KEYS, "properties", key, "type")
    entries = [entry.strip() for entry in text.split(",") if entry.strip()]
    if expected == "boolean":
        return {"true": True, "false": False}.get(text.lower(), text)
    if expected == "object" and all("=" in entry for entry in entries):
        return dict(entry.split("=", 1) for entry in entries)
    return entries if expected == "array" else text or None


def _settings(config: Document, folder: str) -> Settings:
    if isinstance(config.data.get("spec"), dict):
        _accept_other_spellings(config.data["spec"])
    normalized, findings = validate(config, _SCHEMA)
    keys: Object = normalized.data.get("spec", {})
    settings = {re.sub("[A-Z]", lambda m: f"_{m[0].lower()}", key): value for key, value in keys.items()}
    if dig(config.data, "spec", "allowKinds") == []:  # which allows none, unlike any other empty list
        settings["allow_kinds"] = ()
    findings += (config.locate(fault._replace(path=("spec", *fault.path))) for fault in faults(settings))
    if findings:
        raise Refusal(*findings)
    for field in filter(settings.get, PATH_FIELDS):
        written = settings[field]
        settings[field] = (
            _join(folder, written) if isinstance(written, str) else [each and _join(folder, each) for each in written]
        )
    return settings


def _join(folder: str, path: str) -> str:
    """Return a config's path as seen from the working folder, as short as it can be without following a link."""
    while path.startswith("../") and os.path.basename(folder) not in ("", ".", "..") and not os.path.islink(folder):
        folder, path = os.path.dirname(folder), path[3:]
    joined = os.path.join(folder, path).removeprefix("./").removesuffix("/.") or "."
    return "./-" if joined == "-" else joined  # a config can't name standard input


def _accept_other_spellings(keys: Object) -> None:
    """Respell the values that may be written in more than one way, as the schema wants them."""
    if isinstance(keys.get("templates"), str):
        keys["templates"] = [keys["templates"]]
    if isinstance(keys.get("jobsetVersion"), str | float):
        keys["jobsetVersion"] = minor_version(keys["jobsetVersion"])
    if isinstance(counts := keys.get("accelerators"), dict):  # a ConfigMap or a parameter has only text
        counts |= {name: int(count) for name, count in counts.items() if re.fullmatch("[0-9]{1,9}", str(count))}
