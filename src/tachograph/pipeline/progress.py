"""What a pipeline remembers: which sessions are its own, how far each part has got, and what is going wrong."""

import logging
import os
from typing import TypeVar

import msgspec
from msgspec import Struct

from tachograph.analysis.status import born_at
from tachograph.model.errors import TachographError
from tachograph.model.event import stable_id
from tachograph.pipeline.parts import Part
from tachograph.store.protocol import Store

T = TypeVar("T")

log = logging.getLogger("tachograph.pipeline")


class Runner(Struct, frozen=True):
    pid: int
    born: float
    """Process ids are used again."""

    @classmethod
    def of(cls, pid: int) -> "Runner | None":
        return None if (born := born_at(pid)) is None else cls(pid, born)


class Bookkeeper:
    """Kept in the store's bookmarks. A pipeline with no identity, such as a replay, keeps it in memory."""

    def __init__(self, store: Store, identity: str | None) -> None:
        self.store = store
        self._identity = identity
        self._memory: dict[str, str] = {}

    def get(self, name: str, kind: type[T]) -> T | None:
        text = self.store.bookmark(self.bookmark(name)) if self._identity else self._memory.get(name)
        return None if text in (None, "null") else msgspec.json.decode(text or "", type=kind)

    def set(self, name: str, value: object) -> None:
        text = msgspec.json.encode(value).decode()
        if self._identity:
            self.store.set_bookmark(self.bookmark(name), text)
        else:
            self._memory[name] = text

    def bookmark(self, name: str) -> str:
        return f"pipeline/{self._identity}/{name}"

    @property
    def lasting(self) -> bool:
        return self._identity is not None

    def join(self, session: str, *, at_end: bool = False) -> None:
        """Make a session the pipeline's own: whole, or from its next event on."""
        if not at_end and self.first(session) is not None:
            return
        with self.store.transaction():
            if self.first(session) is None:
                count = self.members()
                self.set(f"member/{count}", session)
                self.set("members", count + 1)
            head = self.store.head(session)
            self.set(f"first/{session}", head.length if head and at_end else 0)

    def members(self) -> int:
        return self.get("members", int) or 0

    def member(self, number: int) -> str | None:
        """The pipeline's sessions are numbered as they join."""
        return self.get(f"member/{number}", str)

    def first(self, session: str) -> int | None:
        """The sequence at which sinks begin. None for a session that is not the pipeline's."""
        return self.get(f"first/{session}", int)

    def runner(self) -> int | None:
        """The id of the process that is running the pipeline."""
        runner = self.get("runner", Runner)
        return runner.pid if runner and runner == Runner.of(runner.pid) else None

    def claim(self, name: str) -> None:
        """Two runners would each send everything."""
        with self.store.transaction():
            if pid := self.runner():
                raise TachographError(f"the pipeline {name!r} is already running, in process {pid}")
            self.set("runner", Runner.of(os.getpid()))

    def release(self) -> None:
        self.set("runner", None)

    def fault(self, part: Part) -> str | None:
        return self.get(f"{key_of(part)}/fault", str)

    def report(self, part: Part, error: Exception | None) -> None:
        """Keep how a part's last try went, and log it if that is news."""
        kind = "" if isinstance(error, TachographError) else f"{type(error).__name__}: "
        fault = None if error is None else f"{kind}{error}"
        try:
            if fault == self.fault(part):
                return
            self.set(f"{key_of(part)}/fault", fault)
        except TachographError as failure:  # The store itself is failing.
            fault = fault or str(failure)
        log.warning("%s: %s", part.label, fault or "working again")


def key_of(part: Part) -> str:
    """It stays the same when the config is reordered or other keys change."""
    return stable_id(part.__struct_config__.tag, part.target)
