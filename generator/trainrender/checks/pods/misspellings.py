"""Tell a slip in a well-known resource name from another resource.

Likeness won't do, because real names such as nvidia.com/vgpu and amd.com/npu are one letter from a well-known one.
"""

from functools import lru_cache

from trainrender.kube.resources import WELL_KNOWN

# Administrators choose these names and others like them, so only the domain can be told to be wrong.
_CHOSEN = ("nvidia.com/hostdev", "nvidia.com/mlnxnics", "nvidia.com/gpu.shared")
_MIG = "nvidia.com/mig-"
_LONG_DOMAIN = 9  # from this length, a domain that is one letter off is no other vendor's


@lru_cache(maxsize=256)
def meant_resource(name: str) -> str | None:
    """Return the well-known resource that this name is a misspelling of, if it is one."""
    domain, _, device = name.partition("/")
    exact = (*_CHOSEN, f"nvidia.com/{device}") if f"nvidia.com/{device}".startswith(_MIG) else _CHOSEN
    if name in exact:
        return None
    for known in (*WELL_KNOWN, *exact):
        known_domain, _, known_device = known.partition("/")
        same_device = device == known_device if known in exact else _is_slip(_bare(device), _bare(known_device))
        if same_device and _is_same_vendor(domain, known_domain):
            return known
    return None


def _bare(device: str) -> str:
    return device.lower().replace("-", "").replace("_", "")


def _is_same_vendor(domain: str, known: str) -> bool:
    stem = known.rpartition(".")[0]
    differs_in_ending = stem in (domain, domain.rpartition(".")[0])  # as nvidia and nvidia.io do from nvidia.com
    if differs_in_ending or _is_slip(domain, known):
        return True
    return len(known) >= _LONG_DOMAIN and _has_one_stray_letter(domain, known)


def _has_one_stray_letter(word: str, known: str) -> bool:
    """Tell whether the word is the known one with a letter added or replaced."""
    return any(
        word[:at] == known[:at] and word[at + 1 :] in (known[at:], known[at + 1 :]) for at in range(len(known) + 1)
    )


def _is_slip(word: str, known: str) -> bool:
    """Tell whether the word is the known one, its plural, or it with a letter dropped, doubled or swapped."""
    slips = {known, f"{known}s"}
    for at, letter in enumerate(known):
        before, after = known[:at], known[at + 1 :]
        slips |= {before + after, before + letter * 2 + after, before + after[:1] + letter + after[1:]}
    return word in slips
