"""Keep an output file from having a name that some tool takes for its own config."""

import os
import re
from urllib.parse import unquote

# kustomize, Flux and Argo CD read a kustomization.yaml in place of its folder, and we take a trainrender.yaml for a
# project. Flux leaves each cloudbuild.yaml out of a source, and Argo CD sees a Helm chart in any *Chart.yaml.
_SPECIAL = r"^(?=(kustomization|trainrender|cloudbuild)\.yaml$).|C(?=hart\.yaml$)"


def escaped(path: str) -> str:
    """Percent-encode the first letter of a special file name, and return any other path as it is."""
    name = os.path.basename(path)
    return path.removesuffix(name) + re.sub(_SPECIAL, lambda letter: f"%{ord(letter[0]):02X}", name)


def unescaped(path: str) -> str:
    """Return the path that this one was escaped from, which is where release 0.2.0 put the file."""
    name = os.path.basename(path)
    plain = path.removesuffix(name) + unquote(name)
    return plain if escaped(plain) == path else path
