"""The store's list of tokens. The key vouches for each, or whoever can write to the database could add one."""

from hmac import compare_digest
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from tachograph.evidence.keys import Key, Keyring
from tachograph.model.errors import TachographError

Right = Literal["send", "read"]


class Grant(Struct, frozen=True):
    name: str
    """Whose it is. OpenTelemetry sessions belong to the name, so they outlive a token."""
    right: Right
    created: float
    digest: str
    mac: str = ""

    def is_named(self, name: str) -> bool:
        return self.name.casefold() == name.casefold()

    def vouched(self, keys: Keyring) -> "Grant":
        """By the first key, which a server has even if it has not been given a rotated one."""
        return replace(self, mac=self._mac(keys.first))

    def holds(self, keys: Keyring) -> bool:
        return any(compare_digest(self.mac.encode(), self._mac(key).encode()) for key in keys)

    def _mac(self, key: Key) -> str:
        return key.mac("grant", msgspec.json.encode(astuple(self)[:-1]))


def decode(text: str) -> list[Grant]:
    try:
        return msgspec.json.decode(text or "[]", type=list[Grant])
    except msgspec.DecodeError:
        raise TachographError("the store's list of tokens was altered, and cannot be read") from None


def encode(grants: list[Grant]) -> str:
    return msgspec.json.encode(grants).decode() if grants else ""


def migrated(text: str, keys: Keyring) -> str:
    """Format 1 vouched for none. They are named, as a store can be made to look like format 1 again."""
    import logging  # A hook that opens a current store does not need it.

    try:
        found = decode(text)
    except TachographError:  # It lets nobody in, and must not keep the record from opening.
        return text
    if found:
        names = ", ".join(f"{grant.name!r} ({grant.right})" for grant in found)
        logging.getLogger("tachograph").warning("tachograph: the upgraded store keeps these tokens: %s", names)
    return encode([grant.vouched(keys) for grant in found])
