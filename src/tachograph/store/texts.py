"""The text by which an event is found."""

import re

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from tachograph.model.payloads import Payload, ToolResult
from tachograph.model.values import Json

_LONG = 256
_WORDS_ONLY = 1024
_MOST_LOOKS = 4
"""Each takes as long as the output is."""
_CONTAINERS = (dict, list, tuple)
_ENCODED = re.compile(r"(?:data:[\w/+.-]+;base64,)?[\w+/=-]{2048,}", re.ASCII)
_LINE_NUMBER = re.compile(r"\n {0,8}\d{1,9}[→\t]")


def text_of_event(payload: Payload) -> str:
    """Every value, after its name. An image in base64 has no words."""
    return _Text().of(payload)


def words_of_event(payload: Payload) -> str:
    """The same for the index, which need not be given a long value twice."""
    if type(payload) is ToolResult and payload.detail and payload.output:
        shown = _Unrepeated().of(msgspec.structs.replace(payload, detail=None))
        detail = _Detail(shown)
        detail.add(payload.detail, "")
        return "\n".join([shown, *detail.lines, *detail.names])
    return _Unrepeated().of(payload)


class _Text:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.names: dict[str, None] = {}
        """Of what is no text or number. A name can be all that is said, as in a record of files or of packages."""

    def of(self, payload: Payload) -> str:
        for value in astuple(payload):
            if value is not None and type(value) is not bool:
                self.add(value, "")
        return "\n".join([*self.lines, *self.names])

    def add(self, value: Json, name: str) -> None:
        kind = type(value)
        if kind is dict:
            for key, member in value.items():
                if type(member) is str and len(member) <= _LONG and key:  # Most are, and are spared a call.
                    self.lines.append(f"{key}: {member}")
                    continue
                if member is None or type(member) in _CONTAINERS:
                    self.names[key] = None
                self.add(member, key)
        elif kind is list or kind is tuple:
            for member in value:
                self.add(member, name)
        elif kind is str and len(value) > _LONG:
            text = "" if _ENCODED.fullmatch(value) else self.abridged(value)
            self.lines.append(f"{name}: {text}" if name else text)
        elif kind is not str and isinstance(value, Struct):
            self.add(msgspec.to_builtins(value), name)
        elif value is not None:
            self.lines.append(f"{name}: {value}" if name else str(value))

    def abridged(self, long: str) -> str:
        return long


class _Unrepeated(_Text):
    def __init__(self) -> None:
        super().__init__()
        self._seen: set[str] = set()

    def abridged(self, long: str) -> str:
        is_new = long not in self._seen
        self._seen.add(long)
        return long if is_new else ""


class _Detail(_Text):
    """A result's detail mostly repeats its output, with or without line numbers, or is the file that was edited."""

    def __init__(self, shown: str) -> None:
        super().__init__()
        self._shown = shown
        self._looks = _MOST_LOOKS

    def abridged(self, long: str) -> str:
        self._looks -= 1
        if self._looks >= 0 and self._is_shown(long.strip()):
            return ""
        # The places of a whole file's words would make the index half as large again.
        return " ".join(dict.fromkeys(long.split())) if len(long) > _WORDS_ONLY else long

    def _is_shown(self, text: str) -> bool:
        shown = self._shown
        return len(text) <= len(shown) and (text in shown or text in _LINE_NUMBER.sub("\n", shown))
