"""Each request resends its conversation, byte for byte. Parsing only what is new keeps turn 500 as quick as turn 1."""

import threading
from typing import NamedTuple

import msgspec

from tachograph.model.values import Json

HISTORY_FIELDS = ("messages", "contents", "input")

_SMALLEST = 32_000
_MOST_BYTES = 32 * 2**20
_MOST_REQUESTS = 64


class Messages(list[Json]):
    """With each one's encoding, by which requests are compared."""

    encoded: list[bytes]


class _Earlier(NamedTuple):
    field: str
    start: int
    """Where its first message begins."""
    opening: memoryview
    """The request up to the end of its last message."""
    messages: Messages


_earlier: list[_Earlier] = []
_lock = threading.RLock()


def decode(content: bytes) -> Json:
    """As `msgspec.json.decode`. The messages may be shared with other requests, so they must not be changed."""
    if len(content) < _SMALLEST or not content.startswith(b"{"):
        return msgspec.json.decode(content)
    earlier = _take(content)
    # One short value stands in for all the messages that are known.
    rest = content[: earlier.start] + b"null" + content[len(earlier.opening) :] if earlier else content
    body = msgspec.json.decode(rest)
    field = next((name for name in HISTORY_FIELDS if name in body), "")
    given = body.get(field)
    if earlier and not (field == earlier.field and type(given) is list and given[:1] == [None]):
        return msgspec.json.decode(content)
    if type(given) is not list or not given or type(given[-1]) is not dict:
        return msgspec.json.decode(content) if earlier else body
    new = given[1:] if earlier else given
    body[field] = messages = Messages([*earlier.messages, *new] if earlier else new)
    messages.encoded = [*(earlier.messages.encoded if earlier else ()), *map(msgspec.json.encode, new)]
    array = bytes(msgspec.json.decode(rest, type=dict[str, msgspec.Raw])[field])
    if rest.count(array) == 1:
        start = rest.index(array)
        after = len(rest) - start - len(array[:-1].rstrip())
        _keep(_Earlier(field, start + 1, memoryview(content)[:-after], messages))
    return body


def _take(content: bytes) -> _Earlier | None:
    with _lock:
        place = next((n for n in reversed(range(len(_earlier))) if content.startswith(_earlier[n].opening)), None)
        return None if place is None else _earlier.pop(place)


def _keep(request: _Earlier) -> None:
    with _lock:
        _earlier.append(request)
        while len(_earlier) > _MOST_REQUESTS or sum(len(one.opening) for one in _earlier) > _MOST_BYTES:
            del _earlier[0]
