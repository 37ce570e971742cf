"""Render an app as an Argo CD plugin.

Whoever writes the app controls its files and parameters, so neither is trusted.
"""

import json
import os
from contextlib import suppress
from pathlib import Path

from trainrender.documents import LOCAL_CONFIG, Document
from trainrender.findings import Finding, Refusal, finding
from trainrender.findings.log import FindingLog
from trainrender.integrations.invocation import Invocation, Request
from trainrender.keys import Destination, KeySettings
from trainrender.project import config
from trainrender.project.files import Files
from trainrender.yamlio.plain import plain_data

_PARAMETERS = "ARGOCD_APP_PARAMETERS"


def generate() -> tuple[list[Document], list[Finding]]:
    """Render the app in the working folder, and return its objects and the findings. Raises Refusal."""
    files, namespace = Files(FindingLog(), root=_repository()), os.environ.get("ARGOCD_APP_NAMESPACE", "")
    own_config = config.FILE if os.path.lexists(config.FILE) else None
    destination = {"namespace": namespace} if namespace else {}
    invocation = Invocation(Request(own_config, [_parameters(), destination], project="."), files)
    project = os.environ.get("ARGOCD_APP_PROJECT_NAME", "")
    rendering = invocation.render(KeySettings(Destination.ARGO_CD, project, namespace))
    # Argo CD would apply what is meant for local tools.
    return [item for item in rendering.documents if item.annotation(LOCAL_CONFIG) != "true"], invocation.findings


def _repository() -> str:
    """Find the repository's root: the nearest folder from which the app's path leads to the working folder.

    With `manifest-generate-paths` we are given only a part of the repository, so the start of the path may be missing.
    Taking the nearest means that no link can widen the root. It is never `/`, where `proc/self/cwd` would lead here.
    """
    here = Path.cwd()
    steps = Path(os.path.normpath(os.environ.get("ARGOCD_APP_SOURCE_PATH", "").strip("/"))).parts
    for start in range(len(steps)):
        for folder in (here, *here.parents[:-1]):
            with suppress(OSError):
                if here.samefile(folder.joinpath(*steps[start:])):
                    return str(folder)
    return str(here)


def _parameters() -> config.Settings:
    try:
        entries = json.loads(os.environ.get(_PARAMETERS) or "null") or []
        keys = {entry["name"]: entry.get("array") or entry.get("map") or entry.get("string") for entry in entries}
    except (ValueError, TypeError, KeyError, RecursionError):
        raise Refusal(
            finding("invalid-config", "must be a JSON list of parameters, each with a name", file=_PARAMETERS)
        ) from None
    # Argo CD sends a field that was left blank, and that must not override the app's config.
    keys = {key: None if isinstance(value, str) and not value.strip() else value for key, value in keys.items()}
    return config.from_strings(Document(plain_data(keys), _PARAMETERS), (), "")
