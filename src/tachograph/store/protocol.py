"""What a database must do to hold the record. It keeps what it is given; sealing and checking happen above it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Protocol

from tachograph.evidence.chain import Head, Roster, Sealed
from tachograph.evidence.keys import Keyring
from tachograph.model.errors import TachographError

if TYPE_CHECKING:
    from tachograph.evidence.verify import Problem
    from tachograph.store.index import Index


class Damaged(TachographError):
    """The part of the store that was asked for cannot be read. Others may be."""


class Store(Protocol):
    keys: Keyring

    @property
    def index(self) -> "Index":
        """What is derived from the record, for lists, search and totals."""

    def transaction(self) -> AbstractContextManager[object]:
        """Write as if alone, and commit at the end. An inner one joins the outer.

        A store with no lock commits session by session, and raises `Contended` if another writer got in between.
        """

    def snapshot(self) -> AbstractContextManager[object]:
        """Read one consistent state while others go on writing."""

    def sync(self) -> None:
        """Wait until what was written would survive a power cut. Inside a transaction, its commit waits."""

    def read_ahead(self, sessions: Iterable[str] = (), bookmarks: Iterable[str] = ()) -> None:
        """This transaction is about to ask for these. A store across a network fetches them in one go."""

    def roster(self) -> Roster | None: ...

    def check_roster(self, heads: Sequence[Head]) -> Iterable["Problem"]:
        """What shows that sessions were removed whole, given all that are there."""

    def head(self, session: str) -> Head | None: ...

    def heads(self, prefix: str = "") -> list[Head]:
        """In roster order, the sessions whose id or name starts with the prefix."""

    def headless(self) -> list[str]:
        """Sessions that have events and no head, which only tampering leaves."""

    def sealed(self, session: str, start: int = 0) -> Iterator[Sealed]:
        """A session's events in the order in which they were stored, from the one with this sequence."""

    def versions(self, session: str, keys: Collection[str]) -> list[Sealed]:
        """Every revision of these source records, oldest first."""

    def size(self) -> int:
        """How many events there are."""

    def news(self, mark: Any) -> tuple[list[str], Any]:
        """The sessions that grew since the call that gave this mark, which is None at first. It may miss a few."""

    def since(self, position: int, limit: int) -> list[tuple[int, Sealed]]:
        """The next events of all sessions in the order in which they were stored, each with its position."""

    def grown(self, position: int) -> dict[str, int]:
        """The sessions that have events after a position, each with the sequence of the first of those."""

    def hashes(self) -> Iterator[str]:
        """Every event's hash in that order, as far as it goes: the log that a checkpoint covers."""

    def last_position(self) -> int:
        """Zero for an empty store. Positions only grow. A store with no lock puts its new events in order now."""

    def enrol(self, head: Head, roster: Roster) -> None:
        """Add a session."""

    def append(self, events: Sequence[Sealed], head: Head) -> None: ...

    def rewrite(self, session: str, events: Sequence[Sealed]) -> None:
        """For erasure: replace these events' salt and content, and drop all that was derived from the session."""

    def tidy(self, session: str) -> None:
        """A quick `scrub` after a `rewrite` of a few events, for a writer that cannot wait. It follows the commit."""

    def rename(self, session: str, head: Head, following: Head | None, roster: Roster | None) -> None:
        """For erasure: move a session to this head's id, and store the statements that name it."""

    def scrub(self, sessions: Sequence[str], leaks: Callable[[str], object] | None = None) -> None:
        """After an erasure's commit: unindex the sessions, drop kept texts that leak, and leave no old byte behind."""

    def conclusion(self, session: str, name: str) -> str | None:
        """Something worked out from a session earlier. Conclusions are no evidence and may be dropped at any time."""

    def keep_conclusion(self, session: str, name: str, text: str) -> None: ...

    def bookmark(self, name: str) -> str | None:
        """How far a source or a sink has got. Set inside a transaction, it is committed with the events."""

    def set_bookmark(self, name: str, text: str) -> None: ...

    def drop_bookmarks(self, start: str, stop: str) -> None:
        """Those whose names sort from `start` up to `stop`."""

    def tokens(self) -> str:
        """Who may use a server on this store, as `store.tokens` encodes it. At first it is empty."""

    def set_tokens(self, text: str) -> None: ...

    def close(self) -> None: ...
