"""The one event type. A `Draft` is what a source hands to the store; an `Event` is what comes back."""

from hashlib import sha256
from typing import Generic, TypeVar

from msgspec import Struct

from tachograph.model.payloads import Payload

P_co = TypeVar("P_co", bound=Payload, covariant=True)


class Process(Struct, frozen=True):
    """The program that recorded live."""

    host: str
    pid: int
    project: str


class Origin(Struct, frozen=True, omit_defaults=True):
    """Where an event came from."""

    route: str
    """A log format's name, or the way it was captured, such as `recorder`."""
    file: str | None = None
    position: int | None = None
    """The zero-based index of the source's record: in a chat list, of the message."""
    line: int | None = None
    unordered: bool | None = None
    """True for a source whose events arrive in any order, as spans do. Their times place them."""
    process: Process | None = None
    """Set on the first event that each process writes to a session."""
    trace: str | None = None
    """The trace of the span that it came from."""
    quoted: bool | None = None
    """True when the span only tells of it, as a model call's messages tell of a tool call."""
    abridged: bool | None = None
    """True for a source that tells less of a session than another can. A reader is shown the fuller one."""
    branch: str | None = None
    """On a user's message, the branch that was checked out, where the log says."""


class Draft(Struct, frozen=True):
    payload: Payload
    origin: Origin
    key: str | None = None
    """Its identity in the source. Sent again, it adds nothing; sent again with other content, it is a revision."""
    time: float | None = None
    actor: str | None = None
    call_id: str | None = None
    parent: str | None = None


class Event(Struct, Generic[P_co], frozen=True, gc=False):
    id: str
    session: str
    sequence: int
    """Its place in the session's sealed chain, from zero."""
    payload: P_co
    origin: Origin
    recorded: float
    """When it was stored, in seconds since the epoch."""
    time: float | None = None
    """When it happened according to the source, if the source says."""
    actor: str | None = None
    """The agent that acted or was addressed, where the source names it."""
    call_id: str | None = None
    """Shared by the start and the end of a call."""
    parent: str | None = None
    """The id of the event that it happened inside."""
    supersedes: str | None = None
    """The id of the earlier event that this one revises."""

    @property
    def kind(self) -> str:
        return self.payload.kind

    @property
    def position(self) -> int:
        """The index of its record in the source. A live recording is its own source."""
        return self.sequence if self.origin.position is None else self.origin.position


def stable_id(*parts: object) -> str:
    """An id that the same parts give again on any machine. An event's is that of its session and its key."""
    return sha256("\0".join(map(str, parts)).encode(errors="backslashreplace")).hexdigest()[:20]
