"""Read, add and spell Kubernetes quantities exactly, as whole numbers of billionths."""

import re
from functools import lru_cache
from typing import NamedTuple

ONE = 10**9
LARGEST = (2**63 - 1) * ONE
_DECIMAL = ("n", "u", "m", "", "k", "M", "G", "T", "P", "E")
_BINARY = ("", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei")
_PATTERN = re.compile(r"([+-]?)(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?(?:[eE]([+-]?[0-9]+)|([KMGTPE]i|[numkMGTPE]))?")


class Quantity(NamedTuple):
    """A Quantity is an amount such as 500m or 16Gi."""

    nanos: int
    style: str = "decimal"  # or binary, or exponent: Kubernetes keeps the kind of suffix

    @property
    def ceiling(self) -> int:
        """Round it up to a whole number."""
        return -(-self.nanos // ONE)

    def plus(self, other: "Quantity") -> "Quantity":
        """Add another quantity, and keep the style of the first that is not zero."""
        return Quantity(self.nanos + other.nanos, self.style if self.nanos else other.style)

    def times(self, count: int) -> "Quantity":
        """Multiply it by a count."""
        return Quantity(self.nanos * count, self.style)

    def __str__(self) -> str:
        """Spell it as the API server gives it back: 2Gi for 2048Mi, and 500m for 0.5."""
        if not self.nanos:
            return "0"
        if self.style == "binary" and self.nanos % ONE == 0 and abs(self.nanos) >= 1024 * ONE:
            number, power = _factor(self.nanos // ONE, 1024, len(_BINARY) - 1)
            return f"{number}{_BINARY[power]}"
        number, power = _factor(self.nanos, 1000, len(_DECIMAL) - 1)
        return f"{number}e{3 * power - 9}" if self.style == "exponent" and power != 3 else f"{number}{_DECIMAL[power]}"


class TooLarge(ValueError):
    """TooLarge is raised for a quantity beyond 2^63 - 1."""


@lru_cache(maxsize=1024, typed=True)
def parse(value: str | float) -> Quantity:
    """Read a quantity. Raises ValueError."""
    text = str(value)
    match = _PATTERN.fullmatch(text)
    if not match or len(text) > 200:
        raise ValueError(text)
    sign, whole, fraction, exponent, suffix = match.groups("")
    number, scale = int(whole + fraction), 9 - len(fraction)
    if suffix.endswith("i"):
        number, style = number * 1024 ** _BINARY.index(suffix), "binary"
    elif exponent:  # clamped, so that 1e999999999 costs no time
        scale, style = scale + max(-999, min(999, int(exponent))), "exponent" if isinstance(value, str) else "decimal"
    else:
        scale, style = scale + 3 * (_DECIMAL.index(suffix) - 3), "decimal"
    nanos = number * 10**scale if scale >= 0 else -(-number // 10**-scale)
    if nanos > LARGEST:
        raise TooLarge(text)
    return Quantity(-nanos if sign == "-" else nanos, style)


@lru_cache(maxsize=1024, typed=True)
def canonical(value: str | float) -> str:
    """Respell a quantity as the API server does. Raises ValueError."""
    return str(parse(value))


def _factor(number: int, base: int, most: int) -> tuple[int, int]:
    power = 0
    while number % base == 0 and power < most:
        number, power = number // base, power + 1
    return number, power
