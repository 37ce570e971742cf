"""The `generate` command of an Argo CD plugin. Whoever writes the app controls its files and parameters."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from trainrender.documents import LOCAL_CONFIG, Document
from trainrender.findings import Refusal, finding
from trainrender.hosts import config, kustomization
from trainrender.hosts.files import Files
from trainrender.hosts.invocation import Invocation
from trainrender.hosts.seed import load_seed
from trainrender.objects.keys import Keys
from trainrender.pipeline import Rendering
from trainrender.yamlio.plain import plain_data

_PARAMETERS = "ARGOCD_APP_PARAMETERS"


def generate(flags: Mapping[str, Any]) -> Rendering:
    """Renders the working folder. Raises Refusal."""
    files, namespace = Files(root=_repository()), os.environ.get("ARGOCD_APP_NAMESPACE", "")
    documents = (
        kustomization.build(files) if kustomization.is_in(".") else files.documents(["."], leave_out=config.FILE)
    )
    invocation = Invocation(documents, files)
    own_config = config.FILE if os.path.lexists(config.FILE) else None
    invocation.configure(own_config, _parameters(), {"namespace": namespace} if namespace else {}, flags)

    mode = invocation.options.ssh_keys
    seed = load_seed() if mode in ("auto", "derived") else None
    # A random key would differ at every sync.
    keys = Keys(
        "derived" if mode == "auto" else mode,
        seed,
        os.environ.get("ARGOCD_APP_PROJECT_NAME", ""),
        only_namespace=namespace,
    )
    rendering = invocation.render(keys)
    # Argo CD would apply what is meant for local tools.
    return rendering._replace(
        documents=[item for item in rendering.documents if item.annotation(LOCAL_CONFIG) != "true"]
    )


def _repository() -> str:
    """The nearest folder from which the app's path leads to the working folder, so that no link can widen it."""
    here, path = Path.cwd(), os.environ.get("ARGOCD_APP_SOURCE_PATH", "").strip("/")
    return str(next((folder for folder in (here, *here.parents) if os.path.realpath(folder / path) == str(here)), here))


def _parameters() -> config.Settings:
    try:
        entries = json.loads(os.environ.get(_PARAMETERS) or "null") or []
        keys = {entry["name"]: entry.get("array") or entry.get("map") or entry.get("string") for entry in entries}
    except (ValueError, TypeError, KeyError, RecursionError):
        raise Refusal(
            finding("invalid-config", "must be a JSON list of parameters, each with a name", file=_PARAMETERS)
        ) from None
    return config.from_strings(Document(plain_data(keys), _PARAMETERS), (), "")
