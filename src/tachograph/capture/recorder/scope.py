"""Where the running code records: which session, inside which event, as which agent.

The scope is a context variable, so it follows asyncio tasks. Once one is in use it follows threads and executors too,
until one of them takes up somebody else's work.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, Protocol

from msgspec import Struct
from msgspec.structs import replace

from tachograph.capture.recorder import program as programs
from tachograph.capture.recorder import workers
from tachograph.capture.recorder.harmless import harmless
from tachograph.capture.recorder.identity import identify, identity_of
from tachograph.capture.recorder.program import ROUTE as ROUTE
from tachograph.capture.recorder.program import Program
from tachograph.capture.recorder.recorder import Recorder, diversion
from tachograph.capture.recorder.undecided import Undecided
from tachograph.model.payloads import Payload, ToolResult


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
    """The request, the agent's run or the program's own block that it belongs to."""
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

    def __init__(self) -> None:
        self.owner = workers.running()


everywhere = False
"""Whether the taps record code that is in no scope. `tachograph.auto` turns it on."""
sees_models = False
"""Whether anything is in place that could show a model's request."""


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
    _follow_workers()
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
    return Scope(recorder, watchers=scope.watchers, chosen=True, job=Job())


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
def _follow_workers() -> None:
    workers.follow_threads(entered, switch)
    workers.follow_queues(_sender, _took)


def _sender() -> Recorder | None:
    scope = _current.get() and entered()
    return scope.recorder if scope and scope.is_bound else None


def _took(sender: Recorder | None, keeps_taking: bool) -> None:
    """A thread or task that was started for one job leaves its session on taking work that was sent from outside."""
    scope = _current.get() and entered()
    if not (scope and scope.job) or sender is scope.recorder or scope.job.owner == workers.running():
        return
    is_a_bare_thread = scope is workers.started_with.get()
    # What comes from no session may be the input of a program that has named one, or come from a server's own loop.
    is_foreign = sender is not None or (is_a_bare_thread and not scope.chosen)
    if is_foreign and (is_a_bare_thread or keeps_taking):
        switch(None)
