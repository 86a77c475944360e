"""Finds the logs among the paths that a user names, and tells their format."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from glob import escape
from itertools import chain, islice
from pathlib import Path

from tachograph.ingest.containers import Record, json_records
from tachograph.ingest.expressions import is_true
from tachograph.ingest.mapping import Mapping, mappings
from tachograph.model.errors import TachographError

_SAMPLED_RECORDS = 100
_PASSED_OVER = frozenset((".git", "node_modules", ".venv", "__pycache__"))


class UnknownFormat(TachographError):
    def __init__(self, subject: str) -> None:
        super().__init__(f"{subject}; the known formats are {', '.join(mapping.name for mapping in mappings())}")


@dataclass(frozen=True)
class Log:
    """An open log. Its records can be read once."""

    path: Path
    mapping: Mapping
    opening: list[Record]
    """Its first readable records."""
    records: Iterator[Record]

    def companions(self) -> list[Path]:
        pattern = self.mapping.companions
        return sorted(self.path.parent.glob(pattern.format(stem=escape(self.path.stem)))) if pattern else []


def open_log(path: Path) -> Log:
    try:
        records = json_records(path)
        sample = list(islice(records, _SAMPLED_RECORDS))
    except UnicodeError:
        sample = []
    readable = [record for record in sample if record.fault is None]
    for mapping in mappings():
        if any(is_true(mapping.detect.of({"record": record.value})) for record in readable):
            return Log(path.resolve(), mapping, readable, chain(sample, records))
    raise UnknownFormat(f"{path} is {'in no known format' if path.stat().st_size else 'empty'}")


def files_in(paths: Iterable[Path]) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether the user named it rather than its folder. A folder's files come before its folders'."""
    for path in paths:
        if path.is_file():
            yield path, True
        elif path.is_dir():
            for folder, folders, names in os.walk(path):
                folders[:] = sorted(set(folders) - _PASSED_OVER)
                yield from ((file, False) for name in sorted(names) if (file := Path(folder, name)).is_file())
        else:
            raise TachographError(f"{path} is not a file or a folder" if path.exists() else f"{path} does not exist")
