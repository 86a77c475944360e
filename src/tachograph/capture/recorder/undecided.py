"""An agent starts, or a server takes a request, before anything shows which conversation that belongs to."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from tachograph.capture.recorder.harmless import harmless
from tachograph.capture.recorder.program import Program
from tachograph.capture.recorder.recorder import Recorder, diversion, new_call_id, written
from tachograph.model import moves
from tachograph.model.event import Draft
from tachograph.store.writer import Writer

_MOST_HELD = 32
_MOST_WAITING = 1024
_PATIENCE = 1.0
"""The seconds for which anything is held in memory alone."""

_waiting: "dict[Undecided, None]" = {}
"""Those that hold something back."""


class Undecided(Recorder):
    """A front on a recorder that is chosen as late as can be: by the first model request, which shows the history.

    If anything has to be recorded before that, it gets a new session. What can wait is held, and soon committed to a
    stopgap, which either becomes its session or is left behind.
    """

    is_conversation = True

    def __init__(self, program: Program, *, served: bool = False) -> None:
        """A request that is `served` never gets the program's own session, which holds whatever belongs to nobody."""
        self.program = program
        self.actor = None
        self.requests = 0
        self.user: str | None = None
        """Whom it serves, if that is known. It never joins another person's session."""
        self.target: Recorder | None = None
        self.is_named = False
        """Whether the program gave its conversation an id."""
        self.is_taken = served
        """Whether an agent or a conversation has begun in it."""
        self._served = served
        self._fresh = program.another if served else program.first_or_another
        self._held: list[tuple[str, Callable[[], str]]] = []
        self._dispensable = 0
        self._timer: threading.Timer | None = None
        self._stopgap: Recorder | None = None
        self._in_stopgap: list[str] = []
        """The ids of its events."""
        self._saved = 0
        """How many of those that are held it has."""
        self._is_saving = False
        self._ids: dict[str, str] = {}
        self._lock = threading.RLock()

    def settle(self, recorder: Recorder | None = None) -> Recorder:
        """The first choice stands."""
        with self._lock:
            if self._is_saving and self._stopgap:
                return self._stopgap
            if self.target is None:
                self.target = recorder or self._stopgap or self._fresh()
                if self.is_conversation:
                    self.program.converses_in(self.target, served=self._served)
                _waiting.pop(self, None)
                if self._timer:
                    self._timer.cancel()
                if self.target is self._stopgap:
                    del self._held[: self._saved]
                while self._held:
                    provisional, record = self._held.pop(0)
                    self._ids[provisional] = record()
                if self._stopgap and self._stopgap is not self.target:
                    leave(self._stopgap, self.target, self._in_stopgap)
            return self.target

    def save(self) -> None:
        """Commit what is held, so that a kill cannot lose it, and leave the choice open."""
        with self._lock, harmless:
            if self.target or self._is_saving or diversion.recorder:
                return
            self._stopgap = self._stopgap or (self.program.unshared() if self.program.is_named else self._fresh())
            if self._timer:
                self._timer.cancel()
            self._is_saving = True
            try:
                for provisional, record in self._held[self._saved :]:
                    self._saved += 1
                    self._ids[provisional] = record()
            finally:
                self._is_saving = False

    def _save_soon(self) -> None:
        """Most turns show their conversation in a moment, and so leave no stopgap behind."""
        if self._stopgap:
            self.save()
        elif not self._timer:
            self._timer = threading.Timer(_PATIENCE, self.save)
            self._timer.daemon = True
            with suppress(RuntimeError):  # The interpreter is ending, and will settle it.
                self._timer.start()

    def take(self) -> bool:
        """Only one conversation may have what was prepared for the next."""
        with self._lock:
            was_free, self.is_taken = not self.is_taken, True
            return was_free

    def take_up(self, conversation: str) -> None:
        """Settle on the session of a conversation that has an id."""
        with self._lock:
            if self.target is None:
                self.is_named = True
                self.settle(self.program.of_conversation(conversation))

    def flush(self) -> None:
        """Its work is over, so what it holds back can wait no longer."""
        if len(self._held) > self._dispensable:
            self.settle()

    def if_placed(self, record: Callable[[], str]) -> None:
        """For what is worth no session of its own."""
        with self._lock:
            if self.target:
                record()
            elif len(self._held) > self._dispensable:  # It will have a session in any case.
                self.once_placed(record)
            elif self._dispensable < _MOST_HELD // 2:
                self._dispensable += 1
                self._held.append((new_call_id(), record))

    def once_placed(self, record: Callable[[], str]) -> str:
        with self._lock:
            if len(self._held) >= _MOST_HELD:
                self.settle()
            if self.target:
                return record()
            self._held.append((provisional := new_call_id(), record))
            _waiting[self] = None
            self._save_soon()
        if len(_waiting) > _MOST_WAITING:
            next(iter(list(_waiting)), self).settle()
        return provisional

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # Copying or inspecting it decides nothing.
            raise AttributeError(name)
        return getattr(self.settle(), name)

    @property
    def writer(self) -> Writer:
        return self.settle().writer

    def write(self, drafts: list[Draft]) -> list[str]:
        target, ids = self.settle(), self._ids
        new = target.write([replace(one, parent=ids[one.parent]) if one.parent in ids else one for one in drafts])
        if self._is_saving:
            self._in_stopgap += new
        return new


def leave(source: Recorder, target: Recorder, ids: list[str]) -> None:
    """Set aside the events that have been recorded again in their conversation."""
    if any(ids) and target.write([moves.arrival(source.session or "")])[0]:
        source.write(moves.departure(target.session or "", ids))
        source.seen.has_moved = True
        written.forget(source.session)


def settle_all() -> None:
    for front in list(_waiting):
        front.settle()
