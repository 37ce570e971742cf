"""Read options from a RenderConfig, a ConfigMap or a program."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from trainrender.documents import Document, Object, dig
from trainrender.findings import CODES, WARNINGS, Fault, FieldPath, Refusal, did_you_mean, finding, shown
from trainrender.kube import names
from trainrender.kube.schema import ANYTHING, BOOLEAN, STRING, array, choice, record
from trainrender.kube.validate import validate
from trainrender.options import GANG_SCHEDULERS, INPUT_MODES, SSH_KEY_MODES, Options
from trainrender.project.files import Files
from trainrender.yamlio.plain import plain_data

API_VERSION = "trainrender/v1"
KIND = "RenderConfig"
FILE = "trainrender.yaml"  # which Argo CD's plugin picks up by itself

_KEYS = record(
    runtimes=array(STRING),
    namespace=STRING,
    templates=STRING,
    sshKeys=choice(SSH_KEY_MODES),
    inputs=choice(INPUT_MODES),
    clusterDomain=STRING,
    bundledRuntimes=BOOLEAN,
    gangScheduler=choice(GANG_SCHEDULERS),
    values={"type": "object", "additionalProperties": ANYTHING},
    ignore=array(STRING),
    allowFields=array(STRING),
    strict=BOOLEAN,
)
SCHEMA = record(apiVersion=STRING, kind=STRING, metadata=ANYTHING, spec=_KEYS)

Settings = dict[str, Any]  # some of the fields of Options


def is_config(document: Document) -> bool:
    """Tell whether the document is a RenderConfig."""
    return document.kind == KIND and document.api_version == API_VERSION


def from_file(path: str, files: Files) -> Settings:
    """Read the settings of a config file. Raises Refusal."""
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
    if isinstance(options.runtimes, list | tuple):
        keys["runtimes"] = [os.fspath(path) if isinstance(path, os.PathLike) else path for path in options.runtimes]
    if isinstance(options.templates, os.PathLike):
        keys["templates"] = os.fspath(options.templates)
    settings = _settings(Document({"spec": plain_data(keys)}, "Options", moves=[(("spec",), ())]), "")
    return {field: value for field, value in settings.items() if value != getattr(Options(), field)}


def combine(*layers: Mapping[str, Any]) -> Options:
    """Make options from layers of settings. A later layer wins, and `values` are merged key by key."""
    settings = {field: value for layer in layers for field, value in layer.items()}
    settings["values"] = {key: value for layer in layers for key, value in layer.get("values", {}).items()}
    return Options(**settings)


def faults(settings: Mapping[str, Any]) -> Iterator[Fault]:
    """Find the faults that the schema can't see."""
    if settings.get("namespace") and (problem := names.dns_label(settings["namespace"])):
        yield Fault("invalid-config", ("namespace",), problem)
    if "cluster_domain" in settings and (problem := names.dns_subdomain(settings["cluster_domain"])):
        yield Fault("invalid-config", ("clusterDomain",), problem)
    for code in settings.get("ignore", ()):
        if code not in CODES:
            yield Fault(
                "invalid-config", ("ignore",), f"there is no warning {shown(code)}", did_you_mean(code, WARNINGS)
            )


def _from_text(key: str, text: str) -> object:
    expected = dig(_KEYS, "properties", key, "type")
    entries = [entry.strip() for entry in text.split(",") if entry.strip()]
    if expected == "boolean":
        return {"true": True, "false": False}.get(text.lower(), text)
    if expected == "object" and all("=" in entry for entry in entries):
        return dict(entry.split("=", 1) for entry in entries)
    return entries if expected == "array" else text or None


def _settings(config: Document, folder: str) -> Settings:
    normalized, findings = validate(config, SCHEMA)
    keys: Object = normalized.data.get("spec", {})
    settings = {re.sub("[A-Z]", lambda m: f"_{m[0].lower()}", key): value for key, value in keys.items()}
    findings += (config.locate(fault._replace(path=("spec", *fault.path))) for fault in faults(settings))
    if findings:
        raise Refusal(*findings)
    if "runtimes" in settings:
        settings["runtimes"] = [os.path.join(folder or ".", path).removeprefix("./") for path in settings["runtimes"]]
    if settings.get("templates"):
        settings["templates"] = os.path.join(folder, settings["templates"])
    return settings
