"""A tool that no model asked for, outside any agent or request. It may end one person's job or begin the next's.

So it is set aside in a session of its own, which the next model request joins if it carries the call's values. While a
program has had only one conversation it may be a plain script, and the call waits to see whether another follows.
"""

import os
import sys
import threading
from collections import deque
from contextlib import suppress
from contextvars import ContextVar
from functools import partial

from msgspec.structs import replace

from tachograph.capture.recorder import ties
from tachograph.capture.recorder.program import Program
from tachograph.capture.recorder.recorder import Recorder, new_call_id
from tachograph.capture.recorder.seen import Seen
from tachograph.capture.recorder.undecided import Undecided
from tachograph.model.event import Draft
from tachograph.model.payloads import Gap, Note, ToolCall, ToolResult
from tachograph.model.values import Json, plain

_MOST_PENDING = 16
_MOST_HELD = 256
_MOST_CALLS = 32

_pending: ContextVar[tuple["Aside", ...]] = ContextVar("tachograph_asides", default=())
"""Those of this thread or task since its last model request."""
_held: "dict[Aside, None]" = {}
_unclaimed: "deque[Aside]" = deque(maxlen=_MOST_PENDING)
"""The latest of any thread or task that no request has followed."""
_pid = os.getpid()


class Aside(Undecided):
    """One call, with those that go on from its values."""

    is_conversation = False

    def __init__(self, program: Program, follows: Recorder | None) -> None:
        super().__init__(program)
        self._origin = program.recorder._origin  # A draft can be made while the session is still open.
        if program.recorder.seen.openers:
            self._fresh = program.another
        self.follows = follows
        self._sent_before = follows.seen.last_sent if follows else ""
        self.calls: list[tuple[str, Json]] = []
        self.outputs: list[Json] = []
        self.worker = _worker()
        self._seen_meanwhile = Seen()
        self._stubs: list[Draft] = []

    @property
    def seen(self) -> Seen:
        return self.target.seen if self.target else self._seen_meanwhile

    @property
    def session(self) -> str | None:
        """For a policy, which must follow data from one call to the next wherever they are recorded."""
        return (self.follows or self.program.recorder).session

    @property
    def repeats_an_opening(self) -> bool:
        """A tool that ran before the last conversation began, and runs again, most likely begins the next."""
        return bool(self.follows and self.follows.seen.openers.intersection(name for name, _ in self.calls))

    def leads_to(self, name: str, arguments: Json) -> bool:
        if self.worker != _worker() or any(name == earlier for earlier, _ in self.calls):
            return False
        known = [*(given for _, given in self.calls), *self.outputs]
        return bool(arguments and arguments in known) or ties.are_all_in(ties.text_in(known), arguments)

    def is_carried_by(self, text: str) -> bool:
        if self.target is self.program.recorder and self.program.is_reserved:
            by_arguments = all(ties.are_all_in(text, given) for _, given in self.calls)
            return by_arguments or ties.are_all_in(text, self.outputs)
        # What the conversation before it had too, such as a topic, shows nothing.
        return self.shows_in(text) and not self.shows_in(self._sent_before)

    def shows_in(self, text: str) -> bool:
        if any(ties.is_mostly_in(text, output) for output in self.outputs):
            return True
        return any(ties.are_all_in(text, given) for _, given in self.calls) and ties.adds_nothing_to(text, self.outputs)

    def is_mentioned_in(self, text: str) -> bool:
        return self.shows_in(text) or any(ties.are_all_in(text, given) for _, given in self.calls)

    def returned(self, output: Json) -> None:
        if len(self.outputs) < _MOST_CALLS:
            self.outputs.append(output)
        if self.target is self.program.recorder and isinstance(output, list) and len(output) > 1:
            self.program.is_reserved = True

    def write(self, drafts: list[Draft]) -> list[str]:
        for draft in drafts:
            if isinstance(draft.payload, ToolResult) and not draft.origin.trace:
                self.returned(plain(draft.payload.output))
        with self._lock:
            if self.target:
                return super().write(drafts)
            return [self._hold(draft) for draft in drafts]

    def sync(self) -> None:
        (self.target or self.follows or self.program.recorder).sync()

    def settle(self, recorder: Recorder | None = None) -> Recorder:
        with self._lock:
            target = super().settle(recorder)
            _held.pop(self, None)
            stubs, self._stubs = self._stubs, []
            if stubs and self.follows and target is not self.follows:
                self.follows.write([replace(stub, payload=Note("tool call set aside"), call_id=None) for stub in stubs])
            return target

    def _hold(self, draft: Draft) -> str:
        """A start is committed at once, without its arguments, so that a kill still leaves a trace of the call."""
        payload = draft.payload
        if isinstance(payload, ToolResult):  # The program may go on to change it.
            draft = replace(draft, payload=replace(payload, output=plain(payload.output)))
        elif isinstance(payload, ToolCall) and self.follows:
            draft = replace(draft, key=new_call_id())
            self._stubs.append(replace(draft, payload=ToolCall(payload.name)))
            self.follows.write(self._stubs[-1:])
        return self.once_placed(partial(self._commit, draft))

    def _commit(self, draft: Draft) -> str:
        return super().write([draft])[0]


def for_call(program: Program, last: Recorder | None, name: str, arguments: Json, *, may_wait: bool) -> Aside:
    """`last` is the session of this thread's or task's last conversation."""
    aside = latest(program)
    if not program.has_conversed and _is_alone():
        aside = _preamble(program, aside, name, arguments)
    elif not (aside and aside.leads_to(name, arguments)):
        aside = Aside(program, last or program.only_conversation)
        if may_wait and program.only_conversation and not _is_child_process() and len(_held) < _MOST_HELD:
            _held[aside] = None
        else:
            aside.settle()
    if aside is not latest(program):
        _unclaimed.append(aside)
        _pending.set((*_pending.get()[-_MOST_PENDING:], aside))
    if len(aside.calls) < _MOST_CALLS:
        aside.calls.append((name, arguments))
    return aside


def _preamble(program: Program, aside: Aside | None, name: str, arguments: Json) -> Aside:
    """What a script does first is its first conversation's, unless it seems to be about several people."""
    if not (aside and aside.target is program.recorder):
        aside = Aside(program, None)
        aside.settle(program.recorder)
    program.is_reserved |= any(name == earlier and arguments != given for earlier, given in aside.calls)
    program.recorder.seen.openers.add(name)
    return aside


def latest(program: Program) -> Aside | None:
    return next((aside for aside in _pending.get()[-1:] if aside.program is program), None)


def place(front: Undecided, continued: Recorder | None, messages: Json) -> None:
    """Settle a model request's session, and with it that of the calls which were set aside before it."""
    pending = [aside for aside in _pending.get() if aside.program is front.program and aside is not front]
    text = ties.text_in(messages)
    if not (pending or _held or _unclaimed) or isinstance(front, Aside):
        front.settle(continued).seen.last_sent = text
        return
    _pending.set(())
    carried = [
        aside for aside in pending if aside.worker == _worker() and _is_free(aside) and aside.is_carried_by(text)
    ]
    is_new = not (front.target or continued)
    target = front.settle(next((aside.target for aside in reversed(carried) if aside.target), continued))
    target.seen.last_sent = text
    for aside in [one for one in list(_held) if one.program is front.program and one.worker[0] == os.getpid()]:
        is_amid = target is aside.follows and (not aside.repeats_an_opening or aside.shows_in(text))
        aside.settle(target if is_amid or aside in carried else None)
    for aside in pending:
        if aside.target is target:
            target.seen.extras.any = True
            target.seen.openers.update(name for name, _ in aside.calls if is_new)
        else:
            _leave_gaps(aside, target)
    for aside in list(_unclaimed):
        # A request may sum up what other threads or tasks have fetched.
        is_used = aside not in pending and aside.program is front.program and aside.is_mentioned_in(text)
        if is_used:
            _leave_gaps(aside, target)
        if is_used or aside in pending:
            with suppress(ValueError):
                _unclaimed.remove(aside)


def finish() -> None:
    """At the end. If no other conversation came, what was held back is the only one's."""
    for aside in list(_held):
        aside.settle(None if aside.repeats_an_opening else aside.program.only_conversation)
    for aside in _pending.get():
        _leave_gaps(aside, None)
    _pending.set(())


def _is_free(aside: Aside) -> bool:
    """A session that already has a conversation takes no other."""
    return not (aside.target and (aside.target.seen.read or aside.target.seen.identities))


def _leave_gaps(aside: Aside, following: Recorder | None) -> None:
    """A reply beside it may rest on the call, and must not be accused of having no evidence."""
    before = None if aside.repeats_an_opening else aside.follows
    for recorder in {before, following} - {aside.target}:
        if recorder and aside.calls:
            recorder.record(Gap(1, f"a call of {aside.calls[0][0]} may be another person's, and is recorded apart"))


def _worker() -> tuple[int, int, int]:
    asyncio = sys.modules.get("asyncio")
    task = asyncio.current_task() if asyncio and asyncio._get_running_loop() else None
    return os.getpid(), threading.get_ident(), id(task)


def _is_alone() -> bool:
    asyncio = sys.modules.get("asyncio")
    tasks = asyncio.all_tasks() if asyncio and asyncio._get_running_loop() else ()
    return threading.current_thread() is threading.main_thread() and len(tasks) <= 1 and not _is_child_process()


def _is_child_process() -> bool:
    """It has siblings, and may end without running what is registered for its exit."""
    multiprocessing = sys.modules.get("multiprocessing")
    return os.getpid() != _pid or bool(multiprocessing and multiprocessing.parent_process())
