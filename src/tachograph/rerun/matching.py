"""Whether a request is the one that was recorded and, if not, where it differs."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile, zip_longest
from operator import eq

import msgspec

from tachograph.evidence.keys import Keyring
from tachograph.evidence.redaction import Redactor
from tachograph.model.errors import TachographError
from tachograph.model.values import Json, text_of

REDACTED = re.compile(r"(\[(?:secret|personal):[0-9a-f]{12}\])")

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?: ?[AaPp][Mm]\b)?(?:Z|[+-]\d\d:?\d\d)?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
RULES = {
    "times": (
        rf"(?<!\d)(?:{_WEEKDAY}(?:\d{{4}}[-/]\d\d[-/]\d\d|\d\d?[/.]\d\d?[/.]\d{{4}}|{_MONTH}  ?{_DAY}(?:,? \d{{4}})?"
        rf"|{_DAY} {_MONTH}(?:,? \d{{4}})?)(?:T{_CLOCK})?|{_CLOCK}|\b1[5-9]\d{{8}}(?:\d{{3}}|\.\d{{1,9}})?\b)(?!\d)"
    ),
    # Digits alone, or with capitals, are more likely an amount or an account.
    "ids": (
        r"(?<![0-9A-Za-z])(?:(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})|(?=\d{0,63}[a-f])[0-9a-f]{8,64})"
        r"(?![0-9A-Za-z])"
    ),
}
_ID = re.compile(RULES["ids"])
_FIELD = "field:"

_ABSENT = msgspec.UNSET
_MOST_SHOWN = 3
_CONTEXT = 60
_SHOWN = 240


@dataclass(frozen=True)
class Difference:
    place: str
    recorded: Json
    now: Json

    def lines(self) -> list[str]:
        """Long texts are shown from just before the point at which they part."""
        texts = [None if value is _ABSENT else _written(value) for value in (self.recorded, self.now)]
        agreeing = takewhile(bool, map(eq, texts[0] or "", texts[1] or ""))
        start = max(0, sum(agreeing) - _CONTEXT)
        shown = [
            "(nothing)"
            if text is None
            else "…" * bool(start) + text[start : start + _SHOWN] + "…" * (len(text) > start + _SHOWN)
            for text in texts
        ]
        return [self.place, f"  - {shown[0]}", f"  + {shown[1]}"]


def _written(value: Json) -> str:
    return msgspec.json.encode(value).decode()


class Matcher:
    def __init__(self, ignore: Iterable[str] = ()) -> None:
        """A rule is `times`, `ids`, `field:NAME` or a regular expression."""
        self.rules = tuple(ignore)
        self._fields = {rule.removeprefix(_FIELD) for rule in self.rules if rule.startswith(_FIELD)}
        self._patterns = [_compiled(RULES.get(rule, rule)) for rule in self.rules if not rule.startswith(_FIELD)]
        self._redactor = Redactor(Keyring.scratch().first, os.environ)
        self._values: dict[str, str] = {}
        """What the program has sent where the record has a placeholder, or an id that may differ."""

    def fits(self, recorded: Json, now: Json) -> bool:
        learnt: dict[str, str] = {}
        if next(self._differences(recorded, now, "", learnt), None):
            return False
        self._values |= learnt
        return True

    def differences(self, recorded: Json, now: Json, most: int = _MOST_SHOWN) -> list[Difference]:
        return list(islice(self._differences(recorded, now, "", {}), most))

    def redacted(self, value: Json) -> Json:
        return msgspec.json.decode(self._redactor.encode(value))

    def restored(self, value: Json) -> Json:
        """A copy with the program's own values, so that an answer speaks of what this run has sent."""
        text = _written(value)
        for pattern in (REDACTED, _ID) if self._values else ():
            text = pattern.sub(lambda match: _written(self._values.get(match[0], match[0]))[1:-1], text)
        return msgspec.json.decode(text)

    def _differences(self, recorded: Json, now: Json, place: str, learnt: dict[str, str]) -> Iterator[Difference]:
        if recorded == now:
            return
        if isinstance(recorded, dict) and isinstance(now, dict):
            if any(map(REDACTED.search, recorded)):
                recorded = self.restored(recorded)
            for name in recorded | now:
                if name not in self._fields:
                    inner = f"{place}.{name}" if place else name
                    yield from self._differences(recorded.get(name, _ABSENT), now.get(name, _ABSENT), inner, learnt)
        elif isinstance(recorded, list) and isinstance(now, list):
            for index, (one, other) in enumerate(zip_longest(recorded, now, fillvalue=_ABSENT)):
                yield from self._differences(one, other, f"{place}[{index}]", learnt)
        elif not self._alike(recorded, now, learnt):
            yield Difference(place, recorded, now)

    def _alike(self, recorded: Json, now: Json, learnt: dict[str, str]) -> bool:
        if not all(isinstance(value, str | int | float) for value in (recorded, now)):
            return False
        one, other = text_of(recorded), text_of(now)
        if one == other:  # A number and its text.
            return False
        if "ids" in self.rules:
            ids = (_ID.findall(REDACTED.sub("", text)) for text in (one, other))
            learnt |= {old: new for old, new in zip(*ids, strict=False) if old != new}
        one, other = self._masked(one), self._masked(other)
        # A value can be redacted in one place of the record and not in another, and so come back as a placeholder.
        return one == other or self._fills(one, other, learnt) or self._fills(other, one, {})

    def _masked(self, text: str) -> str:
        pieces = REDACTED.split(text)
        for pattern in self._patterns:
            pieces[::2] = [pattern.sub("\0", piece) for piece in pieces[::2]]
        return "".join(pieces)

    def _fills(self, template: str, text: str, learnt: dict[str, str]) -> bool:
        """Whether the text is the template with a value for each placeholder."""
        first, *rest = REDACTED.split(template)
        if not rest or not text.startswith(first):
            return False
        done, values = len(first), {}
        for number, (placeholder, after) in enumerate(zip(rest[::2], rest[1::2], strict=True), 1):
            known = self._values.get(placeholder, placeholder)
            if 2 * number == len(rest):
                stop = len(text) - len(after) if text.endswith(after) else -1
            else:
                stop = done + len(known) if text.startswith(known + after, done) else text.find(after, done + 1)
            value = text[done:stop]
            if stop <= done or not (template == placeholder or _could_be(placeholder, value)):
                return False
            if not REDACTED.search(value) and "\0" not in value:
                values[placeholder] = value
            done = stop + len(after)
        learnt |= values
        return True


def _could_be(placeholder: str, value: str) -> bool:
    """Words that were added beside a redacted value must not pass for a part of it."""
    words = value.split()
    if words == [value] or value.startswith("-----BEGIN"):
        return True
    return placeholder.startswith("[personal") and len(value) <= 80 and not any(map(str.islower, words))


def _compiled(rule: str) -> re.Pattern[str]:
    try:
        return re.compile(rule)
    except re.error as error:
        kinds = "`times`, `ids`, `field:NAME` or a regular expression"
        raise TachographError(f"the rule {rule!r} is not {kinds} ({error})") from None
