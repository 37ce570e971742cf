"""Find image references that the kubelet can't parse. The grammar is that of the Go module distribution/reference."""

import re
from functools import lru_cache

from trainrender.findings import Fault
from trainrender.findings.wording import shown

_LABEL = r"[^\W_]+(?:-+[^\W_]+)*"
_REGISTRY = rf"(?:{_LABEL}(?:\.{_LABEL})*|\[[a-fA-F\d:]+\])(?::\d+)?"
_COMPONENT = r"[a-z\d]+(?:(?:__?|\.|-+)[a-z\d]+)*"
_TAG = r"\w[\w.-]{0,127}"
_DIGEST = r"[A-Za-z][\w+.-]*:[a-fA-F\d]{32,}"
_DIGEST_LENGTHS = {"sha256": 64, "sha384": 96, "sha512": 128}
_LONGEST_PATH = 255


@lru_cache(maxsize=1024)
def image_fault(image: str) -> Fault | None:
    """Return the fault of a reference that is malformed. One with a variable may be filled in later."""
    if not image or "$" in image or not (fix := _fix(image)):
        return None
    return Fault("malformed-image", (), f"no container runtime can parse {shown(image)}", fix)


def _fix(image: str) -> str:
    tagged, at_sign, digest = image.partition("@")
    name, tag = tagged.rsplit(":", 1) if ":" in tagged.rpartition("/")[2] else (tagged, None)
    if len(image.split()) > 1:
        return "remove the space"
    if "://" in image:
        return f"remove {shown(image[: image.index('://') + 3])}"
    if not _is_name(name):
        if _is_name(name.lower()):
            return "write the repository's name in lower case"
        return f"write it as registry/repository:tag, with a repository of up to {_LONGEST_PATH} of a-z, 0-9 and ._-/"
    if tag is not None and not _matches(_TAG, tag):
        return "write a tag of 1 to 128 letters, digits, '_', '.' or '-', which starts with neither of the last two"
    if at_sign and not _is_digest(digest):
        return "write the digest as sha256: and 64 hexadecimal digits in lower case"
    return ""


def _is_name(name: str) -> bool:
    first, *rest = name.split("/")
    path = rest if rest and _matches(_REGISTRY, first) else [first, *rest]
    return len("/".join(path)) <= _LONGEST_PATH and all(_matches(_COMPONENT, part) for part in path)


def _is_digest(digest: str) -> bool:
    algorithm, _, digits = digest.partition(":")
    is_whole = algorithm not in _DIGEST_LENGTHS or (len(digits), digits) == (_DIGEST_LENGTHS[algorithm], digits.lower())
    return is_whole and _matches(_DIGEST, digest)


def _matches(pattern: str, text: str) -> bool:
    return bool(re.fullmatch(pattern, text, re.ASCII))
