"""A signed word on where a session's chain ends. It vouches for the session on machines that lack the secret key."""

import json

import msgspec
from msgspec import Struct

from tachograph.evidence.notes import PublicKey, Signer, text_of_note
from tachograph.model.errors import TachographError


class Attestation(Struct, frozen=True):
    """As a note, it is one line of JSON. That line may have more fields, as a bundle's manifest does."""

    session: str
    """Its pseudonym."""
    length: int
    head: str
    public_key: str

    def signed_by(self, signer: Signer) -> str:
        return signer.sign(json.dumps(msgspec.to_builtins(self)) + "\n")

    @classmethod
    def open(cls, note: str) -> "Attestation | None":
        """None unless the key that it names has signed it. Whether to trust that key is the reader's to say."""
        try:
            found = msgspec.json.decode(text_of_note(note), type=Attestation)
            return found if found.signer.signed(note) else None
        except (msgspec.DecodeError, RecursionError, TachographError):
            return None

    @property
    def signer(self) -> PublicKey:
        return PublicKey.parse(self.public_key)
