"""Checks a record against its seal, and names the session and the event wherever they differ."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal

from msgspec import Struct

from tachograph.evidence.chain import GENESIS, Head, Roster, Sealed, Vouched, commit_to, mark
from tachograph.evidence.keys import Keyring
from tachograph.model.values import counted


class Problem(Struct, frozen=True):
    reason: str
    session: str | None = None
    sequence: int | None = None
    event: str | None = None
    altered: bool = True
    """False when nothing is known to be wrong, but the key that could vouch for it is not here."""

    def __str__(self) -> str:
        event = "" if self.sequence is None else f", event {self.sequence}" + (f" ({self.event})" if self.event else "")
        return f"session {self.session}{event}: {self.reason}" if self.session else self.reason


class Verification(Struct, frozen=True):
    sessions: int
    events: int
    problems: tuple[Problem, ...]

    @property
    def intact(self) -> bool:
        return not self.problems

    @property
    def state(self) -> Literal["intact", "altered", "unverified"]:
        if self.intact:
            return "intact"
        return "altered" if any(problem.altered for problem in self.problems) else "unverified"

    def __str__(self) -> str:
        scope = f"{counted(self.events, 'event')} in {counted(self.sessions, 'session')}"
        if self.intact:
            return f"Intact: the seal holds for {scope}."
        return f"{self.state.upper()}: {counted(len(self.problems), 'problem')} with the seal on {scope}."


def check_session(session: str, head: Head | None, events: Iterable[Sealed], keys: Keyring) -> Iterator[Problem]:
    """`events` are in stored order."""
    vouched = head is not None and head.holds(keys)
    has_key = head is not None and keys.find(head.key_id) is not None
    seen: set[int] = set()
    last: Sealed | None = None
    highest = -1
    for event in events:
        follows = event.sequence == (last.sequence + 1 if last else 0)
        reason = None
        if event.sequence in seen or event.sequence < 0 or (vouched and head and event.sequence >= head.length):
            reason = "was inserted"
        elif event.sequence < highest:
            reason = "is out of order"
        elif commit_to(event.salt, event.content) != event.commitment:
            reason = "its content was changed"
        elif follows and event.link(last.hash if last else GENESIS) != event.hash:
            reason = "was changed or moved"
        elif has_key and all(mark(key, event.hash) != event.mark for key in keys):
            reason = "the chain was rewritten from here on"
            has_key = False  # Every later mark would say the same.
        if reason:
            yield Problem(reason, session, event.sequence, event.id)
        if reason != "was inserted":
            seen.add(event.sequence)
            last, highest = event, max(highest, event.sequence)

    if head is None:
        yield Problem("its seal is missing, so nothing vouches for its events", session)
        return
    yield from _check_statement(head, keys, "its seal", "event", session)
    if vouched:
        for first, stop in _runs(number for number in range(head.length) if number not in seen):
            place = "from the end" if stop == head.length else "here"
            yield Problem(f"{counted(stop - first, 'event')} deleted {place}", session, first)
        if last and last.sequence == head.length - 1 and last.hash != head.hash:
            yield Problem("is not the last event that was sealed", session, last.sequence, last.id)


def check_roster(roster: Roster | None, heads: Sequence[Head], keys: Keyring) -> Iterator[Problem]:
    """Find sessions that were removed whole. Each head names the session before it, and the roster names the last."""
    if roster is None:
        yield Problem("the seal on the list of sessions is missing, so sessions may have been removed")
    else:
        yield from _check_statement(roster, keys, "the seal on the list of sessions", "session")
    sound = [head for head in heads if head.holds(keys)]
    named = {head.number - 1: head.previous for head in sound}
    if roster and roster.holds(keys):
        named[roster.count] = roster.last
        for head in sound:
            if head.number > roster.count:
                yield Problem("is not in the list of sessions", head.session)
    present = {head.number: head.session for head in heads}
    for number in range(1, max(named, default=0) + 1):
        if number in named and present.get(number) != named[number]:
            yield Problem("was removed", named[number])
        elif number not in present:
            yield Problem(f"session number {number} was removed")


def _check_statement(
    statement: Vouched, keys: Keyring, subject: str, unit: str, session: str | None = None
) -> Iterator[Problem]:
    if keys.find(statement.key_id) is None:
        yield Problem(f"{subject} was made with key {statement.key_id}, which is not here", session, altered=False)
    elif not statement.holds(keys):
        yield Problem(f"{subject} was changed", session)
    elif statement.doubted:
        reason = f"{subject} was broken, or made with another key, before {unit} {statement.doubted} was added"
        yield Problem(reason, session)


def _runs(numbers: Iterable[int]) -> Iterator[tuple[int, int]]:
    """Consecutive numbers as (first, one past the last)."""
    for _, group in groupby(enumerate(numbers), lambda entry: entry[1] - entry[0]):
        run = [number for _, number in group]
        yield run[0], run[-1] + 1
