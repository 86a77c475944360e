"""A checkpoint (c2sp.org/tlog-checkpoint): the signed root of the log of every event's hash, in stored order.

Kept where the key's holder cannot reach it, it proves later that the store has only grown.
"""

from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import dataclass

from tachograph.evidence.notes import text_of_note
from tachograph.model.errors import TachographError


@dataclass(frozen=True)
class Checkpoint:
    origin: str
    size: int
    root: bytes

    @classmethod
    def parse(cls, note: str) -> "Checkpoint":
        """It does not check the signature."""
        with suppress(ValueError):
            origin, size, root, *_ = text_of_note(note).split("\n")
            found = cls(origin, int(size), b64decode(root, validate=True))
            if origin and 0 <= found.size < 2**63 and len(found.root) == 32:
                return found
        raise TachographError("that is not a checkpoint: lines of origin, size and root, a blank line and a signature")

    def __str__(self) -> str:
        return f"{self.origin}\n{self.size}\n{b64encode(self.root).decode()}\n"
