"""The secret that vouches for the record. It lives in a file of its own, never in the database."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TextIO

from tachograph.model.errors import TachographError


class Key:
    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        self.id = self.mac("id", b"")[:12]

    def mac(self, purpose: str, data: bytes) -> str:
        """Keyed BLAKE2b in hex. The purpose keeps a value made for one use from serving another."""
        hasher = _hasher(self._secret, purpose).copy()
        hasher.update(data)
        return hasher.hexdigest()


@lru_cache(maxsize=64)
def _hasher(secret: bytes, purpose: str) -> hashlib.blake2b:
    """To copy one takes half the time of making it."""
    return hashlib.blake2b(key=secret, person=purpose.encode(), digest_size=32)


class Keyring:
    """The secrets in a key file, one to a line in hex, oldest first."""

    def __init__(self, secrets: Sequence[bytes], path: Path | None = None) -> None:
        self._keys = [Key(secret) for secret in secrets]
        self._path = path

    @classmethod
    def scratch(cls) -> "Keyring":
        return cls([os.urandom(32)])

    @classmethod
    def load(cls, path: Path, *, create: bool = False) -> "Keyring":
        """Without the file the ring is empty: a store can be read with no key, but not vouched for."""
        if not path.exists():
            if not create:
                return cls([])
            _create(path)
        with suppress(ValueError):
            secrets = [bytes.fromhex(line) for line in path.read_text(encoding="utf-8-sig").split()]
            if {len(secret) for secret in secrets} == {32}:
                return cls(secrets, path)
        raise TachographError(f"{path} is not a Tachograph key file; restore it, or move it away to start a new key")

    def __iter__(self) -> Iterator[Key]:
        return iter(self._keys)

    @property
    def current(self) -> Key:
        """The key that seals."""
        return self._keys[-1]

    @property
    def first(self) -> Key:
        """The key for what must never change, such as a secret's fingerprint and a named session's id."""
        return self._keys[0]

    def find(self, id: str) -> Key | None:
        if self._path and all(key.id != id for key in self._keys):
            self._keys = self.load(self._path)._keys or self._keys  # It may have been rotated since we read it.
        return next((key for key in self._keys if key.id == id), None)


def rotate(path: Path) -> Keyring:
    """Add a key, which seals from now on. The old ones stay, for what they sealed."""
    Keyring.load(path, create=True)
    with path.open("a") as file:
        _add_secret(file)
    return Keyring.load(path)


def _add_secret(file: TextIO) -> None:
    file.write(f"\n{os.urandom(32).hex()}\n" if file.tell() else f"{os.urandom(32).hex()}\n")
    file.flush()
    os.fsync(file.fileno())


def _create(path: Path) -> None:
    """Link a finished file into place, so that processes that start together all get the same key."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(8).hex()}")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            _add_secret(file)
        with suppress(FileExistsError):
            os.link(draft, path)
    finally:
        draft.unlink(missing_ok=True)
