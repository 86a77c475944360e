"""Files as records. This is the one module that parses outside JSON, with the parser that takes what real logs hold."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from msgspec import Struct

from tachograph.model.errors import TachographError
from tachograph.model.values import Json

MAX_RECORD_SIZE = 256 * 2**20

_SAMPLED_LINES = 20
_SPACE = re.compile(r"\s*")
_decoder = json.JSONDecoder(strict=False)


class Unreadable(TachographError):
    """A whole file cannot be read."""


class Record(Struct, frozen=True):
    value: Json
    line: int | None = None
    size: int = 0
    """How much of the file it took up."""
    fault: str | None = None
    """Why it could not be read."""
    unfinished: bool = False
    """True for a last line that its writer may still complete."""


def json_records(path: Path) -> Iterator[Record]:
    """The lines of a JSONL file, or a JSON document. A document that is an array gives its elements."""
    with path.open("rb") as binary:
        encoding = json.detect_encoding(binary.read(4))
    with path.open(encoding=encoding, errors="surrogateescape") as file:
        lines = _lines(file, path)
        sample = list(islice(lines, _SAMPLED_LINES))
        whole = sum(isinstance(_record(0, text).value, dict | list) for _, text in sample)
        if len(sample) > 1 and 2 * whole >= len(sample):
            yield from (_record(number, text) for number, text in chain(sample, lines))
        elif sample and sample[0][1].lstrip()[0] in "{[":
            file.seek(0)
            yield from _document(_bounded(file.read(MAX_RECORD_SIZE + 1), path), path)


def parse(text: str) -> Json:
    """Raises ValueError or RecursionError."""
    return _decoder.decode(text)


def _lines(file: TextIO, path: Path) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_RECORD_SIZE + 1), ""), 1):
        text = _bounded(line, path).lstrip("\ufeff")  # Files that were joined keep their byte-order marks.
        if text.strip():
            yield number, text


def _bounded(text: str, path: Path) -> str:
    if len(text) > MAX_RECORD_SIZE:
        raise Unreadable(f"{path} holds a line or a document over the limit of {MAX_RECORD_SIZE // 2**20} MB")
    return text


def _record(number: int, text: str) -> Record:
    try:
        text.encode()
        return Record(parse(text), number, len(text))
    except (ValueError, RecursionError) as error:
        return Record(None, number, len(text), _explain(error), unfinished=not text.endswith("\n"))


def _document(text: str, path: Path) -> Iterable[Record]:
    """Several values in a row, as `jq` prints them, are records too."""
    values, end = [], 0
    try:
        text.encode()
        while (start := _skip_space(text, end)) < len(text):
            value, end = _decoder.raw_decode(text, start)
            values.append(value)
    except (ValueError, RecursionError) as error:
        line = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise Unreadable(f"{path}{line}: {_explain(error)}") from None
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    return (Record(value, size=len(text) // len(values)) for value in values)


def _skip_space(text: str, start: int) -> int:
    match = _SPACE.match(text, start)
    return match.end() if match else start


def _explain(error: Exception) -> str:
    match error:
        case UnicodeError():
            return "not UTF-8 text"
        case json.JSONDecodeError():
            return f"not valid JSON ({error.msg.removesuffix(' at').lower()} at column {error.colno})"
        case RecursionError():
            return "nested too deeply"
    return "holds a number too long to read"
