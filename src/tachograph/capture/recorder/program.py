"""The sessions of the running program: its own, one for each further conversation, and those that it names."""

import os
import re
import sys
import threading
import time
from itertools import count
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from tachograph.capture.recorder.harmless import harmless
from tachograph.capture.recorder.outside import Outside
from tachograph.capture.recorder.recorder import Recorder, diversion
from tachograph.capture.recorder.workers import current_task
from tachograph.config.variables import Variable

ROUTE = "live"

_KEPT_WARM = 256
"""Any other session is read back from the store when it goes on."""

_Name = tuple[str, str | None, str | None]


class Program:
    def __init__(self, name: str | None = None, db_path: str | None = None, route: str = ROUTE) -> None:
        script = Path(sys.argv[0]).stem.lstrip("-") if sys.argv and sys.argv[0] != "-c" else ""
        self._moment = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        self.is_named = bool(Variable.SESSION.text) and not name
        label = Variable.SESSION.text if self.is_named else f"{name or script or 'python'}-{self._moment}"
        self.recorder = Recorder(label, db_path=db_path, route=route)
        self._db_path, self._route, self._pid = db_path, route, os.getpid()
        self._holder: Any = None
        self._crowded = False
        self.has_conversed = False
        self.only_conversation: Recorder | None = None
        """Its session, while the program has had just one and has served no request."""
        self._numbers = count(2)
        self._in_use: WeakValueDictionary[_Name, Recorder] = WeakValueDictionary()
        self._warm: dict[Recorder, None] = {}
        self._renamed: dict[str, str] = {}
        self._lock = threading.RLock()
        self._outside: Outside | None = None
        self._latest: Recorder | None = None
        """The conversation that last began a turn."""

    def outside(self) -> Recorder:
        """The session for what happens outside any conversation, and so could be anyone's."""
        with self._lock:
            stretch = self._outside
            if stretch and stretch.pid == os.getpid():
                return stretch.home
            latest, home = self._latest, self.another()
        stretch = self._outside = Outside(home)
        if latest:
            stretch.lies_beside(latest)
        return home

    def place_the_rest(self) -> None:
        """At the end. Only if there was one session is it known whose that was."""
        stretch = self._outside
        if diversion.recorder or not (stretch and stretch.pid == os.getpid()):
            return
        own = [self.recorder] if self._holder or self.recorder._writer else []
        sessions = [one for one in {*self._warm, *own} - {stretch.home} if not one.seen.has_moved]
        if len(sessions) == 1:
            self._outside = None
            with harmless:
                stretch.move(sessions[0])

    def named(
        self, name: str, agent: str | None = None, db_path: str | None = None, project: str | None = None
    ) -> Recorder:
        """The same recorder for each turn of a conversation, so that it knows what it has already seen."""
        if (name, agent, db_path) == (self.recorder.name, None, None):
            return self.recorder
        with self._lock:
            if not (recorder := self._in_use.get((name, agent, db_path))):
                recorder = self._in_use[name, agent, db_path] = Recorder(
                    name, agent, db_path or self._db_path, self._route, project
                )
            self._warm.pop(recorder, None)
            self._warm[recorder] = None
            if len(self._warm) > _KEPT_WARM:
                del self._warm[next(iter(self._warm))]
            return recorder

    def own(self, name: str) -> Recorder:
        """For a name that we made up. It stays in the project where the program began."""
        return self.named(name, project=self.recorder.project)

    def of_conversation(self, id: str) -> Recorder:
        """For a conversation that has an id of the program's. Any process goes on where the last one stopped."""
        recorder = self.named(self._renamed.get(id, id))
        recorder.recall()
        return recorder

    def begin_anew(self, id: str) -> None:
        """An earlier run used this id too, and the program has kept nothing of that conversation."""
        earlier = self.named(id)
        if earlier.session and earlier.writer.store.head(earlier.session):
            self._renamed[id] = f"{id}-{self._moment}-{next(self._numbers)}"

    def another(self) -> Recorder:
        """A new session. A forked worker counts on from the same number as its siblings, so it adds its own."""
        worker = "" if os.getpid() == self._pid else f"-{os.getpid()}"
        recorder = self.own(f"{self.recorder.name}{worker}-{next(self._numbers)}")
        recorder.seen.recalled = not self.is_named  # No earlier run can have had the name.
        return recorder

    def unshared(self) -> Recorder:
        """A new session that no other run writes to, even if it was given the same name."""
        return self.own(f"{self.recorder.name}-{self._moment}-{os.getpid()}-{next(self._numbers)}")

    def waiting_for(self, tool: str, arguments: object) -> list[Recorder]:
        """The sessions whose model has asked for this call."""
        with self._lock:
            recent = [self.recorder, *self._warm]
        return [recorder for recorder in recent if recorder.seen.waits_for(tool, arguments, exactly=True)]

    def converses_in(self, recorder: Recorder, *, served: bool) -> None:
        with self._lock:
            if recorder is self.recorder and self._holder is None:
                self._holder = True
            is_only = not served and (not self.has_conversed or recorder is self.only_conversation)
            self.has_conversed, self.only_conversation = True, recorder if is_only else None
            stretch, before, self._latest = self._outside, self._latest, recorder
            if before not in (None, recorder):
                self._outside = None
        if stretch and before is not recorder:
            stretch.lies_beside(recorder)

    def first_or_another(self) -> Recorder:
        with self._lock:
            if self._holder is None and os.getpid() == self._pid:
                self._holder = True
                return self.recorder
        return self.another()

    def keeps_to_one(self) -> bool:
        """Who names the program's session asks for one: agents that run in turn on the main thread share it."""
        if not self.is_named:
            return False
        main, thread, task = threading.main_thread(), threading.current_thread(), current_task()
        with self._lock:
            free = self._holder is main or (hasattr(self._holder, "done") and self._holder.done())
            if self._holder in (None, task or thread) or (free and not self._crowded and thread is main):
                self._holder = task or thread
                return True
            self._crowded = True
            return False


def is_of_the_same_run(name: str, first: str) -> bool:
    """Whether a session is a later conversation of the unnamed run whose own session is `first`."""
    is_made_up = re.search(r"-\d{8}-\d{6}-[0-9a-f]{4}$", first)
    return bool(is_made_up and re.fullmatch(rf"{re.escape(first)}(?:-\d+){{1,2}}", name))


_programs: dict[tuple[str | None, ...], Program] = {}


def running() -> Program:
    # A program that points us at another store, as a test suite does for each test, starts afresh there.
    key = (Variable.DB.text, Variable.HOME.text, os.environ.get("HOME"))
    return _programs.get(key) or _programs.setdefault(key, Program())
