"""Turns whatever a program hands over into plain JSON values, and reads text back out of them."""

import math
from collections.abc import Callable, Collection, Container, Iterator, Mapping, Set
from datetime import date, time
from decimal import Decimal
from enum import Enum
from os import PathLike
from typing import Any, TypeAlias

import msgspec

Json: TypeAlias = Any

MAX_DEPTH = 100

utf8: Callable[[str], Any] = msgspec.Raw
"""A buffer of a text's UTF-8. Unlike `encode`, it leaves that with the text, where msgspec and SQLite find it again."""

_SCALARS = frozenset((str, int, float, bool))


def plain(value: object, _inside: tuple[int, ...] = ()) -> Json:
    """A copy made only of JSON types. It never raises and never consumes an iterator."""
    if type(value) is str:
        return value if value.isascii() else _whole(value)
    if value is None or type(value) is bool:
        return value
    if type(value) is int:
        return value if value.bit_length() < 8192 else hex(value)  # Python refuses to print longer decimals.
    if type(value) is float:
        return value if math.isfinite(value) else repr(value)
    if id(value) in _inside:
        return "[cycle]"
    if len(_inside) >= MAX_DEPTH:
        return f"[cut: nested deeper than {MAX_DEPTH} levels]"
    inside = (*_inside, id(value))
    try:
        if type(value) is dict:
            fields: dict[str, Json] = {}
            for key, member in value.items():
                name = key if type(key) is str and key.isascii() else _key(key, value, fields)
                fields[name] = member if type(member) is str and member.isascii() else plain(member, inside)
            return fields
        if type(value) is list:
            return [one if type(one) is str and one.isascii() else plain(one, inside) for one in value]
        if isinstance(value, msgspec.Struct):
            return _plain_struct(value, inside)
        return plain(_simpler(value), inside)
    except Exception as error:  # Someone else's __repr__ or model_dump, or a dict that another thread is changing.
        return f"[unreadable {type(value).__name__}: {type(error).__name__}]"


def _whole(text: str) -> str:
    """With an escape for each half of a surrogate pair."""
    try:
        utf8(text)
    except UnicodeError:
        return text.encode(errors="backslashreplace").decode()
    return text


def _plain_struct(value: Any, inside: tuple[int, ...]) -> Json:
    """Every event is two of these or more, so this takes one pass."""
    config = value.__struct_config__
    fields = {config.tag_field: config.tag} if config.tag else {}
    for name, field in msgspec.structs.asdict(value).items():
        if field is not None and not (type(field) is tuple and not field):
            fields[name] = field if type(field) is str and field.isascii() else plain(field, inside)
    return fields


def _key(key: object, source: Container[object], named: Collection[str]) -> str:
    """`1` and `"1"` are two keys, and neither may cost the other its value."""
    name = text_of(plain(key))
    return f"{name} (key {len(named) + 1})" if name in named or (name != key and name in source) else name


def _simpler(value: Any) -> object:
    """One step from an arbitrary object towards JSON."""
    match value:
        case Enum():
            return value.value
        case str():
            return str.__str__(value)
        case int():
            return int(value)
        case float():
            return float(value)
        case bytes() | bytearray() | memoryview():
            return bytes(value).decode(errors="backslashreplace")
        case list() | tuple():
            return list(value)
        case Mapping():
            return dict(value)
        case Set():
            return sorted(value, key=repr)
        case date() | time():
            return value.isoformat()
        case Decimal() | PathLike():
            return str(value)
        case type():
            return repr(value)
    if hasattr(type(value), "model_dump"):
        return value.model_dump(warnings=False)
    if hasattr(type(value), "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    if hasattr(type(value), "tolist"):
        return value.tolist()
    if type(value).__name__.endswith("Response") and (response := _response(value)):
        return response
    return str(value) if type(value).__module__ == "uuid" else repr(value)


def _response(value: Any) -> dict[str, Json] | None:
    """An HTTP client's response, if its body has been read. Its `repr` shows only the status."""
    status, held = getattr(value, "status_code", None) or getattr(value, "status", None), getattr(value, "__dict__", {})
    body = next((held[name] for name in ("_content", "_body", "body") if isinstance(held.get(name), bytes)), None)
    if not isinstance(status, int) or body is None:
        return None
    try:
        return {"status_code": status, "body": msgspec.json.decode(body)}
    except (ValueError, msgspec.DecodeError):
        return {"status_code": status, "body": body}


def text_of(value: Json) -> str:
    """A string as it is, nothing as the empty string, and any other value as compact JSON."""
    if value is None:
        return ""
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def leaves(value: Json, name: str = "") -> Iterator[tuple[str, Json]]:
    """Every scalar inside a value, with the name of the nearest key above it."""
    if isinstance(value, dict):
        for key, member in value.items():
            if type(member) in _SCALARS:  # Spares a generator for each.
                yield key, member
            else:
                yield from leaves(member, key)
    elif isinstance(value, list):
        for member in value:
            yield from leaves(member, name)
    elif value is not None:
        yield name, value


def excerpt(value: Json, limit: int = 100) -> str:
    """The start of a value on one line, for quoting in a sentence."""
    text = text_of(value)
    line = " ".join(text[: limit * 8].split())
    return line if len(line) <= limit and len(text) <= limit * 8 else line[: limit - 1].rstrip() + "…"


def counted(number: int, noun: str, plural: str = "") -> str:
    """`1 event`, `2,048 events`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def word_set(words: str) -> frozenset[str]:
    """For writing a list of words as plain text."""
    return frozenset(words.split())
