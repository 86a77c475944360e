"""Sinks on the local disk. A crash between a write and the saving of the sink's place repeats nothing in them."""

import os
from collections.abc import Iterable
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import BinaryIO, ClassVar

from tachograph.evidence.chain import Sealed
from tachograph.model.errors import TachographError
from tachograph.pipeline import encodings
from tachograph.pipeline.enricher import SessionEvent
from tachograph.pipeline.parts import Local, Text, library
from tachograph.pipeline.sinks.base import Batch, Count, Sink, Wait
from tachograph.store.files import private, replacing
from tachograph.store.protocol import Store
from tachograph.store.pseudonyms import head_of
from tachograph.store.sqlite import SQLiteStore
from tachograph.store.writer import Writer

_LOOK_BACK = 32 * 2**20


class FileSink(Local, Sink, kw_only=True):
    path: Text
    endings: ClassVar[tuple[str, ...]] = ()

    def needs_consent(self, folder: Path) -> str | None:
        """Recorded text added to a shell's profile or a Makefile would be run."""
        file = self.file.resolve()
        if not file.is_relative_to(folder.resolve()):
            return f"write outside its folder, to {file}"
        if self.endings and file.suffix.lower() not in self.endings:
            return f"write to {file.name}, which does not end in {self.endings[0]}"
        return None


class JsonlSink(FileSink, tag="jsonl", kw_only=True):
    endings = (".jsonl", ".ndjson", ".json")

    def write(self, batch: Batch) -> None:
        lines = [encodings.json_line(item) for item in batch.items]
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with open(self.file, "a+b", opener=private) as file:
            file.write(_unwritten(lines, file) if batch.retried else b"".join(lines))
            file.flush()
            os.fsync(file.fileno())


def _unwritten(lines: list[bytes], file: BinaryIO) -> bytes:
    """What the end of the file lacks of these lines, beginning with the rest of one that was cut short."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - max(_LOOK_BACK, sum(map(len, lines)))))
    *whole, cut = file.read().split(b"\n")
    written = set(whole)
    missing = b"".join(line for line in lines if line[:-1] not in written)
    return missing.removeprefix(cut) if missing.startswith(cut) else b"\n" + missing


class ParquetSink(FileSink, tag="parquet", kw_only=True):
    """A folder with a file for each batch, since a Parquet file cannot be added to."""

    batch_size: Count = 20_000
    flush_seconds: Wait = 10
    only_events = True

    def check(self) -> None:
        library("pyarrow", "parquet")

    def write(self, batch: Batch) -> None:
        self.file.mkdir(parents=True, exist_ok=True)
        with replacing(self.file / f"{batch.name}.parquet") as file:
            encodings.write_parquet((item for item in batch.items if isinstance(item, SessionEvent)), file)


class SqliteSink(FileSink, tag="sqlite", kw_only=True):
    """Another store, holding whole sessions under their own seal."""

    endings = (".db", ".sqlite", ".sqlite3")
    only_events = True
    takes_sealed = True
    is_copy = True

    def write(self, batch: Batch) -> None:
        with closing(SQLiteStore(self.file, batch.store.keys, create=True)) as copy:
            with copy.transaction():
                for session, events in groupby(batch.sealed, lambda event: event.session):
                    _extend(copy, batch.store, session, list(events))
            if erased := {event.session for event in batch.sealed if event.kind == "erasure"}:
                erase_likewise(copy, batch.store, erased)


def erase_likewise(copy: Store, store: Store, sessions: Iterable[str]) -> None:
    """A copy verifies only with the notes of erasure, so it gets all the events up to those."""
    changed = []
    for original in filter(None, (head_of(store, session) for session in sessions)):
        events = list(store.sealed(original.session))
        if any(event.kind == "erasure" for event in events) or original.margin:
            with copy.transaction():
                _extend(copy, store, original.session, events)
                head = Writer(copy, original.session).head()
                head.name, head.margin = original.name, original.margin
                copy.append([], head.vouch(store.keys.current))
                copy.rewrite(original.session, [event for event in events if not event.is_original])
            changed.append(original.session)
    if changed:
        copy.scrub(changed)


def _extend(copy: Store, store: Store, session: str, events: list[Sealed]) -> None:
    """Links and marks are copied as they are, so that what was altered in the original does not verify in the copy."""
    if (original := store.head(session)) is None:
        return
    head = Writer(copy, session, original.name).head()
    if events[0].sequence > head.length:  # A chain verifies only from its first link.
        events = list(store.sealed(session))
    if new := [event for event in events if event.sequence >= head.length]:
        if head.length and new[0].link(head.hash) != new[0].hash:
            raise TachographError(f"it holds another record of session {session}; move it away to start a new one")
        head.length, head.hash = new[-1].sequence + 1, new[-1].hash
        head.doubted = head.doubted or (original.doubted if original.holds(store.keys) else head.length)
        head.attestation = original.attestation if head.length == original.length else head.attestation
        head.margin = original.margin
        copy.append(new, head.vouch(store.keys.current))
