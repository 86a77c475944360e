"""A value to erase, in every form in which an event can hold it."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from unicodedata import normalize
from urllib.parse import quote, quote_plus

import msgspec
from msgspec.structs import replace

from tachograph.evidence.chain import Sealed, pseudonym
from tachograph.evidence.keys import Key
from tachograph.evidence.redaction import Redactor, fingerprint
from tachograph.model.errors import TachographError
from tachograph.model.payloads import Unknown
from tachograph.model.values import Json

MASK = "[erased]"
SHORTEST_VALUE = 4

_STRUCTURE = frozenset(("kind", "route", "commitments", "continues", "layout", "parent"))
# Scripts from Thai on put no space between words, or join endings to them, so a word there has no edge to go by.
_LETTER = r"(?:(?=[\0-\u0dff])[^\W_])"
_WORD_START = rf"(?:(?<!{_LETTER})|(?<=\\[nrt])|(?<=%[0-9a-f]{{2}})|(?<=\\u[0-9a-f]{{4}})|(?<=\dm))"
_SPACE = r"(?:\s|\\+[nrt])"
# What a listing, a search or a diff puts before each line.
_LINE_BREAK = rf"{_SPACE}++(?:(?:[\w./-]{{1,200}}[:-])?\d+(?:[→:|-]|{_SPACE})|[+>#-])?{_SPACE}*+"
_PART = re.compile(r"""([^\s"'=:@,;/&?\\]{6,})""")
_TELLING_LINE = 20


class Unwanted:
    """Whole words, in any letter case, as JSON and URLs spell them, and with their lines numbered.

    With the store's key, it also knows the copies in which some part was redacted.
    """

    def __init__(self, text: str, key: Key | None = None) -> None:
        if len(text := text.strip()) < SHORTEST_VALUE:
            raise TachographError(
                f"a value to erase needs {SHORTEST_VALUE} characters or more, or it would hit too much"
            )
        forms = {normalize(form, case) for case in (text, text.upper(), text.lower()) for form in ("NFC", "NFD")}
        forms |= {text, *(_redacted(text, key) if key else ())}
        self.text = text
        self.spellings = {spelling for form in forms for spelling in _spellings(form)}
        sources = sorted(self.spellings, key=len, reverse=True)
        # A look at one character rules out most places, ten times as fast as trying each spelling there.
        firsts = re.escape("".join(sorted({"[", *(source[0] for source in sources)})))
        self.pattern = re.compile(f"(?=[{firsts}])(?:{'|'.join(_pattern(source, key) for source in sources)})", re.I)
        self._needles = {needle.casefold() for source in sources for needle in _needles(source, key)}

    def is_in(self, text: str) -> bool:
        """The pattern is slow, and most texts can be ruled out without it."""
        folded = text.casefold()
        return any(needle in folded for needle in self._needles) and bool(self.pattern.search(text))

    @property
    def signs(self) -> set[str]:
        """The texts by which to know it when it comes again. Line numbers would break up one of several lines."""
        lines = [line.strip() for line in self.text.splitlines()]
        telling = [line for line in lines if len(lines) > 1 and len(line) >= _TELLING_LINE]
        return self.spellings | {spelling for line in telling for spelling in _spellings(line)}

    def mask(self, value: Json, depth: int = 0) -> Json:
        """The first two levels of an event's content are our own field names."""
        if isinstance(value, dict):
            ours = depth < 2
            return {
                name if ours else self.mask(name): member
                if ours and name in _STRUCTURE
                else self.mask(member, depth + 1)
                for name, member in value.items()
            }
        if isinstance(value, list):
            return [self.mask(member, depth + 1) for member in value]
        if isinstance(value, str):
            return self.pattern.sub(MASK, value) if self.is_in(value) else value
        return MASK if type(value) is int and self.pattern.fullmatch(str(value)) else value

    def names(self, session: str) -> bool:
        """Whether it is in a session's id or name. In a pseudonym it can be only by chance."""
        return pseudonym(session) != session and bool(self.pattern.search(session))

    def erased_from(self, event: Sealed) -> Sealed | None:
        if not self.is_in(event.content):
            return None
        try:
            content = msgspec.json.decode(event.content)
        except msgspec.DecodeError:
            return emptied(event)
        if (masked := self.mask(content)) == content:
            return None
        erased = with_content(event, msgspec.json.encode(masked).decode())
        # A number that its payload cannot do without was the value.
        broken = isinstance(erased.event().payload, Unknown) and event.kind != "unknown"
        return emptied(event) if broken else erased


def with_content(event: Sealed, content: str) -> Sealed:
    """Under a new salt, or the old commitment would confirm a guess at what was taken out."""
    return replace(event, salt=os.urandom(16).hex(), content=content)


def emptied(event: Sealed) -> Sealed:
    return replace(event, salt="", content="")


def _spellings(text: str) -> list[str]:
    escaped = json.dumps(text)[1:-1]
    in_json = [escaped, json.dumps(escaped)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1]]
    return [text, *in_json, quote(text, safe=""), quote(text), quote_plus(text)]


def _redacted(text: str, key: Key) -> Iterable[str]:
    """A fingerprint alone gives nothing away, and still lets a secret be followed."""
    forms = (msgspec.json.decode(Redactor(key, personal=personal).encode(text)) for personal in (False, True))
    return [form for form in forms if not re.fullmatch(r"\[\w+:[0-9a-f]+\]", form)]


def _needles(spelling: str, key: Key | None) -> list[str]:
    """A text that holds the spelling holds one of these."""
    part = max(_PART.findall(spelling) or spelling.split(), key=len)
    return [part, fingerprint(key, part)] if key else [part]


def _pattern(spelling: str, key: Key | None) -> str:
    lines = re.split(r"(?<![ \t])[ \t]*+\r?\n\s*+", spelling)
    body = _LINE_BREAK.join("".join(_parts(line, None if _PART.fullmatch(spelling) else key)) for line in lines)
    start, end = re.match(_LETTER, spelling), re.match(_LETTER, spelling[-1])
    return (_WORD_START if start else "") + body + (f"(?!{_LETTER})" if end else "")


def _parts(line: str, key: Key | None) -> Iterator[str]:
    """Any long word may have been known for a secret."""
    for odd, part in enumerate(_PART.split(line)):
        yield f"(?:{re.escape(part)}|{re.escape(fingerprint(key, part))})" if key and odd % 2 else re.escape(part)
