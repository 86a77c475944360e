"""Runs one pipeline: a thread for its source and one for each sink, with only the store between them."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Event, Thread

from tachograph.config.paths import is_url, store_path
from tachograph.config.privacy import redacts_personal
from tachograph.model.errors import TachographError
from tachograph.model.values import counted
from tachograph.pipeline.config import Plan
from tachograph.pipeline.delivery import Delivery
from tachograph.pipeline.enricher import Enricher
from tachograph.pipeline.parts import Local
from tachograph.pipeline.progress import Bookkeeper, key_of
from tachograph.pipeline.sinks.base import Sink
from tachograph.pipeline.sources.base import Intake
from tachograph.store.protocol import Store
from tachograph.store.writer import redact_personal

_TICK_SECONDS = 0.1
_LONGEST_PAUSE = 10.0
_GRACE_SECONDS = 5.0


class Flow:
    def __init__(
        self,
        plan: Plan,
        store: Store,
        identity: str | None,
        *,
        enricher: Enricher | None = None,
        own_files: Iterable[Path] = (),
    ) -> None:
        """With an `identity` it goes on where it last stopped. `own_files` are not to be read back as logs."""
        self.plan = plan
        self._personal = plan.redaction.personal or redacts_personal()
        if self._personal:
            redact_personal(store)
        self.bookkeeper = Bookkeeper(store, identity)
        self.intake = Intake(self.bookkeeper, plan.mapping(), own_files)
        self.deliveries: list[Delivery] = []
        self.source_ended = Event()
        self._enricher = enricher or Enricher(plan.workspace_root)
        self._primed = Event()
        self._closing = Event()
        self._finished = False
        self._threads: list[Thread] = []
        self.bookkeeper.claim(plan.name)
        for sink in plan.sinks:
            self.add(sink)

    def add(self, sink: Sink) -> Delivery:
        source = self.plan.source
        whole_store = source.start_at if source.whole_store else None
        delivery = Delivery(sink, self.bookkeeper, self._enricher.fresh(), whole_store, personal=self._personal)
        self.deliveries.append(delivery)
        self._threads.append(_started(lambda: self._deliver(delivery)))
        return delivery

    def prime(self) -> None:
        """Take in what a source that starts at its end holds now."""
        name = f"{key_of(self.plan.source)}/primed"
        if self.plan.source.start_at == "end" and not self.bookkeeper.get(name, bool):
            self.intake.priming = True
            self.plan.source.read(self.intake)
            if self.intake.stopping.is_set():
                return
            self.intake.priming = False
        if not self._primed.is_set():
            self.bookkeeper.set(name, True)
            self._primed.set()

    def try_priming(self) -> None:
        """A failure is met again, and reported, when the source is read."""
        with suppress(Exception):
            self.prime()

    def read(self) -> None:
        """What the source holds now. A failure shows in `faults`."""
        try:
            self.prime()
            self.plan.source.read(self.intake)
            self.bookkeeper.report(self.plan.source, None)
        except Exception as error:
            self.bookkeeper.report(self.plan.source, error)

    def follow(self) -> None:
        """In the background, until the source ends or the flow is closed."""
        _started(self._follow)

    def flush(self, *, finished: bool = False) -> None:
        threads = [_started(partial(each.catch_up, flush=True, finished=finished)) for each in self.deliveries]
        for thread in threads:
            thread.join()

    def stop(self, *, finished: bool = False) -> None:
        """Have each sink make one last try. When the source is `finished`, so are its open turns."""
        self._finished = finished
        self.intake.stopping.set()
        self._closing.set()

    def wait(self, *, patiently: bool = True) -> None:
        """After `stop`. Without patience, a slow sink is left to catch up in the next run."""
        deadline = time.monotonic() + _GRACE_SECONDS
        for thread in self._threads:
            thread.join(None if patiently else max(0, deadline - time.monotonic()))
        self.bookkeeper.release()

    def faults(self) -> list[str]:
        parts = [self.plan.source, *(delivery.sink for delivery in self.deliveries)]
        refusals = [
            f"{each.sink.label}: refused {counted(each.refused, 'record')}" for each in self.deliveries if each.refused
        ]
        return [*(f"{part.label}: {fault}" for part in parts if (fault := self.bookkeeper.fault(part))), *refusals]

    def _follow(self) -> None:
        pause = _TICK_SECONDS
        while not self.intake.stopping.is_set():
            try:
                self.prime()
                for _ in self.plan.source.follow(self.intake):
                    self.bookkeeper.report(self.plan.source, None)
                    pause = _TICK_SECONDS
                break
            except Exception as error:
                self.bookkeeper.report(self.plan.source, error)
                if not self.plan.source.endless:
                    break
                pause = min(2 * pause, _LONGEST_PAUSE)
                self.intake.stopping.wait(pause)
        self.source_ended.set()

    def _deliver(self, delivery: Delivery) -> None:
        pause = _TICK_SECONDS
        while not self._closing.wait(pause):
            if self._primed.is_set():
                delivery.catch_up()
                pause = min(2 * pause, _LONGEST_PAUSE) if delivery.failing else _TICK_SECONDS
        if self._primed.is_set():
            delivery.catch_up(flush=True, finished=self._finished)


def own_files(plans: list[Plan], db_path: str | Path | None) -> list[Path]:
    """The store and the sinks' output. Raises if a sink would write over the store or over its own source."""
    store = store_path(None if is_url(db_path) else db_path)
    for plan in plans:
        taken = {store.resolve(), *([plan.source.file.resolve()] if isinstance(plan.source, Local) else [])}
        for sink in plan.sinks:
            if isinstance(sink, Local) and sink.file.resolve() in taken:
                raise TachographError(f"the sink {sink.label} would write to the store or to its own source")
    return [store, *(sink.file for plan in plans for sink in plan.sinks if isinstance(sink, Local))]


def _started(work: Callable[[], object]) -> Thread:
    thread = Thread(target=work, daemon=True, name="tachograph pipeline")
    thread.start()
    return thread
