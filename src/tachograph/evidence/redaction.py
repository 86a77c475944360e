"""Replaces secrets with keyed fingerprints. One secret always gets one fingerprint, so it can still be followed."""

import base64
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from urllib.parse import quote

import msgspec

from tachograph.evidence.clues import Clues
from tachograph.evidence.keys import Key
from tachograph.evidence.secrets.catalogue import from_base64, hinted, may_hold_secret
from tachograph.evidence.secrets.lists import redact_list, redact_written_lists
from tachograph.evidence.secrets.names import holds_secret, names_secret
from tachograph.evidence.secrets.reveals import COMMAND_FIELDS, Reveal, reveal_of, revealed, written
from tachograph.evidence.secrets.tables import secret_columns
from tachograph.evidence.secrets.values import is_distinctive, is_placeholder, looks_random
from tachograph.model import lazy
from tachograph.model.forks import Guarded
from tachograph.model.values import Json

FINGERPRINT = lazy.pattern(r"\[secret:[0-9a-f]{12}\]")

_SCHEME = lazy.pattern(r"(?i:bearer|basic|token) +")
_REMEMBERED = 512
"""Each of these costs a search of every event. Older ones are sought by their clues, all in one pass."""
_HELD = ("data", "stringData", "Value")
_CALL_FIELDS = ("call_id", "tool_call_id", "tool_use_id")
_LABELS = ("name", "key", "Name", "Key", "ParameterKey")


class _OfThread(threading.local):
    """Patterns are compiled, and RE2 builds its states, under locks that a forked child would find taken for ever."""

    def __init__(self) -> None:
        self.matching = Guarded(innermost=True)


_thread = _OfThread()


class Redactor:
    """Redacts one session. A secret that it has met once is found again later, even bare in a sentence.

    So is one that another redactor has met, once this one has merged the other's `clues`.
    """

    def __init__(self, key: Key, environment: Mapping[str, str] | None = None, *, personal: bool = False) -> None:
        self._key = key
        self._personal = personal
        self._known: dict[str, str] = {}
        self.clues = Clues(key)
        self.learnt: list[str] = []
        """The secrets met so far that are sought everywhere. Events from before may hold them: see `in_hindsight`."""
        self._unanswered: Reveal | None = None
        """Of the last call, if it had no id."""
        for name, value in (environment or {}).items():
            if holds_secret(name, value):
                self._remember(value)

    def encode(self, value: Json) -> str:
        """A plain value as JSON, with no secret in it."""
        return self.redact(value)[1]

    def redact(self, value: Json) -> tuple[Json, str]:
        """The same, after the value that it spells."""
        with _thread.matching.lock:
            value = self._follow_calls(value)
            if may_hold_secret(value):
                value = self._walk(value)
        text = msgspec.json.encode(value).decode()
        if secrets := self._met_in(text):
            value = self._recall(value, secrets)
            text = msgspec.json.encode(value).decode()
        if self._personal:
            from tachograph.evidence.personal import without_personal_data  # Off by default.

            value = without_personal_data(value, self._key)
            text = msgspec.json.encode(value).decode()
        return value, text

    def in_hindsight(self, text: str) -> str:
        """What `encode` gave earlier, without the secrets that have been learnt since."""
        if secrets := self._met_in(text):
            with suppress(msgspec.DecodeError):
                return msgspec.json.encode(self._recall(msgspec.json.decode(text), secrets)).decode()
        return text

    def _met_in(self, text: str) -> set[str]:
        """The secrets in some JSON that this redactor or another has met."""
        if not (self._known or self.clues.are_sought):
            return set()
        found = {secret for secret, encoded in self._known.items() if encoded in text}
        for secret in [msgspec.json.decode(b'"%b"' % encoded) for encoded in self.clues.find(text)]:
            found.add(secret)
            self._remember(secret)
        return found

    def _follow_calls(self, value: Json) -> Json:
        """Given an event's content: note a call that will print a secret, or take the secret out of its result."""
        if not (isinstance(value, dict) and isinstance(payload := value.get("payload"), dict)):
            return value
        kind, call_id = payload.get("kind"), value.get("call_id")
        if kind == "tool_call":
            reveal = reveal_of(str(payload.get("name")), payload.get("arguments"))
            self._unanswered = None if call_id else reveal
            if call_id and reveal:
                self.clues.expect(str(call_id), reveal)
            if secrets := set(written(payload.get("arguments"))):
                return value | {"payload": payload | {"arguments": self._recall(payload["arguments"], secrets)}}
        elif kind == "tool_result" and (reveal := self.clues.reveals.get(call_id) if call_id else self._unanswered):
            return value | {"payload": self._without_revealed(payload, reveal)}
        elif kind == "model_request" and self.clues.reveals:
            return value | {"payload": self._without_results(payload)}
        return value

    def _without_results(self, value: Json) -> Json:
        """A request repeats the results for the model."""
        if isinstance(value, list):
            return [self._without_results(member) for member in value]
        if not isinstance(value, dict):
            return value
        for field in _CALL_FIELDS:
            if reveal := self.clues.reveals.get(str(value.get(field))):
                return self._without_revealed(value, reveal)
        return {name: self._without_results(member) for name, member in value.items()}

    def _without_revealed(self, result: dict[str, Json], reveal: Reveal) -> Json:
        secrets = set(revealed(result, reveal))
        shown = (name for name in result if name in ("output", "detail", "content"))
        return result | {name: self._recall(result[name], secrets) for name in shown}

    def _walk(self, value: Json, name: str = "", listed: bool = False) -> Json:
        """`name` is what the value stands under."""
        if isinstance(value, str):
            if name and holds_secret(name, value):
                scheme = _SCHEME.match(value)
                start = scheme.end() if scheme else 0
                return value if is_placeholder(value[start:]) else value[:start] + self._fingerprint(value[start:])
            return self._scan(value, is_command=name in COMMAND_FIELDS)
        if isinstance(value, list):
            # A header as a pair. Two names, such as the required fields of a form, are none.
            if len(value) == 2 and _is_name(value[0]) and (listed or looks_random(str(value[1])[:100])):
                return [value[0], self._walk(value[1], value[0])]
            columns = secret_columns(value[0]) if value else []
            if len(columns) > 2 or (columns and not columns[0]):  # `["password", …]` is a pair, and no header.
                return [self._walk(value[0]), *self._rows(value[1:], columns)]
            is_text = len(value) > 1 and all(type(member) is str for member in value)
            if is_text:
                value = redact_list(value, self._fingerprint)
            names = [name, *(member if _is_name(member) and member.startswith("--") else name for member in value)]
            return [self._walk(member, under, listed=True) for member, under in zip(value, names, strict=False)]
        if isinstance(value, dict):
            label = next(filter(None, map(value.get, _LABELS)), None)  # {"name": "Authorization", "value": …}
            label = label if isinstance(label, str) and " " not in label else name
            if value.get("kind") == "Secret" or value.get("Type") == "SecureString":
                value = {key: self._hidden(one) if key in _HELD else one for key, one in value.items()}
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

    def _hidden(self, value: Json) -> Json:
        """What a record of secrets holds, under whatever names."""
        if isinstance(value, dict):
            return {name: self._hidden(member) for name, member in value.items()}
        return self._fingerprint(value) if isinstance(value, str) and not is_placeholder(value) else value

    def _rows(self, rows: list[Json], columns: list[str]) -> list[Json]:
        return [
            list(map(self._walk, row, columns))
            if isinstance(row, list) and len(row) == len(columns)
            else self._walk(row)
            for row in rows
        ]

    def _scan(self, text: str, *, is_command: bool = False) -> str:
        if len(text) < 10 or not (shapes := hinted(text)):
            return text
        given = text
        for shape, near in shapes:
            if shape.in_commands or not is_command or "<<" in text:  # A here-document is a file.
                text = shape.replace(text, self._fingerprint, near if text is given else ())
        return redact_written_lists(text, self._fingerprint) if any(shape.spread for shape, _ in shapes) else text

    def _recall(self, value: Json, secrets: Collection[str]) -> Json:
        if isinstance(value, str):
            for secret in sorted((known for known in secrets if known in value), key=len, reverse=True):
                value = value.replace(secret, self._fingerprint(secret))
            return value
        if isinstance(value, list):
            return [self._recall(member, secrets) for member in value]
        if isinstance(value, dict):
            return {self._recall(name, secrets): self._recall(member, secrets) for name, member in value.items()}
        return value

    def _fingerprint(self, secret: str) -> str:
        self.learnt += self._remember(secret)
        for form in _forms(secret):
            if form in self._known:
                self.clues.add(self._known[form].encode())
        return fingerprint(self._key, secret)

    def _remember(self, secret: str) -> list[str]:
        """Returns the forms of it that are new."""
        new = [form for form in _forms(secret) if form not in self._known]
        for form in new:
            if len(self._known) >= _REMEMBERED:
                self.clues.seek(self._known.pop(next(iter(self._known))).encode())
            self._known[form] = msgspec.json.encode(form.encode(errors="backslashreplace").decode()).decode()[1:-1]
        return new


def _forms(secret: str) -> Iterator[str]:
    """Those in which it is sought everywhere: as it is, in a URL, and decoded from or encoded in base64."""
    if not is_distinctive(secret):
        return
    if (decoded := from_base64(secret)) is None:
        yield from dict.fromkeys([secret, quote(secret, safe="", errors="replace")])
        yield base64.b64encode(secret.encode(errors="replace")).decode().rstrip("=")
    else:
        yield secret
        yield from filter(is_distinctive, [decoded.strip()])


def fingerprint(key: Key, secret: str) -> str:
    return f"[secret:{key.mac('fingerprint', secret.encode(errors='backslashreplace'))[:12]}]"


def _is_name(value: Json) -> bool:
    return isinstance(value, str) and len(value) <= 40 and " " not in value and names_secret(value)
