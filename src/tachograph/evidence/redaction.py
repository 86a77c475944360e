"""Replaces secrets with keyed fingerprints. One secret always gets one fingerprint, so it can still be followed."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import msgspec
import re2

from tachograph.evidence.clues import Clues
from tachograph.evidence.keys import Key
from tachograph.evidence.lists import redact_list, redact_written_lists
from tachograph.evidence.secrets import (
    SHAPES,
    Shape,
    holds_secret,
    is_placeholder,
    looks_random,
    names_secret,
    replaced,
)
from tachograph.evidence.tables import secret_cells, secret_columns
from tachograph.model.values import Json

FINGERPRINT = re.compile(r"\[secret:[0-9a-f]{12}\]")

_SCHEME = re.compile(r"(?i:bearer|basic|token) +")
_REMEMBERED = 256


class Redactor:
    """Redacts one session. A secret that it has met once is found again later, even bare in a sentence.

    So is one that another redactor has met, once this one has merged the other's `clues`.
    """

    def __init__(self, key: Key, environment: Mapping[str, str] | None = None, *, personal: bool = False) -> None:
        self._key = key
        self._personal = personal
        self._known: dict[str, str] = {}
        self.clues = Clues(key)
        for name, value in (environment or {}).items():
            if holds_secret(name, value):
                self._remember(value)

    def encode(self, value: Json) -> str:
        """A plain value as JSON, with no secret in it."""
        data = msgspec.json.encode(value)
        if _shapes_hinted(data):
            value = self._walk(value)
            data = msgspec.json.encode(value)
        for encoded in self.clues.find(data):
            self._remember(msgspec.json.decode(b'"%b"' % encoded))
        text = data.decode()
        if any(encoded in text for encoded in self._known.values()):
            value = self._recall(value)
            text = msgspec.json.encode(value).decode()
        if self._personal:
            from tachograph.evidence.personal import without_personal_data  # Off by default.

            text = msgspec.json.encode(without_personal_data(value, self._key)).decode()
        return text

    def in_hindsight(self, text: str) -> str:
        """What `encode` gave earlier, without the secrets that have been learnt since."""
        if any(encoded in text for encoded in self._known.values()):
            with suppress(msgspec.DecodeError):
                return msgspec.json.encode(self._recall(msgspec.json.decode(text))).decode()
        return text

    def _walk(self, value: Json, name: str = "", listed: bool = False) -> Json:
        """`name` is what the value stands under."""
        if isinstance(value, str):
            if name and holds_secret(name, value):
                scheme = _SCHEME.match(value)
                start = scheme.end() if scheme else 0
                return value if is_placeholder(value[start:]) else value[:start] + self._fingerprint(value[start:])
            return self._scan(value)
        if isinstance(value, list):
            # A header as a pair. Two names, such as the required fields of a form, are none.
            if len(value) == 2 and _is_name(value[0]) and (listed or looks_random(str(value[1])[:100])):
                return [value[0], self._walk(value[1], value[0])]
            columns = secret_columns(value[0]) if value else []
            if len(columns) > 2 or (columns and not columns[0]):  # `["password", …]` is a pair, and no header.
                return [self._walk(value[0]), *self._rows(value[1:], columns)]
            is_text = len(value) > 1 and all(type(member) is str for member in value)
            if is_text and (shapes := _shapes_hinted(" ".join(value).encode())):
                value = redact_list(value, shapes, self._fingerprint)
            names = [name, *(member if _is_name(member) and member.startswith("--") else name for member in value)]
            return [self._walk(member, under, listed=True) for member, under in zip(value, names, strict=False)]
        if isinstance(value, dict):
            label = value.get("name") or value.get("key")  # {"name": "Authorization", "value": …}
            label = label if isinstance(label, str) and " " not in label else name
            columns = secret_columns(value.get("columns") or value.get("headers") or value.get("fields"))
            redacted = {}
            for key, member in value.items():
                if columns and isinstance(member, list) and member and isinstance(member[0], list):
                    redacted[self._scan(key)] = self._rows(member, columns)
                    continue
                if isinstance(member, int) and len(str(member)) >= 4 and "pass" in key.lower() and names_secret(key):
                    member = str(member)
                redacted[self._scan(key)] = self._walk(member, label if label and key[-5:].lower() == "value" else key)
            return redacted
        return value

    def _rows(self, rows: list[Json], columns: list[str]) -> list[Json]:
        return [
            list(map(self._walk, row, columns))
            if isinstance(row, list) and len(row) == len(columns)
            else self._walk(row)
            for row in rows
        ]

    def _scan(self, text: str) -> str:
        if len(text) < 10 or not (shapes := _shapes_hinted(text.encode())):
            return text
        for shape in shapes:
            text = shape.replace(text, self._fingerprint)
        text = replaced(text, secret_cells(text), self._fingerprint)
        return redact_written_lists(text, shapes, self._fingerprint)

    def _recall(self, value: Json) -> Json:
        if isinstance(value, str):
            for secret in sorted((known for known in self._known if known in value), key=len, reverse=True):
                value = value.replace(secret, self._fingerprint(secret))
            return value
        if isinstance(value, list):
            return [self._recall(member) for member in value]
        if isinstance(value, dict):
            return {self._recall(name): self._recall(member) for name, member in value.items()}
        return value

    def _fingerprint(self, secret: str) -> str:
        self._remember(secret)
        if secret in self._known:
            self.clues.add(self._known[secret].encode())
        return fingerprint(self._key, secret)

    def _remember(self, secret: str) -> None:
        # A short or wordy secret, such as `password`, would blot out innocent text if it were sought everywhere.
        if 8 <= len(secret) <= 4096 and secret not in self._known and not re.fullmatch(r"[A-Za-z_ -]{,19}", secret):
            if len(self._known) >= _REMEMBERED:
                del self._known[next(iter(self._known))]
            self._known[secret] = msgspec.json.encode(secret.encode(errors="backslashreplace").decode()).decode()[1:-1]


def fingerprint(key: Key, secret: str) -> str:
    return f"[secret:{key.mac('fingerprint', secret.encode(errors='backslashreplace'))[:12]}]"


def _shapes_hinted(data: bytes) -> list[Shape]:
    return [SHAPES[number] for number in sorted(_hints().Match(data.lower()) or ())]


@cache
def _hints() -> Any:
    """Finds every shape's hints in one pass. The hints for names are among them."""
    finder = re2.Set.SearchSet()
    for shape in SHAPES:
        finder.Add("|".join(map(re.escape, shape.hints)))
    finder.Compile()
    return finder


def _is_name(value: Json) -> bool:
    return isinstance(value, str) and len(value) <= 40 and " " not in value and names_secret(value)
