"""Checks a record against its seal, and names the session and the event wherever they differ."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from tachograph.evidence.chain import ERASED, GENESIS, Head, Remark, Roster, Sealed, Vouched, commit_to, mark, pseudonym
from tachograph.evidence.keys import Keyring
from tachograph.model.payloads import Erasure
from tachograph.model.session import Session
from tachograph.model.values import counted


class Problem(Struct, frozen=True):
    reason: str
    session: str | None = None
    sequence: int | None = None
    event: str | None = None
    altered: bool = True
    """False when nothing is known to be wrong, but the key that could vouch for it is not here."""
    step: int | None = None
    """The event's number in a report."""
    after_step: int | None = None
    """For an event that no report shows, such as a deleted one: the step that was sealed before it, or zero."""

    def __str__(self) -> str:
        place = ""
        if self.step:
            place = f", step {self.step}"
        elif self.after_step is not None:
            place = f", after step {self.after_step}" if self.after_step else ", before step 1"
        event = f" (event {self.event})" if self.event else ""
        return f"session {self.session}{place}{event}: {self.reason}" if self.session else self.reason


class Verification(Struct, frozen=True):
    sessions: int
    events: int
    problems: tuple[Problem, ...]
    erased: int = 0
    """Events whose content was erased, wholly or in part, under a sealed note."""
    signers: tuple[str, ...] = ()
    """The fingerprints of other machines that signed what was checked."""

    @classmethod
    def joined(cls, parts: Sequence["Verification"]) -> "Verification":
        return cls(
            sum(part.sessions for part in parts),
            sum(part.events for part in parts),
            tuple(problem for part in parts for problem in part.problems),
            sum(part.erased for part in parts),
            tuple(dict.fromkeys(signer for part in parts for signer in part.signers)),
        )

    def with_steps(self, session: Session) -> "Verification":
        """Revisions, merged sources and deletions all make a report's steps differ from the chain's sequence."""
        shown = sorted((event.sequence, step) for step, event in enumerate(session.events, 1))

        def placed(problem: Problem) -> Problem:
            if problem.sequence is None:
                return problem
            if problem.event and problem.event in session:
                return replace(problem, step=session.step(problem.event))
            earlier = bisect_left(shown, (problem.sequence,))
            return replace(problem, after_step=shown[earlier - 1][1] if earlier else 0)

        return replace(self, problems=tuple(map(placed, self.problems)))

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
            erased = (
                f" Content was erased from {counted(self.erased, 'event')}, under a sealed note." if self.erased else ""
            )
            signed = f" Signed by {', '.join(self.signers)}." if self.signers else ""
            return f"Intact: the seal holds for {scope}.{erased}{signed}"
        return f"{self.state.upper()}: {counted(len(self.problems), 'problem')} with the seal on {scope}."


class ChainCheck:
    """Walks a session's events in stored order, against the length and last hash that someone vouches for."""

    def __init__(
        self,
        session: str,
        events: Iterable[Sealed],
        length: int | None,
        head: str | None,
        keys: Keyring | None = None,
        remarks: Sequence[Remark] = (),
    ) -> None:
        """With `keys`, the events' marks are checked too."""
        self.session = session
        self.hashes: dict[int, str] = {}
        self._ids: dict[int, str] = {}
        self.problems: list[Problem] = []
        self._changed: dict[int, str] = {}
        self._erasures: dict[int, str] = {}
        self._erased_below = 0
        self._walk(events, length, keys)
        for remark in remarks:
            if isinstance(remark.payload, Erasure):
                self._note_erasure(remark.payload, remark.length)
        self.erased = self._settle_erasures()
        if length is not None:
            self._check_end(length, head)

    def _walk(self, events: Iterable[Sealed], length: int | None, keys: Keyring | None) -> None:
        expected, previous, highest = 0, GENESIS, -1
        for event in events:
            if event.sequence in self.hashes or event.sequence < 0 or (length is not None and event.sequence >= length):
                self._report("was inserted", event.sequence, event.id)
                continue
            if event.sequence < highest:
                self._report("is out of order", event.sequence, event.id)
            elif event.session != self.session or (event.sequence == expected and event.link(previous) != event.hash):
                self._report("was changed or moved", event.sequence, event.id)
            elif keys and all(mark(key, event.hash) != event.mark for key in keys):
                self._report("the chain was rewritten from here on", event.sequence, event.id)
                keys = None  # Every later mark would say the same.
            if (commitment := commit_to(event.salt, event.content)) != event.commitment:
                self._changed[event.sequence] = commitment
            if event.kind == "erasure" and isinstance(note := event.event().payload, Erasure):
                self._note_erasure(note, event.sequence)
            self.hashes[event.sequence], self._ids[event.sequence] = event.hash, event.id
            expected, previous, highest = event.sequence + 1, event.hash, max(highest, event.sequence)

    def _note_erasure(self, note: Erasure, place: int) -> None:
        if note.whole:
            self._erased_below = max(self._erased_below, place)
            self._erasures = {sequence: left for sequence, left in self._erasures.items() if sequence >= place}
        self._erasures.update(note.commitments)

    def _settle_erasures(self) -> int:
        """Content may differ from its commitment only as a later, sealed note says that it does."""
        noted = (
            dict.fromkeys((number for number in self.hashes if number < self._erased_below), ERASED) | self._erasures
        )
        for sequence in sorted(noted.keys() | self._changed.keys()):
            if sequence in self.hashes and self._changed.get(sequence) != noted.get(sequence):
                self._report("its content was changed", sequence, self._ids[sequence])
        return len(noted)

    def _check_end(self, length: int, head: str | None) -> None:
        present = sorted(self.hashes)
        for before, after in pairwise([-1, *present, length]):
            if after > before + 1:
                place = "from the end" if after == length else "here"
                self._report(f"{counted(after - before - 1, 'event')} deleted {place}", before + 1)
        if self.hashes.get(length - 1, head) != head:
            self._report("is not the last event that was sealed", length - 1, self._ids[length - 1])

    def _report(self, reason: str, sequence: int, event: str | None = None) -> None:
        self.problems.append(Problem(reason, self.session, sequence, event))


def check_session(session: str, head: Head | None, events: Iterable[Sealed], keys: Keyring) -> Verification:
    if head is None:
        chain = ChainCheck(session, events, None, None)
        missing = Problem("its seal is missing, so nothing vouches for its events", session)
        return Verification(1, len(chain.hashes), (*chain.problems, missing))
    length = head.length if head.holds(keys) else None
    chain = ChainCheck(session, events, length, head.hash, keys if keys.find(head.key_id) else None, head.remarks)
    problems = [*chain.problems, *check_statement(head, keys, "its seal", "event", session)]
    signers: tuple[str, ...] = ()
    if head.attestation:
        from tachograph.evidence.attestation import Attestation  # Its cryptography is slow to import.

        attested = Attestation.open(head.attestation)
        if (
            attested
            and attested.session == pseudonym(session)
            and chain.hashes.get(attested.length - 1) == attested.head
        ):
            signers = (attested.signer.fingerprint,)
        else:
            problems.append(Problem("is not what the machine that recorded it signed", session))
    return Verification(1, head.length, tuple(problems), chain.erased, signers)


def check_roster(roster: Roster | None, heads: Sequence[Head], keys: Keyring) -> Iterator[Problem]:
    """Find sessions that were removed whole. Each head names the session before it, and the roster names the last."""
    if roster is None:
        yield Problem("the seal on the list of sessions is missing, so sessions may have been removed")
    else:
        yield from check_statement(roster, keys, "the seal on the list of sessions", "session")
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


def check_statement(
    statement: Vouched, keys: Keyring, subject: str, unit: str, session: str | None = None
) -> Iterator[Problem]:
    if keys.find(statement.key_id) is None:
        yield Problem(f"{subject} was made with key {statement.key_id}, which is not here", session, altered=False)
    elif not statement.holds(keys):
        yield Problem(f"{subject} was changed", session)
    elif statement.doubted:
        reason = f"{subject} was broken, or made with another key, before {unit} {statement.doubted} was added"
        yield Problem(reason, session)
