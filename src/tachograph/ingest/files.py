"""Finds the logs among the paths that a user names, and tells their format."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from glob import escape
from itertools import chain, islice
from pathlib import Path, PurePath

from tachograph.ingest import database
from tachograph.ingest.containers import NotText, Record, file_records
from tachograph.ingest.functions import is_true
from tachograph.ingest.mapping import Mapping, mappings
from tachograph.model.errors import TachographError

SAMPLED_RECORDS = 100

_ROTATED = re.compile(r"(?:(?<=\w\.jsonl)|(?<=\w\.ndjson))(?:[.-][\d_-]+)?(?:\.gz|\.zst)?$|(?<=\w\.log)\.\d+$")
_PASSED_OVER = frozenset((".git", "node_modules", ".venv", "__pycache__", "__MACOSX"))


class UnknownFormat(TachographError):
    def __str__(self) -> str:
        """Written only when it is shown: in a folder, each file that is no log raises one."""
        return f"{super().__str__()}; the known formats are {', '.join(sorted(each.name for each in mappings()))}"


@dataclass(frozen=True)
class Log:
    """An open log. Its records can be read once."""

    path: Path
    mapping: Mapping
    records: Iterator[Record]
    is_database: bool = False


def companions(path: Path, pattern: str | None) -> list[Path]:
    return sorted(path.parent.glob(pattern.replace("{stem}", escape(path.stem)))) if pattern else []


def recognise(records: Sequence[Record], among: Sequence[Mapping], file: str) -> Mapping | None:
    """The first record that any mapping knows decides. Fallbacks are asked only when no other knows any."""
    path = PurePath(file).as_posix()
    scopes = [{"record": record.value, "file": path} for record in records if not record.fault]
    groups = ([mapping for mapping in among if mapping.fallback is fallback] for fallback in (False, True))
    return next((one for group in groups for scope in scopes for one in group if is_true(one.detect.of(scope))), None)


def open_log(path: Path, among: Sequence[Mapping] | None = None) -> Log:
    """`among` are the formats that it may be in: by default, any."""
    is_database = database.is_database(path)
    records = iter([database.outline(path)]) if is_database else file_records(path)
    try:
        sample = list(islice(records, SAMPLED_RECORDS))
    except NotText:
        sample = []
    mapping = recognise(sample, mappings() if among is None else among, str(path.resolve()))
    if mapping is None:
        expected = (
            f"not in the format {among[0].name}, whose `detect` holds for none of its first records"
            if among and len(among) == 1
            else "in no known format"
        )
        raise UnknownFormat(f"{path} is {expected if path.stat().st_size else 'empty'}")
    if is_database:
        return Log(path.resolve(), mapping, database.rows(path, mapping.sql), is_database=True)
    return Log(path.resolve(), mapping, chain(sample, records))


def files_in(paths: Iterable[Path]) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether the user named it rather than its folder. A folder's files come before its folders'."""
    for path in paths:
        if path.is_file():
            yield path, True
        elif path.is_dir():
            for folder, folders, names in os.walk(path):
                folders[:] = sorted(set(folders) - _PASSED_OVER)
                yield from (
                    (file, False) for name in sorted(names, key=_natural) if (file := Path(folder, name)).is_file()
                )
        else:
            raise TachographError(f"{path} is not a file or a folder" if path.exists() else f"{path} does not exist")


def unrotated(source: str) -> str:
    """A log's path before it was rotated or compressed."""
    return _ROTATED.sub("", source)


def part_before(path: Path) -> Path | None:
    """Of a rotated log's parts, the newest that is older than this one."""
    log = Path(unrotated(str(path)))
    parts = (part for part in log.parent.glob(f"{escape(log.name)}?*") if unrotated(part.name) == log.name)
    older = [part for part in parts if _natural(part.name) < _natural(path.name)]
    return max(older, key=lambda part: _natural(part.name), default=None)


def _natural(name: str) -> tuple[str, bool, int, str]:
    """`2.json` comes before `10.json`, `run.json` before `run.cont-1.json`, and a log's older parts before it."""
    log = unrotated(name)
    count = re.match(r"\.(\d{1,4})(?![\d_-])", name[len(log) :])
    stem = re.sub(r"\d+", lambda digits: digits[0].zfill(12), PurePath(log).stem)
    return stem, log == name, -int(count[1]) if count else 0, name
