"""Where the running code records: which session, inside which event, as which agent.

The scope is a context variable, so it follows asyncio tasks. Once one is in use it follows threads and executors too.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial, wraps
from typing import Any, Protocol

from msgspec import Struct
from msgspec.structs import replace

from tachograph.capture.recorder import aside, ties
from tachograph.capture.recorder import program as programs
from tachograph.capture.recorder.harmless import harmless
from tachograph.capture.recorder.identity import Given, identify, identity_of
from tachograph.capture.recorder.program import ROUTE as ROUTE
from tachograph.capture.recorder.program import Program
from tachograph.capture.recorder.recorder import Recorder, diversion
from tachograph.capture.recorder.undecided import Undecided
from tachograph.model.payloads import Payload, ToolResult
from tachograph.model.values import Json


class RunningCall(Protocol):
    """A tool call, as the code inside it and its watchers see it."""

    scope: "Scope"
    name: str
    arguments: Any
    id: str
    end_id: str
    result: ToolResult | None
    beneath: ToolResult | None


class Scope(Struct, eq=False):
    recorder: Recorder
    parent: str | None = None
    actor: str | None = None
    watchers: tuple[Callable[[RunningCall], None], ...] = ()
    """Each is told of the tool calls that end inside this scope."""
    call: RunningCall | None = None
    """The tool call whose code is running."""
    in_agent: bool = False
    by_framework: bool = False
    """True inside an agent whose tools a framework runs, so that all of them are followed."""
    chosen: bool = False
    """True when the program chose the session. Otherwise an agent that starts here may be given another."""
    narrated: bool = False
    """True inside an agent whose framework rewrites calls and results as prose. Its adapter tells of them instead."""
    job: "Job | None" = None
    """The request or the agent's run that it belongs to."""
    is_served: bool = False
    program: Program | None = None
    """The program that gave this thread or task its session, to keep until its next conversation."""
    begun_under: tuple[Callable[[RunningCall], None], ...] = ()
    """The watchers that there were when that conversation began."""
    earlier: Recorder | None = None
    """The session of the conversation before that."""
    successor: "Scope | None" = None
    """Takes over from a scope that ended where it could not be left, as in a framework's callback."""

    @property
    def is_bound(self) -> bool:
        """Whether all that starts inside it shares its session."""
        return bool(self.chosen or self.in_agent or self.call or self.is_served)

    def record(self, payload: Payload, call_id: str | None = None) -> str:
        return self.recorder.record(payload, call_id=call_id, parent=self.parent, actor=self.actor)

    def inside(self, parent: str | None, **changes: Any) -> "Scope":
        return replace(self, parent=parent or self.parent, **changes)


_current: ContextVar[Scope | None] = ContextVar("tachograph_scope", default=None)


class Job:
    is_over = False
    """A worker that was started for one job may go on to serve others."""


everywhere = False
"""Whether the taps record code that is in no scope. `tachograph.auto` turns it on."""


def entered() -> Scope | None:
    scope = _current.get()
    while scope and scope.successor:
        scope = scope.successor
    lapsed = scope and scope.program and not scope.in_agent and scope.program is not programs.running()
    is_over = scope and scope.job and scope.job.is_over and not scope.chosen
    return None if lapsed or is_over or scope is NOWHERE else scope


def current() -> Scope:
    """The scope that was entered, or else the program's own session."""
    return entered() or Scope(programs.running().recorder)


def tapped() -> Scope | None:
    """Where a patched library records, or None where nobody asked for that."""
    scope = entered()
    if everywhere:
        return scope or Scope(programs.running().recorder)
    return scope if scope and (scope.chosen or scope.in_agent or scope.watchers) else None


def for_agent(given: Given | None = None) -> Scope:
    """The scope for an agent or a model call that starts now. Unless it is inside something, it has no session yet."""
    scope = current()
    if not scope.is_bound and not (isinstance(scope.recorder, Undecided) and scope.recorder.take()):
        scope = _undecided(scope, taken=True)
    if given:
        identify(scope.recorder, given.identity)
        if given.conversation and isinstance(scope.recorder, Undecided):
            scope.recorder.take_up(given.conversation)
    return scope


def for_preparation() -> Scope:
    """The scope for a retrieval or an embedding. Between two conversations, that is most likely for the next."""
    scope = current()
    front = scope.recorder
    if scope.is_bound or (isinstance(front, Undecided) and (not front.is_taken or front.seen.is_waiting)):
        return scope
    return _undecided(scope, taken=False)


def for_tool(scope: Scope, name: str, arguments: Json) -> Scope:
    """Outside an agent or a request, a call goes to the session whose model asked for it, or is set aside."""
    program = programs.running()
    if scope.is_bound or diversion.recorder or not (scope.program or scope.recorder is program.recorder):
        return scope
    own = scope.recorder.target if isinstance(scope.recorder, Undecided) else None
    if own and own.seen.waits_for(name, arguments, exactly=False):
        return scope
    # A model that was called in a task or a thread of its own has left no trace in its caller's scope.
    if waiting := program.waiting_for(name, arguments):
        return replace(scope, recorder=waiting[0] if len(waiting) == 1 else program.another())
    if program.is_named and own in (None, program.recorder):
        return scope
    if scope.watchers and own and scope.watchers == scope.begun_under:  # An audited block is one person's turn.
        return scope
    if (last := own or program.only_conversation) and _is_prompted(scope, last, name, arguments):
        return scope if own else replace(scope, recorder=last)
    return replace(scope, recorder=aside.for_call(program, last, name, arguments, tapped=everywhere))


def _is_prompted(scope: Scope, own: Recorder, name: str, arguments: Json) -> bool:
    """Jobs can take turns on one thread and be given the same answer, which then does not tell whose call this is."""
    earlier = scope.earlier.seen if scope.earlier and scope.earlier is not own else None
    if earlier and name not in earlier.prompted and not earlier.in_flight and earlier.calls_for(name, arguments):
        return False
    if own.seen.calls_for(name, arguments):
        own.seen.prompted.add(name)
        return True
    # Among several conversations, what a prompt holds may be a topic that they share.
    is_only = own is programs.running().only_conversation and name not in own.seen.openers
    return is_only and ties.are_all_in(own.seen.last_sent, arguments)


def for_crash() -> Scope:
    """An exception tells of the work that it ended, which may not be that of the last conversation."""
    scope, program = current(), programs.running()
    if scope.is_bound or program.is_named:
        return scope
    if front := aside.latest(program):
        return Scope(front)
    is_anyones = not scope.program and program.has_conversed
    return Scope(program.only_conversation or program.another()) if is_anyones else scope


def _undecided(scope: Scope, *, taken: bool) -> Scope:
    program = programs.running()
    front = Undecided(program)
    front.is_taken = taken
    if program.keeps_to_one():
        front.settle(program.recorder)
    earlier = scope.recorder.target if isinstance(scope.recorder, Undecided) else None
    scope = Scope(front, watchers=scope.watchers, program=program, begun_under=scope.watchers, earlier=earlier)
    switch(scope)  # For good: the tools that this thread or task runs next belong to the same conversation.
    return scope


@contextmanager
def serving() -> Iterator[None]:
    """Around the handling of one request by a server."""
    scope = current()
    if scope.chosen or scope.is_served:  # One application can be mounted in another.
        yield
        return
    with resuming(Scope(Undecided(programs.running(), served=True), watchers=scope.watchers, is_served=True)):
        yield


@contextmanager
def resuming(request: Scope) -> Iterator[None]:
    """Around one stretch of a request's work. A streamed body is made after its handler has returned."""
    job = request.job or Job()
    job.is_over = False
    try:
        with within(replace(request, job=job)):
            yield
    finally:
        job.is_over = True
        if isinstance(request.recorder, Undecided):
            with harmless:
                request.recorder.flush()


def switch(scope: Scope | None) -> Scope | None:
    """Make a scope current, and return the one to switch back to. Unlike a token, that works in any context."""
    _follow_threads()
    before = _current.get()
    _current.set(scope)
    return before


@contextmanager
def within(scope: Scope) -> Iterator[Scope]:
    before = switch(scope)
    try:
        yield scope
    finally:
        switch(before)


def choosing(recorder: Recorder) -> Scope:
    """A scope in a session that the program chose."""
    scope = current()
    if scope.recorder is recorder:
        return replace(scope, chosen=True)
    return Scope(recorder, watchers=scope.watchers, chosen=True)


@contextmanager
def session(
    name: str | None = None,
    *,
    user: object = None,
    tags: Iterable[str] | str = (),
    metadata: Mapping[str, object] | None = None,
    version: object = None,
    agent: str | None = None,
    db_path: str | os.PathLike[str] | None = None,
) -> Iterator[Recorder]:
    """Record all that happens inside the block in one session. Without a name, that is its conversation's."""
    if name is None and (agent or db_path):
        raise TypeError("a session with its own agent or db_path needs a name")
    outer = current()
    if name is not None:
        recorder = named(str(name), agent, db_path)
    else:
        recorder = outer.recorder if outer.is_bound else Undecided(programs.running(), served=True)
    with harmless:
        identify(recorder, identity_of(user, tags, metadata, version))
    try:
        with within(choosing(recorder)) as scope:
            yield scope.recorder
    finally:
        if isinstance(recorder, Undecided) and not outer.is_bound:
            with harmless:
                recorder.flush()


@contextmanager
def diverted(recorder: Recorder) -> Iterator[None]:
    """Record the whole process in one session, whichever sessions its code names."""
    global everywhere
    before = everywhere, diversion.recorder
    everywhere, diversion.recorder = True, recorder
    try:
        with within(Scope(recorder, chosen=True)):
            yield
    finally:
        everywhere, diversion.recorder = before


@contextmanager
def watching(watcher: Callable[[RunningCall], None]) -> Iterator[Scope]:
    """Tell `watcher` of each tool call that starts inside the block, when it ends."""
    scope = current()
    with within(replace(scope, watchers=(*scope.watchers, watcher))) as inner:
        yield inner


def named(name: str, agent: str | None = None, db_path: str | os.PathLike[str] | None = None) -> Recorder:
    return programs.running().named(name, agent, os.fspath(db_path) if db_path else None)


NOWHERE = Scope(Recorder("", db_path=":memory:"))
"""The successor of a scope that was entered from none."""


@cache
def _follow_threads() -> None:
    """Python starts a thread, and an executor's job, with an empty context."""
    from concurrent.futures import ThreadPoolExecutor

    start, submit = threading.Thread.start, ThreadPoolExecutor.submit

    @wraps(start)
    def start_in_scope(thread: threading.Thread) -> None:
        if scope := entered():
            vars(thread)["run"] = partial(_run_thread, scope, thread, thread.run)
        start(thread)

    @wraps(submit)  # type: ignore[arg-type]
    def submit_in_scope(executor: ThreadPoolExecutor, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if type(executor).__name__ == "InterpreterPoolExecutor":  # It would have to pickle the scope.
            return submit(executor, function, *args, **kwargs)
        return submit(executor, partial(_run_in, entered(), function), *args, **kwargs)

    threading.Thread.start = start_in_scope  # type: ignore[method-assign, assignment]
    ThreadPoolExecutor.submit = submit_in_scope  # type: ignore[method-assign, assignment]


def _run_thread(scope: Scope, thread: threading.Thread, run: Callable[[], None]) -> None:
    del vars(thread)["run"]  # It would keep the thread alive in a cycle.
    switch(scope)  # Never left, so that the hook for an unhandled exception finds it.
    run()


def _run_in(scope: Scope | None, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    before = switch(scope)
    try:
        return function(*args, **kwargs)
    finally:
        switch(before)
