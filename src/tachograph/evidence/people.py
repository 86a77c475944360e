"""The names of the people in a whole session. One that is given away once is then found everywhere."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from tachograph.evidence.keys import Key
from tachograph.evidence.personal import fingerprint
from tachograph.model.values import Json

_CAPITAL = "[A-ZÀ-ÖØ-ÞĀ-ŽΑ-ΩА-Я]"
_PART = rf"{_CAPITAL}(?:['’]{_CAPITAL})?[^\W\d_A-Z]{{1,30}}+(?:-?{_CAPITAL}[^\W\d_A-Z]{{1,30}}+)?\b"
_NEXT_PART = rf"(?: (?:[A-Z]\.|van|von|de[nrl]?|d[aio]|l[ae]|bin|al)){{0,2}} {_PART}"
_NAME = rf"{_PART}(?:{_NEXT_PART}){{0,2}}"
_FULL_NAME = rf"{_PART}(?:{_NEXT_PART}){{1,2}}"
_START = r"(?:\b|(?<=\\[nt]))"
_ROLE = (
    "customer|client|patient|passenger|guest|employee|candidate|applicant|recipient|sender|payee|author|owner|contact"
    "|user|manager|colleague|student|tenant|holder|attendee|assignee|travell?er|member|person|husband|wife|son|daughter"
)
_IN_SENTENCES = [
    re.compile(pattern)
    for pattern in (
        rf"\b(?i:(?:my|his|her|their|first|last|full) name(?: is|'s|:)|call me|i am|i'm|dear|hi|hello|hey),? ({_NAME})",
        rf"\b(?:Mr|Mrs|Ms|Miss|Mx|Dr|Prof|Herr|Frau|Mme|Sra?)\.? ({_NAME})",
        rf"\b(?i:thanks|thank you|regards|sincerely|cheers|best),\s{{1,8}}({_NAME})(?=[.!\n]|$)",
        rf"\b(?i:{_ROLE}|this is|on behalf of|signed by)(?: is| named|[:,])? ({_FULL_NAME})",
        rf"\b({_FULL_NAME}) ?[<(][\w.+-]{{1,64}}@",
        rf"""(?i:(?:first|last|full|given|family|sur|{_ROLE})_?name|{_ROLE})\\?["']: ?\\?["']({_NAME})\\?["']""",
    )
]
_FROM_EACH_PART = re.compile(rf"{_START}(?=(({_PART})(?:{_NEXT_PART}){{0,2}}))")
_MAILBOX = re.compile(r"(?<![\w.])([a-z]{2,30}+)[._]([a-z]{2,30}+)\d{0,4}@")
_FIELD = re.compile(
    rf"(?:\w{{0,30}}_)?(?:(?:first|last|full|given|family|middle|sur)_?name|(?:{_ROLE})(?:_?name)?)", re.I
)
_OF_A_PERSON = re.compile("mail|phone|birth|address|^age$", re.I)
_ANY_PART = re.compile(rf"{_START}{_PART}")
_NO_NAME = re.compile(
    rf"(?i:{_ROLE})|Mr|Mrs|Ms|Miss|Mx|Dr|Prof|Sir|Madam|Team|There|All|Everyone|World|Support|Service|Assistant|Agent"
    "|Claude|The|This|That|It|We|You|Please|Sorry|Not|No|Info|Sales|Admin|Reply"
)


def names_in(value: Json) -> set[str]:
    """Each word of a name by itself, since `Ana Silva` comes back as `Ana` and as `Ms Silva`."""
    return {part for name in _names(value) for part in _ANY_PART.findall(name) if not _NO_NAME.fullmatch(part)}


def without_names(value: Json, names: set[str], key: Key) -> Json:
    if isinstance(value, dict):
        return {without_names(name, names, key): without_names(member, names, key) for name, member in value.items()}
    if isinstance(value, list):
        return [without_names(member, names, key) for member in value]
    if isinstance(value, str):
        return _ANY_PART.sub(lambda part: fingerprint(key, part[0]) if part[0] in names else part[0], value)
    return value


def _names(value: Json) -> Iterator[str]:
    if isinstance(value, dict):
        is_person = any(map(_OF_A_PERSON.search, value))
        for field, member in value.items():
            is_name = _FIELD.fullmatch(field) or (is_person and field.lower() == "name")
            yield from [member] if is_name and isinstance(member, str) and len(member) <= 80 else _names(member)
    elif isinstance(value, list):
        for member in value:
            yield from _names(member)
    elif isinstance(value, str):
        yield from (name for pattern in _IN_SENTENCES for name in pattern.findall(value))
        yield from (name for name, first in _FROM_EACH_PART.findall(value) if first in _given_names())
        yield from (" ".join(parts).title() for parts in _MAILBOX.findall(value))


@cache
def _given_names() -> frozenset[str]:
    """Common ones of many countries, without those that are also words."""
    return frozenset(files(__package__).joinpath("given_names.txt").read_text(encoding="utf-8").split())
