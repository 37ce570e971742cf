"""Spell the parts that the reasons share."""

from datetime import datetime

from trainrender.kube.accelerators import TPU_CHIPS
from trainrender.kube.resources import is_gpu, is_share

IN_SOURCE = "in the job's source"  # whoever knows the file puts its name here
SEE_LOGS = "see `trainrender logs`"

_LONGEST_QUOTE = 500
_UNITS = (("d", 86400), ("h", 3600), ("m", 60), ("s", 1))


def counted(count: int | str, noun: str, plural: str = "") -> str:
    """Spell a count with its noun, as in `1 pod` or `2 pods`."""
    return f"{count} {noun if str(count) == '1' else plural or f'{noun}s'}"


def amount(quantity: str, resource: str) -> str:
    """Spell an amount of a resource, as in `64 GPUs` or `2Ti of memory`."""
    if is_gpu(resource) and not is_share(resource):
        return counted(quantity, "GPU")
    noun = {"cpu": "CPU", "pods": "pod", TPU_CHIPS: "TPU chip"}.get(resource)
    return counted(quantity, noun) if noun else f"{quantity} of {resource}"


def duration(seconds: float, units: int = 2) -> str:
    """Spell a time in its largest units, as in `2h30m`."""
    parts, rest = [], max(int(seconds), 0)
    for unit, size in [each for each in _UNITS if each[1] <= rest][:units]:
        count, rest = divmod(rest, size)
        parts += [f"{count}{unit}"] if count else []
    return "".join(parts) or "0s"


def moment(time: str) -> float:
    """Turn one of the cluster's times into seconds since 1970."""
    return datetime.fromisoformat(f"{time[:19]}+00:00").timestamp()


def quoted(said: object) -> str:
    """Fit the cluster's own words into one line."""
    text = " ".join(str(said or "").split()).removesuffix(".")
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."
