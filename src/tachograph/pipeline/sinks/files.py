"""Sinks on the local disk. A crash between a write and the saving of the sink's place repeats nothing in them."""

import os
from pathlib import Path
from typing import BinaryIO, ClassVar

from tachograph.pipeline import encodings
from tachograph.pipeline.enricher import SessionEvent
from tachograph.pipeline.parts import Local, Text, library
from tachograph.pipeline.sinks.base import Batch, Count, Sink, Wait
from tachograph.store.files import private, replacing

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
