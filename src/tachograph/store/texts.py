"""The text by which an event is found."""

import re

import msgspec
from msgspec.structs import astuple

from tachograph.model.payloads import Payload, ToolResult
from tachograph.model.values import Json

_LONG = 256
_ENCODED = re.compile(r"(?:data:[\w/+.-]+;base64,)?[\w+/=-]{2048,}", re.ASCII)


def text_of_event(payload: Payload) -> str:
    """Every value, after its name. An image in base64 has no words."""
    lines: list[str] = []
    _gather(msgspec.to_builtins([value for value in astuple(payload) if not isinstance(value, bool)]), "", lines)
    return "\n".join(lines)


def words_of_event(payload: Payload) -> str:
    """A result's detail mostly repeats its output, or the whole file that was edited. Each word of it is kept once."""
    if not (isinstance(payload, ToolResult) and payload.detail and payload.output):
        return text_of_event(payload)
    shown, detail = text_of_event(msgspec.structs.replace(payload, detail=None)), list[str]()
    _gather(payload.detail, "", detail)
    if len(rest := "\n".join(detail)) > _LONG:
        known = set(shown.split())
        rest = " ".join(word for word in dict.fromkeys(rest.split()) if word not in known)
    return f"{shown}\n{rest}"


def _gather(value: Json, name: str, lines: list[str]) -> None:
    if type(value) is dict:
        for key, member in value.items():
            _gather(member, key, lines)
    elif type(value) in (list, tuple):
        for member in value:
            _gather(member, name, lines)
    elif value is not None and not (type(value) is str and len(value) >= 2048 and _ENCODED.fullmatch(value)):
        lines.append(f"{name}: {value}" if name else str(value))
