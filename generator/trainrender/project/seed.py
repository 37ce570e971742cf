"""Load the seed of derived SSH keys.

It comes from the environment alone, as flags and configs end up in logs and git.
"""

import os

from trainrender.findings import Refusal, finding
from trainrender.keys import SEED_FILE_VARIABLE, SEED_VARIABLE

_SHORTEST = 32
_LONGEST = 2**20


def load_seed(given: bytes | str | None = None) -> bytes | None:
    """Return the given seed, or else that of the environment, or None. Raises Refusal."""
    seed = _from_environment() if given is None else os.fsencode(given)
    if seed is None:
        return None
    seed = seed[:-2] if seed.endswith(b"\r\n") else seed.removesuffix(b"\n")
    if not _SHORTEST <= len(seed) <= _LONGEST:
        message = (
            f"the SSH seed must have at least {_SHORTEST} bytes"
            if len(seed) < _SHORTEST
            else "the SSH seed is over 1 MiB"
        )
        raise Refusal(finding("ssh-seed", message, "make one with `openssl rand -hex 32`"))
    return seed


def _from_environment() -> bytes | None:
    seed, path = os.environ.get(SEED_VARIABLE), os.environ.get(SEED_FILE_VARIABLE)
    if seed and path:
        raise Refusal(finding("ssh-seed", f"both {SEED_VARIABLE} and {SEED_FILE_VARIABLE} are set", "unset one"))
    if not path:
        return os.fsencode(seed) if seed else None
    try:
        with open(path, "rb") as file:
            return file.read(_LONGEST + 3)
    except OSError as error:
        # The path is not shown, in case it is the seed itself, put in the wrong variable.
        raise Refusal(
            finding("ssh-seed", f"the file in {SEED_FILE_VARIABLE} can't be read: {error.strerror}")
        ) from None
