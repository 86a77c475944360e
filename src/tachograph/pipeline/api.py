"""Pipelines from Python."""

import atexit
import os
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Self

import msgspec

from tachograph.analysis.chapters.structure import REFINED_SUMMARY, TurnSummaryUpdate
from tachograph.govern.ruling import Ruling
from tachograph.govern.sessions import Guard
from tachograph.ingest.containers import Record, line_record
from tachograph.ingest.feed import Feed
from tachograph.model.errors import TachographError
from tachograph.model.event import Draft, Origin, stable_id
from tachograph.model.payloads import Note
from tachograph.model.values import Json, plain
from tachograph.pipeline import config
from tachograph.pipeline.delivery import Delivery
from tachograph.pipeline.enricher import Enricher, SessionEvent
from tachograph.pipeline.flow import Flow, own_files
from tachograph.pipeline.progress import log
from tachograph.pipeline.sinks.base import Alert, Batch, Content, Sink
from tachograph.pipeline.sinks.local import call_back
from tachograph.pipeline.sources.base import Source
from tachograph.pipeline.sources.files import ReplaySource
from tachograph.store.opening import open_store
from tachograph.store.writer import Writer

_CONTENTS: dict[type, Content] = {SessionEvent: "events", TurnSummaryUpdate: "turn_summaries", Alert: "findings"}


class _Subscriber(Sink, tag="subscriber", kw_only=True):
    number: int
    callbacks: dict[Content, Callable[[Json], object]]

    @property
    def target(self) -> str:
        return str(self.number)

    def write(self, batch: Batch) -> None:
        for item in batch.items:
            try:
                call_back(self.callbacks[_CONTENTS[type(item)]], item)
            except Exception:
                log.exception("a subscriber raised")


class Pipeline:
    """One source and its sinks. It opens the store only when it first needs it."""

    def __init__(
        self,
        plan: config.Plan,
        identity: str | None = None,
        enricher: Enricher | None = None,
        db_path: str | Path | None = None,
    ) -> None:
        self._plan, self._identity, self._db_path = plan, identity, db_path
        self._enricher = enricher or Enricher(plan.workspace_root)
        self._running: Flow | None = None
        self._feed: Feed | None = None
        self._subscribers: list[Delivery] = []
        self._following = False

    @classmethod
    def create(
        cls,
        *,
        source: Mapping[str, Json] | None = None,
        mapping: str | None = None,
        sinks: Iterable[Mapping[str, Json]] = (),
        name: str | None = None,
        enricher: Enricher | None = None,
        db_path: str | Path | None = None,
    ) -> Self:
        """The source and the sinks are written as in the config. With a `name`, it goes on where it last stopped."""
        written = {"name": name or "python", "adapter": {"mapping": mapping}, "sinks": list(map(_typed, sinks))}
        (plan,) = config.plans_of([written | ({"source": _typed(source)} if source else {})], Path.cwd(), "Pipeline")
        plan.check("Pipeline")
        if source is None:
            plan.source = Source()  # type: ignore[assignment]
        return cls(plan, name and stable_id("python", Path.cwd(), name), enricher, db_path)

    @classmethod
    def from_config(
        cls,
        path: str | os.PathLike[str] | None = None,
        name: str | None = None,
        *,
        enricher: Enricher | None = None,
        db_path: str | Path | None = None,
    ) -> Self:
        """A config with several pipelines needs the `name` of one."""
        found = config.load(path)
        plans = found.named([name] if name else [])
        if len(plans) != 1:
            raise TachographError(f"{found.path} has {len(plans)} pipelines" + ("; name one" if plans else ""))
        found.approve(plans)
        return cls(plans[0], found.identity(plans[0]), enricher, db_path)

    def score_tool_call(self, call: Mapping[str, Json]) -> Ruling:
        """Assess `{"tool_name": ..., "tool_input": ...}`. Nothing is run, stored or enforced."""
        return self._guard.score(call)

    def subscribe(
        self,
        on_event: Callable[[SessionEvent], object] | None = None,
        *,
        on_turn_summary: Callable[[TurnSummaryUpdate], object] | None = None,
        on_finding: Callable[[Alert], object] | None = None,
    ) -> None:
        """They have been called by the time that `push`, `replay` or `flush` returns. If one raises, that is logged."""
        given = zip(_CONTENTS.values(), (on_event, on_turn_summary, on_finding), strict=True)
        callbacks: dict[Content, Json] = {content: callback for content, callback in given if callback}
        sink = _Subscriber(number=len(self._subscribers), callbacks=callbacks, send=list(callbacks))
        self._subscribers.append(self._flow.add(sink))

    def push(self, *records: Json) -> None:
        """Records of a log, each as a value or as a line of JSON."""
        flow = self._flow
        flow.prime()
        self._feed = self._feed or Feed(flow.bookkeeper.store, "python", flow.intake.mapping)
        read = [line_record(f"{each}\n") if isinstance(each, str) else Record(plain(each)) for each in records]
        flow.intake.push(self._feed, read, last=True)
        self._notify()

    def push_turn_summary(self, update: TurnSummaryUpdate) -> None:
        """Publish a better summary under a higher version. It is sealed into the session as a note."""
        flow = self._flow
        flow.prime()
        note, store = Note(REFINED_SUMMARY, msgspec.to_builtins(update)), flow.bookkeeper.store
        with store.transaction():
            if flow.bookkeeper.first(update.session_id) is None:
                flow.bookkeeper.join(update.session_id, at_end=True)
            draft = Draft(note, Origin("pipeline"), f"{REFINED_SUMMARY}/{update.turn_id}/{update.version}")
            Writer(store, update.session_id).append([draft])
        self._notify()

    def replay(self, path: str | os.PathLike[str]) -> None:
        """Push a whole log, or a folder of logs, and flush."""
        self._flow.prime()
        ReplaySource(path=os.fspath(path)).read(self._flow.intake)
        self.flush()

    def run(self, *, once: bool = False) -> None:
        """Follow the source until it ends or `close` is called; or, `once`, take only what it holds now."""
        if once:
            self._flow.read()
            self._flow.flush(finished=not self._plan.source.endless)
        else:
            self.start()._flow.source_ended.wait()
            if self._running:
                self.flush()

    def start(self) -> Self:
        """Follow the source in the background."""
        if not self._following:
            self._following = True
            self._flow.try_priming()
            self._flow.follow()
        return self

    def flush(self) -> None:
        """End the open turns, and wait for each sink to try what is waiting for it. `faults` tells how that went."""
        self._flow.flush(finished=True)

    def faults(self) -> list[str]:
        """What is wrong with the source or a sink just now."""
        return self._flow.faults()

    def close(self) -> None:
        """Also done when the program exits."""
        flow, self._running = self._running, None
        if flow:
            atexit.unregister(self.close)
            self._feed, self._subscribers, self._following = None, [], False
            flow.stop(finished=not flow.bookkeeper.lasting)
            flow.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _guard(self) -> Guard:
        return Guard(workspace_root=self._enricher.workspace_root)

    @property
    def _flow(self) -> Flow:
        if self._running is None:
            own, store = own_files([self._plan], self._db_path), open_store(self._db_path, create=True)
            self._running = Flow(self._plan, store, self._identity, enricher=self._enricher, own_files=own)
            atexit.register(self.close)
        return self._running

    def _notify(self) -> None:
        for delivery in self._subscribers:
            delivery.catch_up()


def _typed(part: Mapping[str, Json]) -> dict[str, Json]:
    return {key: os.fspath(value) if isinstance(value, os.PathLike) else value for key, value in part.items()}
