"""A source, and the intake through which it fills the store."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from threading import Event
from typing import ClassVar, Literal

from tachograph.ingest.containers import MAX_RECORD_SIZE, Record
from tachograph.ingest.feed import Feed
from tachograph.ingest.imported import Imported
from tachograph.ingest.importer import Importer
from tachograph.ingest.mapping import Mapping
from tachograph.model.values import Json
from tachograph.pipeline.parts import Part
from tachograph.pipeline.progress import Bookkeeper, key_of, log

TOO_LARGE = f"is over the limit of {MAX_RECORD_SIZE // 2**20} MB"


class Source(Part, kw_only=True):
    start_at: Literal["beginning", "end"] = "beginning"
    """Where the sinks begin, the first time. The store takes all there is, as half a session would be misjudged."""

    endless: ClassVar[bool] = False
    whole_store: ClassVar[bool] = False

    def read(self, intake: "Intake") -> None:
        """Take what is there now."""

    def follow(self, intake: "Intake") -> Iterator[None]:
        """Take what comes until there can be no more, or `intake.stopping` is set. Yield whenever all is well."""
        self.read(intake)
        yield

    def poll(self, intake: "Intake", seconds: float) -> Iterator[None]:
        while not intake.stopping.is_set():
            self.read(intake)
            yield
            intake.stopping.wait(seconds)


class Intake:
    def __init__(self, bookkeeper: Bookkeeper, mapping: Mapping | None, own_files: Iterable[Path] = ()) -> None:
        self.bookkeeper = bookkeeper
        self.mapping = mapping
        self.own_files = [path.resolve() for path in own_files]
        """The store and the sinks' output, which may lie in a watched folder and must not be read back."""
        self.stopping = Event()
        self.priming = False
        """While set, the sinks are spared what comes in."""
        self.events = 0
        self._warned: set[str] = set()

    @cached_property
    def importer(self) -> Importer:
        return Importer(self.bookkeeper.store, self.mapping, following=True)

    def feed(self, source: Source) -> Feed:
        """One that goes on where the source's last feed stopped."""
        bookmark = self.bookkeeper.bookmark(f"{key_of(source)}/feed") if self.bookkeeper.lasting else None
        return Feed(self.bookkeeper.store, source.label, self.mapping, bookmark=bookmark)

    def push(self, feed: Feed, records: list[Record], position: Json = None, *, last: bool = False) -> None:
        """The events, the source's position and the pipeline's claim to the sessions are committed together."""
        feed.imported = Imported()
        with self.bookkeeper.store.transaction():
            feed.push(records, position, last=last)
            self.admit(feed.imported)

    def admit(self, imported: Imported) -> None:
        self.events += imported.events
        for session in imported.sessions:
            self.bookkeeper.join(session, at_end=self.priming)
        for warning in imported.warnings:
            self.warn(warning)

    def warn(self, warning: str) -> None:
        if warning not in self._warned:
            self._warned.add(warning)
            log.warning("%s", warning)
