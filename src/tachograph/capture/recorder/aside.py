"""A tool that no model asked for, outside any agent or request. It may end one person's job or begin the next's.

So it is committed at once to a session of its own. A model request that carries its values goes on in that session,
or, if it has a session already, takes the call over.
"""

import os
from collections import deque
from contextlib import suppress
from contextvars import ContextVar
from itertools import count

from msgspec.structs import replace

from tachograph.capture.recorder import ties, workers
from tachograph.capture.recorder.program import Program
from tachograph.capture.recorder.recorder import Recorder, diversion
from tachograph.capture.recorder.undecided import Undecided, leave
from tachograph.model.event import Draft
from tachograph.model.payloads import Gap, ToolResult
from tachograph.model.values import Json, plain

_MOST_PENDING = 16
_MOST_CALLS = 32

_numbers = count()
_pending: ContextVar[tuple["Aside", ...]] = ContextVar("tachograph_asides", default=())
"""Those of this thread or task since its last model request."""
_unclaimed: "deque[Aside]" = deque(maxlen=_MOST_PENDING)
"""The latest of any thread or task that no request has followed."""


class Aside(Undecided):
    """The calls of one job."""

    is_conversation = False

    def __init__(self, program: Program, follows: Recorder | None) -> None:
        """It `follows` the last conversation of its thread or task."""
        super().__init__(program)
        self.home = self.settle()
        self.follows = follows
        self.worker, self.number = _worker(program), next(_numbers)
        self.calls: list[tuple[str, Json]] = []
        self.outputs: list[Json] = []
        self.is_claimed = False
        self._people: dict[str, Json] = {}
        self._is_a_chain = False
        self._sent_before = follows.seen.last_sent if follows else ""
        self._committed: list[tuple[str, Draft]] | None = []
        """With each one's id. None once they are too many to keep."""

    @property
    def session(self) -> str | None:
        """For a policy, which must follow data from one call to the next wherever they are recorded."""
        return (self.follows or self.program.recorder).session

    @property
    def repeats_an_opening(self) -> bool:
        """A tool that ran before the last conversation began, and runs again, most likely begins the next."""
        return bool(self.follows and self.follows.seen.openers.intersection(name for name, _ in self.calls))

    @property
    def is_free(self) -> bool:
        """A session that already has a conversation takes no other."""
        is_inherited = self.worker.pid != os.getpid()  # Its siblings have it too.
        return not (self.is_claimed or is_inherited or self.home.seen.read or self.home.seen.identities)

    def takes(self, name: str, arguments: Json, *, in_a_script: bool) -> bool:
        """Whether the next call is of the same job. In a script it is, unless something says otherwise."""
        if any(self._people.get(role, who) != who for role, who in ties.people_in(name, arguments).items()):
            return False
        if in_a_script:
            begins_again = self._is_a_chain and name == self.calls[0][0] and arguments != self.calls[0][1]
            return not begins_again
        return (name, arguments) == self.calls[-1] or self._leads_to(name, arguments)

    def add(self, name: str, arguments: Json) -> None:
        self._people |= ties.people_in(name, arguments)
        if len(self.calls) < _MOST_CALLS:
            self._is_a_chain = self._is_a_chain or self._leads_to(name, arguments)
            self.calls.append((name, arguments))

    def _leads_to(self, name: str, arguments: Json) -> bool:
        """Whether a call is of a further tool, and has its arguments from those so far."""
        if any(name == earlier for earlier, _ in self.calls):
            return False
        known = [*(given for _, given in self.calls), *self.outputs]
        return bool(arguments and arguments in known) or ties.are_all_in(ties.text_in(known), arguments)

    def is_carried_by(self, text: str, *, is_likely: bool) -> bool:
        """Less evidence will do where it `is_likely` to be that conversation's."""
        if is_likely and (ties.is_all_in(text, self.outputs) or all(self._arguments_in(text))):
            return True
        # What the conversation before it had too, such as a topic, shows nothing.
        return self._shows_in(text) and not self._shows_in(self._sent_before)

    def is_mentioned_in(self, text: str) -> bool:
        return self._shows_in(text) or any(self._arguments_in(text))

    def _shows_in(self, text: str) -> bool:
        if ties.are_all_in(text, self._people) or any(ties.is_mostly_in(text, output) for output in self.outputs):
            return True
        return any(self._arguments_in(text)) and ties.adds_nothing_to(text, self.outputs)

    def _arguments_in(self, text: str) -> list[bool]:
        return [ties.are_all_in(text, given) for _, given in self.calls]

    def write(self, drafts: list[Draft]) -> list[str]:
        with self._lock:
            if self._committed is None:
                return super().write(drafts)
            drafts = [_kept(draft) for draft in drafts]
            self.outputs += [draft.payload.output for draft in drafts if isinstance(draft.payload, ToolResult)]
            ids = super().write(drafts)
            self._committed += zip(ids, drafts, strict=True)
            if len(self._committed) > 4 * _MOST_CALLS:
                self._committed = None
            return ids

    def move(self, target: Recorder) -> bool:
        """Record it again in a conversation."""
        with self._lock:
            if not self._committed or self.program.is_named:  # Other runs write to a named program's sessions too.
                return False
            committed, self._committed, self.target = self._committed, None, target
            for id, draft in committed:
                self._ids[id] = self.write([replace(draft, origin=replace(draft.origin, unordered=True))])[0]
            if all(self._ids.values()):
                leave(self.home, target, [*self._ids])
            return True


def _kept(draft: Draft) -> Draft:
    """The program may go on to change an output."""
    result = draft.payload
    return replace(draft, payload=replace(result, output=plain(result.output))) if type(result) is ToolResult else draft


def for_call(program: Program, last: Recorder | None, name: str, arguments: Json, *, tapped: bool) -> Aside:
    """Where model calls are not `tapped`, the tools of any thread may be those of an agent that we do not see."""
    worker, aside = _worker(program), latest(program)
    in_a_script = not program.has_conversed and (not tapped or worker.is_alone)
    if not (aside and aside.worker == worker and aside.takes(name, arguments, in_a_script=in_a_script)):
        aside = Aside(program, last)
        _unclaimed.append(aside)
        _pending.set((*_pending.get()[-_MOST_PENDING:], aside))
    aside.add(name, arguments)
    return aside


def latest(program: Program) -> Aside | None:
    return next(reversed(_pending_in(program)), None)


def _pending_in(program: Program) -> list[Aside]:
    """Each `asyncio.run` has a context of its own, which its caller does not see."""
    worker = _worker(program)
    unseen = [aside for aside in list(_unclaimed) if aside.worker == worker] if worker.is_alone else []
    found = sorted({*_pending.get(), *unseen}, key=lambda aside: aside.number)
    return [aside for aside in found if aside.program is program and not aside.is_claimed]


def place(front: Undecided, continued: Recorder | None, said: Json) -> None:
    """Settle a conversation's session, and with it that of the calls which were set aside before it `said` this."""
    text, program = ties.text_in(said), front.program
    if isinstance(front, Aside) or not (_pending.get() or _unclaimed):
        front.settle(continued).seen.last_sent = text
        return
    pending = _pending_in(program)
    _pending.set(())
    known, worker = front.target or continued, _worker(program)

    def is_likely(aside: Aside) -> bool:
        """It came between two turns of this conversation, or alone before the program's first."""
        is_first = len(pending) == 1 and aside.home is program.recorder
        return aside.worker == worker and (aside.follows is known if aside.follows else is_first)

    carried = [aside for aside in pending if aside.is_free and aside.is_carried_by(text, is_likely=is_likely(aside))]
    carried = [aside for aside in carried if aside.take()]  # Threads that inherited it may all be asking now.
    target = front.settle(known or next((aside.home for aside in carried), None))
    target.seen.last_sent = text
    for aside in carried:
        aside.is_claimed = aside.home is target or aside.move(target)
        target.seen.extras.any = True
        target.seen.openers.update(name for name, _ in aside.calls if not known)
    for aside in dict.fromkeys([*pending, *list(_unclaimed)]):
        is_own = aside in pending and aside.worker == worker
        # A request may sum up what other threads or tasks have fetched.
        if aside.is_claimed or is_own or (aside.program is program and aside.is_mentioned_in(text)):
            _leave_gaps(aside, target)
            with suppress(ValueError):
                _unclaimed.remove(aside)


def finish() -> None:
    """At the end, for the calls that no request has followed."""
    if diversion.recorder:  # What ends is a rerun, and they are not its calls.
        return
    for aside in dict.fromkeys([*_pending.get(), *list(_unclaimed)]):
        _leave_gaps(aside, None)
    _pending.set(())
    _unclaimed.clear()


def _leave_gaps(aside: Aside, following: Recorder | None) -> None:
    """A reply beside it may rest on the call, and must not be accused of having no evidence."""
    before = None if aside.repeats_an_opening else aside.follows
    for recorder in () if aside.is_claimed else {before, following} - {aside.home}:
        if recorder:
            reason = f"a call of {aside.calls[0][0]} may be another person's, and is in the session {aside.home.name}"
            recorder.record(Gap(1, reason))


def _worker(program: Program) -> workers.Worker:
    """A script may run its steps in one task after another."""
    return workers.running(sole_task_counts=program.has_conversed)
