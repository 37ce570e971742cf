"""Make SSH keys as Trainer does: ECDSA on P-521, in SEC1 PEM."""

from cryptography.hazmat.primitives.asymmetric.ec import SECP521R1, derive_private_key, generate_private_key
from cryptography.hazmat.primitives.hashes import SHA512
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

_ORDER = 2**521 - 0x5AE79787C40D069948033FEB708F65A2FC44A36477663B851449048E16EC79BF7  # of the curve's group
_CURVE = SECP521R1()


def derive_secret(seed: bytes, scope: str, namespace: str, name: str) -> int:
    """Derive a job's private number from the seed.

    Never change this: running jobs hold these keys in immutable Secrets.
    """
    info = "\0".join(("trainrender/ssh/v1", scope, namespace, name)).encode()
    return int.from_bytes(HKDF(SHA512(), 74, None, info).derive(seed), "big") % (_ORDER - 1) + 1


def make_pair(secret: int | None) -> tuple[str, str]:
    """Return the text of the private and the public key for this private number, or for a random one."""
    key = derive_private_key(secret, _CURVE) if secret else generate_private_key(_CURVE)
    private = key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption())
    public = key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
    return private.decode(), f"{public.decode()}\n"
