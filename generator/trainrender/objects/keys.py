"""SSH keys: ECDSA on P-521 in SEC1 PEM, as Trainer makes them."""

import binascii
from typing import NamedTuple

from trainrender.plan import Plan

SEED_VARIABLE = "TRAINRENDER_SSH_SEED"
SEED_FILE_VARIABLE = "TRAINRENDER_SSH_SEED_FILE"

_SET_A_SEED = f"set {SEED_VARIABLE} or {SEED_FILE_VARIABLE}, or make the Secret yourself with sshKeys: external"
_ORDER = 2**521 - 0x5AE79787C40D069948033FEB708F65A2FC44A36477663B851449048E16EC79BF7  # of the curve's group

# With one curve, both encodings are fixed frames around the numbers. Written here, they can't change with a library's
# version, and a run saves the import of cryptography's serializers, which is a tenth of a one-job run.
_SEC1_HEAD = bytes.fromhex("3081dc 020101 0442")  # RFC 5915: a sequence, version 1, and a key of 66 bytes
_SEC1_POINT = bytes.fromhex("a007 06052b81040023 a18189 03818600 04")  # secp521r1, and an uncompressed point
_OPENSSH_POINT = b"\0\0\0\x13ecdsa-sha2-nistp521\0\0\0\x08nistp521\0\0\0\x85\x04"  # RFC 5656
_PEM = "-----BEGIN EC PRIVATE KEY-----\n{}-----END EC PRIVATE KEY-----\n"


class KeyPair(NamedTuple):
    private_key: str
    public_key: str


class Keys:
    """Where a run's keys come from. Not a record, so that no repr shows the seed."""

    def __init__(
        self,
        mode: str,
        seed: bytes | None = None,
        scope: str = "",
        only_namespace: str | None = None,
        into_package: bool = False,
    ) -> None:
        self._only_namespace = only_namespace
        self._into_package = into_package
        self._mode = mode
        self._seed = seed
        self._scope = scope

    def pair(self, plan: Plan) -> KeyPair | None:
        """None if the job needs no Secret, or it is someone else's to make, or it can't be made."""
        if self._mode == "external" or not plan.hostfile:
            return None
        if self._only_namespace is not None and not plan.namespace == self._only_namespace != "":
            own = (
                f"its own namespace, {self._only_namespace}"
                if self._only_namespace
                else "a destination namespace, and has none"
            )
            fix = "move the job there, or make the Secret yourself with sshKeys: external"
            plan.report("foreign-namespace", ("metadata", "namespace"), f"an app gets SSH keys only for {own}", fix)
            return None
        if self._into_package and (self._seed or self._mode != "derived"):
            message = "its private SSH key is written into the package, where git will pick it up"
            plan.report("key-in-package", (), message, "delete that Secret, and use sshKeys: external")
        if self._mode != "random" and self._seed:
            return _pair(_derive(self._seed, self._scope, plan.namespace, plan.name))
        if self._mode == "derived":
            plan.report("ssh-seed", (), "there is no seed to derive its SSH key from", _SET_A_SEED)
            return None
        if self._mode == "auto" and not self._into_package:  # a package keeps its key
            message = "its SSH key is random, so a second apply will be refused: the Secret is immutable"
            plan.report("random-key", (), message, _SET_A_SEED)
        return _pair(None)


def _derive(seed: bytes, scope: str, namespace: str, name: str) -> int:
    """Never change this: running jobs hold these keys in immutable Secrets."""
    from cryptography.hazmat.primitives.hashes import SHA512
    from cryptography.hazmat.primitives.kdf.hkdf import HKDF

    info = "\0".join(("trainrender/ssh/v1", scope, namespace, name)).encode()
    return int.from_bytes(HKDF(SHA512(), 74, None, info).derive(seed), "big") % (_ORDER - 1) + 1


def _pair(secret: int | None) -> KeyPair:
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.derive_private_key(secret, ec.SECP521R1()) if secret else ec.generate_private_key(ec.SECP521R1())
    numbers = key.private_numbers()
    scalar, x, y = (
        n.to_bytes(66, "big") for n in (numbers.private_value, numbers.public_numbers.x, numbers.public_numbers.y)
    )
    private = _base64(_SEC1_HEAD + scalar + _SEC1_POINT + x + y)
    lines = "".join(f"{private[start : start + 64]}\n" for start in range(0, len(private), 64))
    return KeyPair(_PEM.format(lines), f"ecdsa-sha2-nistp521 {_base64(_OPENSSH_POINT + x + y)}\n")


def _base64(raw: bytes) -> str:
    return binascii.b2a_base64(raw, newline=False).decode()
