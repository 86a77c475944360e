"""Merkle trees as in RFC 9162, section 2.1."""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import islice


def leaf(data: bytes) -> bytes:
    return sha256(b"\x00" + data).digest()


def node(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def root(entries: Iterable[bytes]) -> bytes:
    """One pass, holding only the root of each complete subtree so far."""
    peaks: list[bytes] = []
    for count, entry in enumerate(entries, 1):
        peaks.append(leaf(entry))
        for _ in range((count & -count).bit_length() - 1):  # Each trailing zero bit completes a subtree.
            peaks[-2:] = [node(*peaks[-2:])]
    while len(peaks) > 1:
        peaks[-2:] = [node(*peaks[-2:])]
    return peaks[0] if peaks else sha256().digest()


def inclusion_path(entries: Iterator[bytes], index: int, size: int) -> list[bytes]:
    """The hashes that lead from one entry to the root, lowest first. It takes `size` entries from the iterator."""
    if size == 1:
        next(entries)
        return []
    left = _split(size)
    if index < left:
        return [*inclusion_path(entries, index, left), root(islice(entries, size - left))]
    sibling = root(islice(entries, left))
    return [*inclusion_path(entries, index - left, size - left), sibling]


def root_from_path(entry: bytes, index: int, size: int, path: Sequence[bytes]) -> bytes | None:
    """None if the path cannot be that of this index in a tree of this size."""
    if not 0 <= index < size or (size == 1) != (not path) or len(path) > 64:
        return None
    if size == 1:
        return leaf(entry)
    left = _split(size)
    if index < left:
        below = root_from_path(entry, index, left, path[:-1])
        return below and node(below, path[-1])
    below = root_from_path(entry, index - left, size - left, path[:-1])
    return below and node(path[-1], below)


def _split(size: int) -> int:
    """The largest power of two below the size."""
    return 1 << ((size - 1).bit_length() - 1)
