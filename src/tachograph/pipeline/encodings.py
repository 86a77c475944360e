"""Events as JSON lines, CSV and Parquet, for sinks and for `export`."""

import csv
import io
import json
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import islice
from typing import BinaryIO

import msgspec

from tachograph.model.values import Json, text_of
from tachograph.pipeline.enricher import SessionEvent
from tachograph.pipeline.parts import library

_TEXT, _WHOLE, _REAL, _TIME = "string", "int64", "float64", "time"
_COLUMNS = {
    "id": _TEXT,
    "session": _TEXT,
    "sequence": _WHOLE,
    "time": _TIME,
    "kind": _TEXT,
    **dict.fromkeys(("source", "actor", "call_id", "parent", "supersedes", "visibility", "phase"), _TEXT),
    **dict.fromkeys(("turn_id", "activity_id", "step_id", "tool_name", "outcome"), _TEXT),
    "duration_ms": _REAL,
    "risk_score": _WHOLE,
    "suggested_action": _TEXT,
    "file_targets": _TEXT,
    "model": _TEXT,
    "input_tokens": _WHOLE,
    "output_tokens": _WHOLE,
    "text": _TEXT,
    "payload": _TEXT,
}
_ROW_GROUP = 10_000


def json_line(item: object) -> bytes:
    """ASCII, so that no reader finds a line break or an escape sequence in it."""
    line = msgspec.json.encode(item)
    return (line if line.isascii() else json.dumps(json.loads(line), separators=(",", ":")).encode()) + b"\n"


def write_csv(events: Iterable[SessionEvent], file: BinaryIO) -> None:
    text = io.TextIOWrapper(file, encoding="utf-8", newline="")
    writer = csv.writer(text)
    writer.writerow(_COLUMNS)
    writer.writerows(map(_cell, _row(event).values()) for event in events)
    text.detach()


def write_parquet(events: Iterable[SessionEvent], file: BinaryIO) -> None:
    arrow, parquet = library("pyarrow", "parquet"), library("pyarrow.parquet", "parquet")
    schema = arrow.schema(
        {name: arrow.timestamp("us", "UTC") if kind == _TIME else kind for name, kind in _COLUMNS.items()}
    )
    rows = map(_row, events)
    with parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        while group := list(islice(rows, _ROW_GROUP)):
            writer.write_table(arrow.Table.from_pylist(group, schema))


def _row(event: SessionEvent) -> dict[str, Json]:
    usage = event.payload.get("usage") or {}
    known = {
        **msgspec.structs.asdict(event.metadata),
        **msgspec.structs.asdict(event),
        **{name: count for name, count in usage.items() if abs(count) < 2**63},
        "model": event.payload.get("model"),
        "time": _moment(event.time),
        "file_targets": text_of(event.metadata.file_targets) if event.metadata.file_targets else None,
        "text": event.text,
        "payload": text_of(event.payload),
    }
    return {name: known.get(name) for name in _COLUMNS}


def _moment(time: float | None) -> datetime | None:
    try:
        return None if time is None else datetime.fromtimestamp(time, UTC)
    except (ValueError, OverflowError, OSError):
        return None


def _cell(value: Json) -> Json:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(value, datetime):
        return value.isoformat()
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
