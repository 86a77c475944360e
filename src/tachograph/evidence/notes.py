"""Ed25519 signatures in the C2SP signed-note form (c2sp.org/signed-note), which anyone can check without a secret."""

from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from tachograph.evidence.keys import Key
from tachograph.model.errors import TachographError

_ED25519 = b"\x01"


@dataclass(frozen=True)
class PublicKey:
    name: str
    raw: bytes

    @classmethod
    def parse(cls, text: str) -> "PublicKey":
        """From the form that `str` gives, the spec's "verifier key"."""
        with suppress(ValueError):
            name, _, encoded = text.strip().split("+", 2)
            key = cls(name, b64decode(encoded, validate=True)[1:])
            if len(key.raw) == 32 and str(key) == text.strip():
                return key
        raise TachographError("that is not a public key in the form that `tachograph key` prints")

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{b64encode(_ED25519 + self.raw).decode()}"

    @property
    def id(self) -> bytes:
        return sha256(f"{self.name}\n".encode() + _ED25519 + self.raw).digest()[:4]

    @property
    def fingerprint(self) -> str:
        """Long enough to identify a signer, which `id` is not."""
        return f"SHA256:{sha256(self.raw).hexdigest()[:40]}"

    def signed(self, note: str) -> bool:
        """Whether the note carries this key's signature. Others' signatures are ignored."""
        text = text_of_note(note)
        for line in note[len(text) + 1 :].split("\n"):
            name, _, encoded = line.removeprefix("— ").partition(" ")
            with suppress(ValueError, InvalidSignature):
                signature = b64decode(encoded, validate=True)
                if line.startswith("— ") and name == self.name and signature[:4] == self.id:
                    Ed25519PublicKey.from_public_bytes(self.raw).verify(signature[4:], text.encode())
                    return True
        return False


class Signer:
    """The signing key that a secret gives."""

    def __init__(self, key: Key) -> None:
        self._private = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(key.mac("signing", b"")))
        self.public = PublicKey(f"tachograph/{key.id}", self._private.public_key().public_bytes_raw())

    def sign(self, text: str) -> str:
        """`text` ends in a newline."""
        signature = b64encode(self.public.id + self._private.sign(text.encode())).decode()
        return f"{text}\n— {self.public.name} {signature}\n"


def text_of_note(note: str) -> str:
    """All before the last empty line."""
    return note.rpartition("\n\n")[0] + "\n"
