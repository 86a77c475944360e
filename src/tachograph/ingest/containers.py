"""Files as records, and a JSON parser that takes what real logs hold."""

import json
import re
import sys
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from io import BufferedReader, TextIOWrapper
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, AnyStr, TextIO

import msgspec
from msgspec import Struct

from tachograph.model.errors import TachographError
from tachograph.model.values import Json

MAX_RECORD_SIZE = 256 * 2**20

_SAMPLED_LINES = 20
_BUFFER = 2**16
_UNPACKERS = {".gz": "gzip", ".zst": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"}
_SPACE = re.compile(r"\s*")
_decoder = json.JSONDecoder(strict=False)


class Unreadable(TachographError):
    """A whole file cannot be read."""


class NotText(Unreadable):
    pass


class Record(Struct, gc=False):
    value: Json
    line: int | None = None
    size: int = 0
    """How much of the file it took up."""
    fault: str | None = None
    """Why it could not be read."""
    unfinished: bool = False
    """True for a last line that its writer may still complete."""
    end: int | None = None
    """For a line of a file, the offset of the byte after it."""
    digest: str = ""
    """Kept here by `trails.digest`, which is asked for a log's first records more than once."""


def file_records(path: Path) -> Iterator[Record]:
    """The lines of a JSONL file, or a JSON document, or the lines of other text as strings.

    A document that is an array gives its elements.
    """
    with _open(path) as file:
        lines = _json_lines(_lines(file, path))
        sample = list(islice(lines, _SAMPLED_LINES))
        if len(sample) > 1 and 2 * sum(isinstance(record.value, dict | list) for record in sample) >= len(sample):
            yield from chain(sample, lines)
            return
        file.seek(0)
        texts = (_text(line).lstrip() for line, _, _ in _lines(file, path))
        opening = next(filter(None, texts), "")[:1]
        file.seek(0)
        if opening in ("{", "["):
            yield from document_records(_bounded(file.read(MAX_RECORD_SIZE + 1), path), str(path))
        else:
            yield from (Record(_text(line).rstrip("\r\n"), at, len(line)) for line, at, _ in _lines(file, path))


def records_after(path: Path, line: int, end: int) -> Iterator[Record]:
    """The rest of a JSONL file."""
    with _open(path) as file:
        file.seek(end)
        yield from _json_lines(_lines(file, path, line, end))


def parse(text: str | bytes) -> Json:
    """Raises ValueError or RecursionError."""
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:  # The slower parser takes NaN, raw control characters and halves of surrogate pairs.
        return _decoder.decode(text if isinstance(text, str) else text.decode())


def json_or_text(value: Json) -> Json:
    """The value that a string of JSON holds. Anything else as it is."""
    with suppress(ValueError, RecursionError):
        return parse(value) if isinstance(value, str) else value
    return value


@contextmanager
def _open(path: Path) -> Iterator[TextIO]:
    unpacker: Any = import_module(_UNPACKERS.get(path.suffix, "io"))
    damage = [getattr(unpacker, name) for name in ("BadGzipFile", "ZstdError") if hasattr(unpacker, name)]
    try:
        with unpacker.open(path, "rb") as binary:
            encoding = json.detect_encoding(binary.read(4)).removesuffix("-sig")
        with BufferedReader(unpacker.open(path, "rb"), _BUFFER) as binary:
            yield TextIOWrapper(binary, encoding, errors="surrogateescape", newline="")
    except UnicodeError:  # A binary file can begin as UTF-16 does.
        raise NotText(f"{path} is not text") from None
    except (EOFError, zlib.error, *damage) as error:
        raise Unreadable(f"{path} is damaged: {error}") from None


def _lines(file: TextIO, path: Path, number: int = 0, end: int = 0) -> Iterator[tuple[bytes, int, int | None]]:
    """Each in UTF-8, which the parser takes as it is, with its number and its end."""
    can_resume = file.encoding == "utf-8" and path.suffix not in _UNPACKERS
    source: IO[Any] = file.buffer if file.encoding == "utf-8" else file
    while read := _bounded(source.readline(MAX_RECORD_SIZE + 1), path):
        data = read if isinstance(read, bytes) else read.encode(errors="surrogateescape")
        for line in data.splitlines(keepends=True) if b"\r" in data else (data,):
            number += 1
            end += len(line)
            while line.startswith(BOM_UTF8):  # Files that were joined keep their byte-order marks.
                line = line[len(BOM_UTF8) :]
            yield line, number, end if can_resume else None


def _text(line: bytes) -> str:
    return line.decode(errors="surrogateescape")


def _json_lines(lines: Iterable[tuple[bytes, int, int | None]]) -> Iterator[Record]:
    return (line_record(line, number, end) for line, number, end in lines if line[:1] == b"{" or _text(line).strip())


def _bounded(text: AnyStr, path: Path) -> AnyStr:
    if len(text) > MAX_RECORD_SIZE:
        raise Unreadable(f"{path} holds a line or a document over the limit of {MAX_RECORD_SIZE // 2**20} MB")
    return text


def line_record(text: str | bytes, number: int | None = None, end: int | None = None) -> Record:
    """One line of JSON, with its line break."""
    try:
        return Record(parse(text), number, len(text), end=end)
    except (ValueError, RecursionError) as error:
        is_whole = (text if isinstance(text, str) else _text(text)).endswith(("\n", "\r"))
        return Record(None, number, len(text), _explain(error), not is_whole, end)


def document_records(text: str, source: str) -> Iterable[Record]:
    """Several values in a row, as `jq` prints them, are records too."""
    values, end = [], int(text.startswith("\ufeff"))
    try:
        text.encode()
        while (start := _skip_space(text, end)) < len(text):
            value, end = _decoder.raw_decode(text, start)
            values.append(value)
    except (ValueError, RecursionError) as error:
        line = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise Unreadable(f"{source}{line}: {_explain(error)}") from None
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
