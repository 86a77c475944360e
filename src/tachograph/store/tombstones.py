"""What a store remembers of its erasures, so that nothing erased comes in again by any route.

A value may be written down nowhere. Its tombstone is a keyed hash of each spelling, with an outline of where to look:
a checksum of its longest word, that word's place in it, and its length. Without the key, they give nothing away.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from zlib import crc32

import msgspec
from msgspec import Struct

from tachograph.evidence.chain import pseudonym
from tachograph.evidence.keys import Key
from tachograph.store.protocol import Store
from tachograph.store.unwanted import SHORTEST_VALUE, Unwanted

EVERYWHERE = "erased/"

_ESCAPE = re.compile(r"\\u[0-9a-f]{4}|\\[nrt]|%[0-9a-f]{2}")
_ODD = re.compile(rf"{_ESCAPE.pattern}|[^\0-~]")
_ONLY_WORDS = bytes(byte if chr(byte).isascii() and chr(byte).isalnum() else ord(" ") for byte in range(256))


class _Kept(Struct, omit_defaults=True):
    values: dict[str, str] = {}
    """Each spelling's hash, with its outline under a pad."""
    before: float | None = None
    """All that happened in the session up to this time was erased."""


def bookmark_of(session: str | None) -> str:
    """Without a session, the tombstones that hold for all."""
    return EVERYWHERE + (pseudonym(session) if session else "")


def bury_session(store: Store, session: str, before: float) -> None:
    kept = _read(store, session)
    kept.before = max(before, kept.before or before)
    _write(store, session, kept)


def bury_value(store: Store, session: str | None, value: Unwanted) -> None:
    key, kept = store.keys.first, _read(store, session)
    for sign in map(str.lower, value.signs):
        words = _words(sign)
        word = max(words.split(), key=len, default=b"")
        # A name in another script has no such word, and goes by its first odd character or escape.
        odd = _ODD.search(sign)
        anchor, at = (word, words.index(word)) if word or not odd else (odd[0].encode(), odd.start())
        outline = crc32(anchor) << 64 | at << 32 | len(sign)
        kept.values[_digest(key, sign)] = f"{outline ^ _pad(key, _digest(key, sign)):024x}"
    _write(store, session, kept)


def allow_value(store: Store, session: str | None, value: Unwanted) -> bool:
    """Let it be recorded again. False if nothing kept it out."""
    kept, digests = _read(store, session), {_digest(store.keys.first, sign.lower()) for sign in value.signs}
    found = digests & kept.values.keys()
    if found:
        kept.values = {digest: outline for digest, outline in kept.values.items() if digest not in found}
        _write(store, session, kept)
    return bool(found)


class Tombstones:
    """Those that hold for one session."""

    def __init__(self, key: Key, *texts: str | None) -> None:
        kept = [_decoded(text) for text in texts]
        self.before = max((one.before for one in kept if one.before is not None), default=None)
        self._key = key
        self._held = {digest: hidden for one in kept for digest, hidden in one.values.items()}
        self._sought: dict[int, set[tuple[int, int]]] = {}
        for digest, hidden in self._held.items():
            outline = int(hidden, 16) ^ _pad(key, digest)
            self._sought.setdefault(outline >> 64, set()).add((outline >> 32 & 0xFFFFFFFF, outline & 0xFFFFFFFF))

    @staticmethod
    def of(store: Store, session: str) -> "Tombstones":
        return _tombstones(store.keys.first, store.bookmark(EVERYWHERE), store.bookmark(bookmark_of(session)))

    def values_in(self, text: str) -> list[Unwanted]:
        """The erased values that a text holds."""
        signs = sorted(set(self._find(text.lower())), key=len, reverse=True) if self._sought else []
        found = map(_unwanted, signs)
        return [value for value in found if value.is_in(text)]

    def mask(self, content: str) -> str:
        """A text of JSON, without the values that were erased."""
        for value in self.values_in(content):
            content = msgspec.json.encode(value.mask(msgspec.json.decode(content))).decode()
        return content

    def _find(self, text: str) -> Iterator[str]:
        words = _words(text)
        anchors = {*words.split(), *map(str.encode, set(_ODD.findall(text)))}
        for anchor in (anchor for anchor in anchors if crc32(anchor) in self._sought):
            for found in re.finditer(re.escape(anchor.decode()), text):
                for before, length in self._sought[crc32(anchor)]:
                    stretch = text[found.start() - before : found.start() - before + length]
                    if _digest(self._key, stretch) in self._held:
                        yield stretch


_tombstones = lru_cache(maxsize=64)(Tombstones)


@lru_cache(maxsize=256)
def _unwanted(sign: str) -> Unwanted:
    try:
        text = msgspec.json.decode(f'"{sign}"', type=str)
    except msgspec.DecodeError:
        text = sign
    return Unwanted(text if len(text.strip()) >= SHORTEST_VALUE else sign)


def _words(text: str) -> bytes:
    """With a space for each character that is no part of an ASCII word, such as those of an escape."""
    return _ESCAPE.sub(lambda escape: " " * len(escape[0]), text).encode("ascii", "replace").translate(_ONLY_WORDS)


def _digest(key: Key, sign: str) -> str:
    return key.mac("tombstone", sign.encode())[:24]


def _pad(key: Key, digest: str) -> int:
    return int(key.mac("outline", digest.encode())[:24], 16)


def _decoded(text: str | None) -> _Kept:
    try:
        return msgspec.json.decode(text, type=_Kept) if text else _Kept()
    except msgspec.DecodeError:  # Recording must go on in a store that was tampered with.
        return _Kept()


def _read(store: Store, session: str | None) -> _Kept:
    return _decoded(store.bookmark(bookmark_of(session)))


def _write(store: Store, session: str | None, kept: _Kept) -> None:
    store.set_bookmark(bookmark_of(session), msgspec.json.encode(kept).decode())
