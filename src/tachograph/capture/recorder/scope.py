"""Where the running code records: which session, inside which event, as which agent.

The scope is a context variable, so it follows asyncio tasks. Once one is in use it follows threads and executors too.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache, partial, wraps
from itertools import count
from pathlib import Path
from typing import Any, Protocol

from msgspec import Struct
from msgspec.structs import replace

from tachograph.capture.recorder.recorder import Recorder, diversion
from tachograph.config.variables import Variable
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
    worker: object = None
    """The thread or task that was given this session for its agents."""
    program: "_Program | None" = None
    """Whose gift that was."""
    successor: "Scope | None" = None
    """Takes over from a scope that ended where it could not be left, as in a framework's callback."""

    def record(self, payload: Payload, call_id: str | None = None) -> str:
        return self.recorder.record(payload, call_id=call_id, parent=self.parent, actor=self.actor)

    def inside(self, parent: str | None, **changes: Any) -> "Scope":
        return replace(self, parent=parent or self.parent, **changes)


_current: ContextVar[Scope | None] = ContextVar("tachograph_scope", default=None)


class _Program:
    """The sessions that the program did not name."""

    def __init__(self) -> None:
        script = Path(sys.argv[0]).stem.lstrip("-") if sys.argv and sys.argv[0] != "-c" else ""
        moment = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        name = Variable.SESSION.text or f"{script or 'python'}-{moment}"
        self.scope = Scope(Recorder(name, route=ROUTE))
        self.holder: Any = None
        self.crowded = False
        self._numbers = count(2)
        self._lock = threading.Lock()

    def recorder_for(self, worker: object, name: str | None) -> Recorder:
        """Agents that run one after another on the main thread share the first session. Any other has its own."""
        if name:
            return self.scope.recorder if name == self.scope.recorder.name else named(name)
        with self._lock:
            main = threading.main_thread()
            free = self.holder is main or (hasattr(self.holder, "done") and self.holder.done())
            if self.holder is None or (free and not self.crowded and threading.current_thread() is main):
                self.holder = worker
                return self.scope.recorder
            self.crowded = True
            return named(f"{self.scope.recorder.name}-{next(self._numbers)}")


ROUTE = "live"
everywhere = False
"""Whether the taps record code that is in no scope. `tachograph.auto` turns it on."""
_programs: dict[tuple[str | None, ...], _Program] = {}


def _program() -> _Program:
    # A program that points us at another store, as a test suite does for each test, starts afresh there.
    key = (Variable.DB.text, Variable.HOME.text, os.environ.get("HOME"))
    return _programs.get(key) or _programs.setdefault(key, _Program())


def entered() -> Scope | None:
    scope = _current.get()
    while scope and scope.successor:
        scope = scope.successor
    lapsed = scope and scope.program and not scope.in_agent and scope.program is not _program()
    return None if lapsed or scope is NOWHERE else scope


def current() -> Scope:
    """The scope that was entered, or else the program's own session."""
    return entered() or _program().scope


def tapped() -> Scope | None:
    """Where a patched library records, or None where nobody asked for that."""
    scope = entered()
    if everywhere:
        return scope or _program().scope
    return scope if scope and (scope.chosen or scope.in_agent or scope.watchers) else None


def for_agent(resuming: str | None = None) -> Scope:
    """The scope for an agent that starts now. Agents that run at the same time keep separate sessions.

    `resuming` names the session in which its conversation has been so far, on whichever thread.
    """
    scope = current()
    if scope.chosen or scope.in_agent or scope.call:
        return scope
    worker = _worker()
    if scope.worker is not worker:
        program = _program()
        scope = replace(scope, recorder=program.recorder_for(worker, resuming), worker=worker, program=program)
        _follow_threads()
        _current.set(scope)  # For good: this worker's next turn belongs to the same session.
    return scope


def _worker() -> object:
    asyncio = sys.modules.get("asyncio")
    task = asyncio.current_task() if asyncio and asyncio._get_running_loop() else None
    return task or threading.current_thread()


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
    name: str, *, agent: str | None = None, db_path: str | os.PathLike[str] | None = None
) -> Iterator[Recorder]:
    """Record all that happens inside the block in the session with this name."""
    with within(choosing(named(name, agent, db_path))) as scope:
        yield scope.recorder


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
    return _named(_program(), name, agent, os.fspath(db_path) if db_path else None)


@lru_cache(maxsize=32)  # Each holds its store open.
def _named(_: _Program, name: str, agent: str | None, db_path: str | None) -> Recorder:
    """The same recorder for each turn of a conversation, so that it knows what it has already seen."""
    return Recorder(name, agent, db_path, ROUTE)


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
