"""Long strings are stored once, by hash, however many events hold them.

In an event's row such a string becomes `"\\/<hash>"`. That is still JSON, and cannot be mistaken for recorded text,
because the encoder never writes the escape `\\/`.
"""

import re
import sqlite3
from hashlib import sha256

LONG = 1024

_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"')
_REFERENCE = re.compile(r'"\\/([0-9a-f]{64})"')


def stow(database: sqlite3.Connection, content: str) -> str:
    def reference(match: re.Match[str]) -> str:
        if len(match[0]) < LONG:
            return match[0]
        hash = sha256(match[0].encode()).hexdigest()
        database.execute("INSERT OR IGNORE INTO contents VALUES (?, ?)", (hash, match[0]))
        return f'"\\/{hash}"'

    return content if len(content) < LONG else _STRING.sub(reference, content)


def restore(database: sqlite3.Connection, content: str) -> str:
    def text(match: re.Match[str]) -> str:
        row = database.execute("SELECT CAST(text AS TEXT) FROM contents WHERE hash = ?", (match[1],)).fetchone()
        return str(row[0]) if row else '"[missing from the store]"'

    return _REFERENCE.sub(text, content)


def sweep(database: sqlite3.Connection) -> None:
    """Drop the strings that no event holds any more."""
    unused = {hash for (hash,) in database.execute("SELECT hash FROM contents")}
    for (content,) in database.execute("SELECT CAST(content AS TEXT) FROM events WHERE instr(content, '\\/')"):
        unused.difference_update(_REFERENCE.findall(content))
    database.executemany("DELETE FROM contents WHERE hash = ?", [(hash,) for hash in unused])
