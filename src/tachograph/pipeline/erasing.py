"""Carries a store's erasures into the files that its sinks have written."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from tachograph.evidence.chain import pseudonym
from tachograph.evidence.redaction import Redactor
from tachograph.model.errors import TachographError
from tachograph.model.values import Json
from tachograph.pipeline.encodings import json_line
from tachograph.pipeline.parts import library
from tachograph.pipeline.sinks.base import Sink
from tachograph.pipeline.sinks.copy import Copy
from tachograph.pipeline.sinks.files import FileSink
from tachograph.store.erasure import Unwanted, is_held
from tachograph.store.files import replacing
from tachograph.store.protocol import Store
from tachograph.store.pseudonyms import head_of
from tachograph.store.sqlite import SQLiteStore
from tachograph.store.tombstones import Tombstones
from tachograph.store.unwanted import MASK
from tachograph.store.writer import clues_bookmark

_OUTLETS = "outlets"
_TELLING_START = 6
_KEEP_NOTHING = ("console", "callback")


class Outlet(Struct, frozen=True):
    """Somewhere that a sink has sent events."""

    type: str
    label: str
    path: str | None = None

    @classmethod
    def of(cls, sink: Sink) -> "Outlet":
        path = str(sink.file.absolute()) if isinstance(sink, FileSink) else None
        return cls(str(sink.__struct_config__.tag), sink.label, path)


def outlets(store: Store) -> list[Outlet]:
    return msgspec.json.decode(store.bookmark(_OUTLETS) or "[]", type=list[Outlet])


def register(store: Store, outlet: Outlet) -> None:
    """Before anything is sent there."""
    if outlet.type not in _KEEP_NOTHING and outlet not in outlets(store):
        with store.transaction():
            store.set_bookmark(_OUTLETS, msgspec.json.encode([*outlets(store), outlet]).decode())


def sweep(store: Store, outlet: Outlet, sessions: Collection[str] | None, value: Unwanted | None = None) -> None:
    """Take out of a local outlet what was erased from these sessions, or from any. Raises if it is out of reach."""
    if outlet.path is None:
        raise TachographError("it is on another system")
    path, chosen = Path(outlet.path), None if sessions is None else set(map(pseudonym, sessions))
    if not path.exists():
        raise TachographError("it is no longer there")
    if outlet.type == "sqlite":
        with closing(SQLiteStore(path, store.keys)) as copy:
            copied = [head.session for head in copy.heads() if chosen is None or pseudonym(head.session) in chosen]
            Copy(copy, store).erase_likewise(copied)
    elif outlet.type == "parquet":
        mend = _mender(store, chosen, value)
        for file in sorted(path.glob("*.parquet")):
            _sweep_parquet(file, mend)
    elif path.is_file():
        _sweep_lines(path, _mender(store, chosen, value))


def _mender(store: Store, chosen: set[str] | None, value: Unwanted | None) -> Callable[[Json], Json]:
    """What becomes of a row. None drops it."""

    @cache
    def about(session: str) -> tuple[Tombstones, int, Redactor | None] | None:
        head = head_of(store, session)
        if head is None or (chosen is not None and pseudonym(session) not in chosen):
            return None
        events = list(store.sealed(head.session))
        emptied = next((event.sequence for event in events if event.content), len(events))
        redactor = Redactor(store.keys.first)
        redactor.clues.merge(clues := store.bookmark(clues_bookmark(session)) or "")
        found = Tombstones.of(store, session), emptied, redactor if clues else None
        return None if is_held(head, events) else found

    def mend(row: Json) -> Json:
        if not (isinstance(row, dict) and (found := about(str(row.get("session"))))):
            return row
        tombstones, emptied, redactor = found
        if tombstones.before is not None and _sequence(row) < emptied:
            return None
        text = redactor.encode(row) if redactor else msgspec.json.encode(row).decode()
        mended = msgspec.json.decode(tombstones.mask(text))
        return _without_start(value, value.mask(mended)) if value else mended

    return mend


def _without_start(value: Unwanted, row: Json) -> Json:
    """A summary or a column of excerpts can break off in the middle of the value."""
    if isinstance(row, dict):
        return {name: _without_start(value, member) for name, member in row.items()}
    if not isinstance(row, str) or "…" not in row:
        return row
    whole = " ".join(value.text.split()).lower()
    broken_off = re.compile(f"{re.escape(whole[:_TELLING_START])}[^…]{{0,500}}(?=…)", re.I)
    return broken_off.sub(lambda cut: MASK if whole.startswith(cut[0].lower()) else cut[0], row)


def _sequence(row: dict[str, Json]) -> int:
    """Zero for a summary or a finding, which tells of any part of the session."""
    return int(row.get("metadata", row).get("sequence", 0))


def _sweep_lines(path: Path, mend: Callable[[Json], Json]) -> None:
    def mended(lines: Iterator[bytes]) -> Iterator[bytes]:
        for line in lines:
            try:
                row = json.loads(line)
            except ValueError:  # A write that was cut short. The sink sends it again.
                continue
            if (now := mend(row)) is not None:
                yield line if now == row else json_line(now)

    with path.open("rb") as old:
        with replacing(path) as new:
            new.writelines(mended(old))
        with path.open("ab") as new:  # A running sink may have added to the old file meanwhile.
            new.writelines(mended(old))


def _sweep_parquet(path: Path, mend: Callable[[Json], Json]) -> None:
    arrow, parquet = library("pyarrow", "parquet"), library("pyarrow.parquet", "parquet")
    table = parquet.read_table(path)
    rows = table.to_pylist()
    texts = ({name: cell for name, cell in row.items() if type(cell) is str or name == "sequence"} for row in rows)
    mended = ((row, mend(text)) for row, text in zip(rows, texts, strict=True))
    kept = [row | now | {"sequence": row["sequence"]} for row, now in mended if now is not None]
    if kept != rows:
        with replacing(path) as file:
            parquet.write_table(arrow.Table.from_pylist(kept, table.schema), file, compression="zstd")
