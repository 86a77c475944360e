"""The seal.

Each session is a hash chain that anyone can recompute. A link covers an event's header and a salted commitment to its
content, so that content can be erased and the chain still holds. The key vouches for each chain's head and for the
roster, which says how many sessions there are.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256
from typing import Self

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from tachograph.evidence.keys import Key, Keyring
from tachograph.model.event import Event, Origin, stable_id
from tachograph.model.payloads import AnyPayload, Dismissal, Erased, Erasure, Hold, Payload, Unknown
from tachograph.model.values import Json, utf8

GENESIS = "0" * 64

_encode = msgspec.json.Encoder().encode


class Content(Struct, frozen=True):
    """The part of an event that a commitment covers."""

    payload: AnyPayload
    actor: str | None = None
    call_id: str | None = None
    parent: str | None = None
    origin: Origin = Origin("unknown")
    """It comes last, so that a writer can cut it off to compare the rest."""


_ERASURE = Origin("erased")
_decode_content = msgspec.json.Decoder(Content).decode


class Sealed(Struct, array_like=True, gc=False):
    """An event as it is stored."""

    session: str
    sequence: int
    id: str
    key: str | None
    """Shared by all revisions of one source record. It is the id of the first."""
    supersedes: str | None
    kind: str
    time: float | None
    recorded: float
    commitment: str
    # The fields above are the header, which a link covers.
    hash: str
    mark: str
    """A short keyed tag on `hash`. It vouches for nothing, but shows where a recomputed chain left the true one."""
    salt: str
    content: str
    """`Content` as JSON. Erasing it empties the salt too, so that nobody can test a guess at it."""

    @property
    def is_original(self) -> bool:
        return commit_to(self.salt, self.content) == self.commitment

    def link(self, previous: str) -> str:
        """What `hash` must be, given the hash of the event before."""
        header = (pseudonym(self.session), *astuple(self)[1:9])
        return sha256(previous.encode() + _encode(header)).hexdigest()

    def event(self, fields: Json = None) -> Event[Payload]:
        """A writer has the content's `fields` at hand, which spares parsing it."""
        try:
            if fields:
                content = msgspec.convert(fields, Content)
            else:
                content = _decode_content(self.content) if self.content else Content(Erased(self.kind), origin=_ERASURE)
        except (msgspec.DecodeError, RecursionError):
            # An altered record must still be readable, for that is when people most want to read it.
            content = Content(Unknown(self.content))
        return Event(
            self.id,
            self.session,
            self.sequence,
            content.payload,
            content.origin,
            self.recorded,
            self.time,
            content.actor,
            content.call_id,
            content.parent,
            self.supersedes,
        )


@lru_cache(maxsize=1024)
def pseudonym(session: str) -> str:
    """What links and signatures cover in place of a session's id, so that the id can be erased."""
    return session if re.fullmatch(r"anon-[0-9a-f]{20}", session) else f"anon-{stable_id(session)}"


def commit_to(salt: str, content: str) -> str:
    hasher = sha256(salt.encode())
    hasher.update(utf8(content))
    return hasher.hexdigest()


ERASED = commit_to("", "")


def mark(key: Key, hash: str) -> str:
    return key.mac("mark", hash.encode())[:12]


class Remark(Struct, frozen=True):
    """A hold, erasure or dismissal on a session that another machine sealed. Only that one may extend the chain."""

    length: int
    """How long the chain was."""
    time: float
    payload: Hold | Erasure | Dismissal


class Vouched(Struct, array_like=True, kw_only=True):
    """A statement under the key."""

    doubted: int = 0
    """How much was already there when a writer found this statement broken, and went on recording regardless."""
    key_id: str = ""
    mac: str = ""

    def vouch(self, key: Key) -> Self:
        self.key_id = key.id
        self.mac = self._mac(key)
        return self

    def holds(self, keys: Keyring) -> bool:
        key = keys.find(self.key_id)
        return key is not None and self.mac == self._mac(key)

    def _mac(self, key: Key) -> str:
        return key.mac(type(self).__name__, _encode(astuple(self)[:-1]))


class Head(Vouched):
    """Where a session's chain ends."""

    session: str
    name: str
    number: int
    """Its place in the roster, from one."""
    previous: str
    """The session before it in the roster, so that a removed one can be named."""
    length: int = 0
    hash: str = GENESIS
    attestation: str = ""
    """For a session that another machine recorded, that machine's signed word on it."""
    margin: str = ""
    """For such a session, this store's `remarks` as JSON."""

    @property
    def remarks(self) -> Sequence[Remark]:
        try:
            return msgspec.json.decode(self.margin, type=list[Remark]) if self.margin else ()
        except (msgspec.DecodeError, RecursionError):  # The head's seal is broken too, and that is reported.
            return ()

    @remarks.setter
    def remarks(self, remarks: Sequence[Remark]) -> None:
        self.margin = _encode(remarks).decode()

    @property
    def version(self) -> str:
        """Changes whenever the session does."""
        return stable_id(self.hash, self.margin) if self.margin else self.hash


class Roster(Vouched):
    """Where the list of sessions ends."""

    count: int = 0
    last: str = ""
