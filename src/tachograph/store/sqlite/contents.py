"""What an event's `content` column holds. Texts repeat, so they are kept in two ways that count a repeat as little.

Events that arrive together share a block, which is compressed as one. The column is then a `_PLACE` in it.

An event that arrives alone is kept in the column, but for its long strings. Each of those is kept once, by hash,
and becomes `"\\/<hash>"`. That is still JSON, and cannot be mistaken for recorded text, because the encoder never
writes the escape `\\/`. Format 1 kept all events so, uncompressed.
"""

import re
import sqlite3
import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256

import msgspec

from tachograph.store.sqlite.compression import compressed_block, decompressed, packed, unpacked

LONG = 4096
_WORTH_A_BLOCK = 16
"""In events."""
_BLOCK_SIZE = 2**21
"""To read one event, its whole block is decompressed."""
_MISSING = '"[missing from the store]"'

_PLACE = struct.Struct(">cIH")
"""An `@`, with which no zstd frame starts, the block's number, and the event's slot there."""
_MOST_SLOTS = 2**16
_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"')
_REFERENCE = re.compile(r'"\\/([0-9a-f]{32,64})"')
_TRAILER = re.compile(rb"\\/([0-9a-f]{32,64})")

_decode_block = msgspec.msgpack.Decoder(list[msgspec.Raw]).decode
_decode_slot = msgspec.msgpack.Decoder(str).decode


def stow(database: sqlite3.Connection, contents: Sequence[str]) -> list[str | bytes]:
    """The column's value for each. They are all of one session, so that erasing it touches no other."""
    if len(contents) < _WORTH_A_BLOCK:
        return [_stow_alone(database, content) for content in contents]
    values: list[str | bytes] = []
    for block in _blocks(contents):
        row = (len(block), _frame(block))
        number = database.execute("INSERT INTO blocks VALUES (NULL, ?, ?)", row).lastrowid
        values += [_PLACE.pack(b"@", number, slot) for slot in range(len(block))]
    return values


def _blocks(contents: Iterable[str]) -> Iterator[list[str]]:
    block: list[str] = []
    size = 0
    for content in contents:
        size += len(content)
        if block and (size > _BLOCK_SIZE or len(block) == _MOST_SLOTS):
            yield block
            block, size = [], len(content)
        block.append(content)
    yield block


def _stow_alone(database: sqlite3.Connection, content: str) -> str | bytes:
    if len(content) < LONG:
        return packed(content)
    held: list[str] = []

    def reference(match: re.Match[str]) -> str:
        if match.end() - match.start() < LONG:
            return match[0]
        held.append(hash := sha256(match[0].encode()).hexdigest()[:32])
        if not database.execute("SELECT 1 FROM contents WHERE hash = ?", (hash,)).fetchone():
            database.execute("INSERT INTO contents VALUES (?, ?)", (hash, packed(match[0])))
        return f'"\\/{hash}"'

    value = packed(_STRING.sub(reference, content))
    # The references follow the frame in the clear, so that a sweep need unpack nothing.
    return value + "".join(f"\\/{hash}" for hash in held).encode() if isinstance(value, bytes) else value


class Reader:
    """Turns the column's values back into contents. It keeps the last block, so use it within one transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._number: int | None = None
        self._block: list[msgspec.Raw] = []

    def content(self, value: object) -> str:
        if place := _place(value):
            number, slot = place
            if number != self._number:
                self._number, self._block = number, _block(self._database, number)
            try:
                return _decode_slot(self._block[slot])
            except (IndexError, msgspec.DecodeError, UnicodeError):
                return _MISSING
        content = unpacked(value)
        return _REFERENCE.sub(self._long_string, content) if '"\\/' in content else content

    def _long_string(self, match: re.Match[str]) -> str:
        row = self._database.execute("SELECT text FROM contents WHERE hash = ?", (match[1],)).fetchone()
        return unpacked(row[0]) if row else _MISSING


def release(database: sqlite3.Connection, replaced: Sequence[object], kept: Iterable[object]) -> None:
    """Drop what these values of a session's column stood for, given those that it still has."""
    held = _slots(kept)
    for number in _slots(replaced):
        _keep_only(database, number, held[number])
    _sweep_strings(database, {hash for value in replaced for hash in _REFERENCE.findall(unpacked(value))})


def sweep(database: sqlite3.Connection) -> None:
    """Drop all that no event holds, as when its row was deleted."""
    places = database.execute("SELECT content FROM events WHERE length(content) = ?", (_PLACE.size,))
    held = _slots(value for (value,) in places)
    for number, events in database.execute("SELECT number, events FROM blocks").fetchall():
        if events != len(held[number]):
            _keep_only(database, number, held[number])
    _sweep_strings(database, {hash for (hash,) in database.execute("SELECT hash FROM contents")})


def _sweep_strings(database: sqlite3.Connection, hashes: set[str]) -> None:
    if hashes:
        holders = "SELECT CAST(content AS BLOB) FROM events WHERE instr(CAST(content AS BLOB), CAST('\\/' AS BLOB))"
        for (value,) in database.execute(holders):
            hashes.difference_update(map(bytes.decode, _TRAILER.findall(value)))
        database.executemany("DELETE FROM contents WHERE hash = ?", [(hash,) for hash in hashes])


def _keep_only(database: sqlite3.Connection, number: int, slots: set[int]) -> None:
    """The other slots are emptied, so that no event's place changes."""
    if slots and (block := _block(database, number)):
        data = _frame([text if slot in slots else "" for slot, text in enumerate(block)])
        database.execute("UPDATE blocks SET events = ?, data = ? WHERE number = ?", (len(slots), data, number))
    else:
        database.execute("DELETE FROM blocks WHERE number = ?", (number,))


def _frame(block: Sequence[str | msgspec.Raw]) -> bytes:
    return compressed_block(msgspec.msgpack.encode(block))


def _block(database: sqlite3.Connection, number: int) -> list[msgspec.Raw]:
    """Empty if it is gone or was spoilt. The seal then tells of each of its events."""
    row = database.execute("SELECT CAST(data AS BLOB) FROM blocks WHERE number = ?", (number,)).fetchone()
    try:
        return _decode_block(decompressed(row[0])) if row and row[0] else []
    except (msgspec.DecodeError, RecursionError):
        return []


def _place(value: object) -> tuple[int, int] | None:
    is_place = type(value) is bytes and len(value) == _PLACE.size and value.startswith(b"@")
    return _PLACE.unpack(value)[1:] if is_place else None  # type: ignore[arg-type]


def _slots(values: Iterable[object]) -> defaultdict[int, set[int]]:
    slots: defaultdict[int, set[int]] = defaultdict(set)
    for number, slot in filter(None, map(_place, values)):
        slots[number].add(slot)
    return slots
