"""How one process knows a secret that another has met, when the secret itself may be written down nowhere.

A clue is a keyed hash of the secret, with its outline: a checksum of its longest word, that word's place in it, and its
length. So only the stretches around such a word are hashed. Without the key, a clue gives nothing away.
"""

import re
import string
from collections.abc import Iterator
from typing import cast, get_args
from urllib.parse import quote, unquote
from zlib import crc32

from tachograph.evidence.keys import Key
from tachograph.evidence.secrets.reveals import Reveal

MOST_CLUES = 8192
_ROOM_FOR_CALLS = 4096

_WORD_BYTES = (string.ascii_letters + string.digits).encode()
_ONLY_WORDS = bytes(byte if byte in _WORD_BYTES else ord(" ") for byte in range(256))


class Clues:
    """Secrets and texts are both given as they stand in JSON."""

    def __init__(self, key: Key) -> None:
        self._key = key
        self._held: set[str] = set()
        self._sought: dict[int, set[tuple[int, int]]] = {}
        self.reveals: dict[str, Reveal] = {}
        """By their ids, the calls whose results hold a secret. Another process may record the result."""
        self._secrets = self._calls = ""

    @property
    def text(self) -> str:
        """The latest of them, for `merge` to read."""
        return self._secrets + self._calls

    @property
    def are_sought(self) -> bool:
        return bool(self._sought)

    def add(self, secret: bytes) -> None:
        """One that this process knows, and so need not look for."""
        if (digest := self._digest(secret)) not in self._held:
            self._hold(digest, f"{_outline(secret) ^ self._pad(digest):016x}")

    def seek(self, secret: bytes) -> None:
        """One that this process is about to forget."""
        self._held.add(self._digest(secret))
        self._seek(_outline(secret))

    def expect(self, call_id: str, reveal: Reveal) -> None:
        if call_id not in self.reveals:
            self.reveals[call_id] = reveal
            self._calls = f"{self._calls}{reveal}={quote(call_id, errors='replace')} "[-_ROOM_FOR_CALLS:]

    def merge(self, text: str) -> None:
        for reveal, call_id in re.findall(rf"({'|'.join(get_args(Reveal))})=(\S+)", text):
            self.expect(unquote(call_id), cast(Reveal, reveal))
        for digest, hidden in re.findall(r"([0-9a-f]{16}):([0-9a-f]{16})", text):
            if digest not in self._held:
                self._seek(int(hidden, 16) ^ self._pad(digest))
                self._hold(digest, hidden)

    def find(self, text: str) -> Iterator[bytes]:
        data = text.encode() if self._sought else b""
        if not data or self._sought.keys().isdisjoint(map(crc32, _words(data).split())):
            return
        stretches = (
            data[word.start() - before : word.start() - before + length]
            for word in re.finditer(rb"\S+", _words(data))
            for before, length in self._sought.get(crc32(word[0]), ())
        )
        yield from (stretch for stretch in dict.fromkeys(stretches) if self._digest(stretch) in self._held)

    def _hold(self, digest: str, hidden: str) -> None:
        self._held.add(digest)
        entry = f"{digest}:{hidden} "
        self._secrets = (self._secrets + entry)[-MOST_CLUES * len(entry) :]

    def _seek(self, outline: int) -> None:
        self._sought.setdefault(outline >> 32, set()).add((outline >> 16 & 0xFFFF, outline & 0xFFFF))

    def _digest(self, secret: bytes) -> str:
        return self._key.mac("clue", secret)[:16]

    def _pad(self, digest: str) -> int:
        return int(self._key.mac("outline", digest.encode())[:16], 16)


def _outline(secret: bytes) -> int:
    words = _words(secret)
    word = max(words.split(), key=len, default=b"")
    return crc32(word) << 32 | words.index(word) << 16 | len(secret)


def _words(data: bytes) -> bytes:
    """With a space for each byte that is no part of a word, such as those of an escape."""
    return data.replace(b"\\n", b"  ").replace(b"\\t", b"  ").replace(b"\\r", b"  ").translate(_ONLY_WORDS)
