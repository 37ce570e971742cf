"""SSH keys: ECDSA on P-521 in SEC1 PEM, as Trainer makes them."""

from typing import NamedTuple

from trainrender.plan import Plan

SEED_VARIABLE = "TRAINRENDER_SSH_SEED"
SEED_FILE_VARIABLE = "TRAINRENDER_SSH_SEED_FILE"

_SET_A_SEED = f"set {SEED_VARIABLE} or {SEED_FILE_VARIABLE}, or make the Secret yourself with sshKeys: external"
_ORDER = 2**521 - 0x5AE79787C40D069948033FEB708F65A2FC44A36477663B851449048E16EC79BF7  # of the curve's group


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
        """None if the Secret is someone else's to make, or can't be made."""
        if self._mode == "external":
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
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

    key = ec.derive_private_key(secret, ec.SECP521R1()) if secret else ec.generate_private_key(ec.SECP521R1())
    private = key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption())
    public = key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
    return KeyPair(private.decode(), f"{public.decode()}\n")
