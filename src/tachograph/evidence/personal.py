"""Personal data, found by its shape or its field's name. For names in sentences, see `people`."""

import re
from functools import partial

from tachograph.evidence.keys import Key
from tachograph.evidence.secrets.shape import Shape
from tachograph.model.values import Json


def _passes_luhn(match: re.Match[str]) -> bool:
    digits = [int(digit) for digit in reversed(match[0]) if digit.isdigit()]
    return sum(sum(divmod(digit * (1 + place % 2), 10)) for place, digit in enumerate(digits)) % 10 == 0


def _passes_mod_97(match: re.Match[str]) -> bool:
    account = match[0].replace(" ", "")
    return int("".join(str(int(character, 36)) for character in account[4:] + account[:4])) % 97 == 1


_LETTER = r"\w\u00c0-\u052f"  # With the accented Latin, the Greek and the Cyrillic ones.

PERSONAL = {
    "e-mail address": Shape(
        (),
        rf"(?<![{_LETTER}.+-])(?!git@)([{_LETTER}.+-]{{1,64}}+(?:@|%40)"
        rf"(?:[{_LETTER}-]{{1,63}}+\.){{1,8}}[A-Za-z]{{2,24}})(?![A-Za-z\d])",
    ),
    "phone number": Shape(
        (),
        r"(?<![\w+.-])(\+\d(?:[ ().-]{0,2}\d){8,14}|(?:\(\d{3}\) ?|\d{3}-)\d{3}-\d{4}"
        r"|(?<!\d )0[1-9]\d{1,3} \d{3,4} ?\d{3,4}(?! \d))\b",
    ),
    "card number": Shape((), r"(?<![\w.-])([3-6]\d{3}(?:[ -]?\d){10,15})(?![\w-])", _passes_luhn),
    "bank account": Shape((), r"\b([A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?)\b", _passes_mod_97),
    "street address": Shape(
        (),
        r"(?<![\w.:-])(\d{1,5}[A-Z]? (?:(?:[A-Z][a-z]{1,20}+|[NESW]\.?|\d{1,3}(?:st|nd|rd|th)) ){1,3}"
        r"(?:Street|St|Road|Rd|Avenue|Ave|Boulevard|Blvd|Lane|Ln|Terrace|Crescent|Parkway|Highway))\b",
    ),
    "social security number": Shape((), r"(?<![\w-])((?!000|666|9)\d{3}-\d\d-\d{4})(?![\w-])"),
}

FINGERPRINT = re.compile(r"\[personal:[0-9a-f]{12}\]")

# These fields hold personal data whatever its shape.
_NAMES = (
    r"(?:(?:first|last|full|given|family|middle|sur)_?name|phone(?:_?number)?|dob|date_?of_?birth|birth_?(?:date|day)"
    r"|street|address_?(?:line_?)?[12]|(?:home|billing|shipping)_?address|(?:zip|post(?:al)?)_?code|zip|ssn"
    r"|passport(?:_?number)?)"
)
_NAME = re.compile(rf"(?:\w{{0,30}}_)?{_NAMES}", re.I)
_IN_TEXT = Shape((), rf"""(?i)[\"']{_NAMES}[\"']: ?[\"'](?!\[personal:)([^\"'\n]{{1,200}})[\"']""")


def fingerprint(key: Key, text: str) -> str:
    """Keyed, so that one person's data can still be followed."""
    return f"[personal:{key.mac('personal', text.lower().encode())[:12]}]"


def without_personal_data(value: Json, key: Key, named: bool = False) -> Json:
    if isinstance(value, dict):
        return {
            without_personal_data(name, key): without_personal_data(member, key, named or bool(_NAME.fullmatch(name)))
            for name, member in value.items()
        }
    if isinstance(value, list):
        return [without_personal_data(member, key, named) for member in value]
    is_card = type(value) is int and value >= 10**13 and any(PERSONAL["card number"].spans(str(value)))
    if is_card or (named and value and type(value) in (str, int) and FINGERPRINT.sub("", str(value)).strip()):
        return fingerprint(key, str(value))
    if isinstance(value, str):
        for shape in (_IN_TEXT, *PERSONAL.values()):
            value = shape.replace(value, partial(fingerprint, key))
    return value
