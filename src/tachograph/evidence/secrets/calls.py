"""Secrets that have no name, as they are handed straight to what signs, encrypts or logs in."""

import re
from collections.abc import Iterator

from tachograph.evidence.secrets.shape import Match, Shape, Span
from tachograph.evidence.secrets.values import ADDRESS, is_given, looks_chosen, stands_for_one
from tachograph.model import lazy

_HINTS = ("hmac", "cipher", "fernet", "crypt", "aes.", "jwt.", "secretbox", "keyspec", "wallet(", "from_key", "argon2.")
_CALL = (
    r"(?:(?i:hmac|cipher|fernet|(?:en|de)crypt|secretbox|secretkeyspec)[\w.:]{0,30}+|AES\.new|Wallet|from_key"
    r"|(?i:jwt)\.(?:sign|verify|encode|decode)|(?:bcrypt|argon2)\.\w{1,16})\("
)
_LITERAL = lazy.pattern(r"""\\?(["'])([^"'\n\\]*+)\\?\1""")
_ALGORITHM = lazy.pattern(r"(?i)(?:hmac|sha|aes|des|rsa|ed|chacha|blake|ripemd|pbkdf|base|[hrep]s\d)[\w/-]{0,24}")


def _keys_among_arguments(call: Match) -> Iterator[Span]:
    for literal in _LITERAL.finditer(call.string, *call.span(1)):
        value, is_field = literal[2], call.string.endswith((":", ": "), 0, literal.start())
        is_other = is_field or " " in value or _ALGORITHM.fullmatch(value) or ADDRESS.match(value)
        if looks_chosen(value) and not (is_other or stands_for_one(value) or re.search(r"\.[a-z]{2,4}$|\{", value)):
            yield literal.span(2)


CALLS = (
    Shape(
        ("client(", "connect(", "bind(", "bind_s(", "auth(", "authenticate(", "twilio(", "begin("),
        r"""(?i:client|connect|bind(?:_s)?|auth(?:enticate)?|twilio|begin)\((?:\\?["'][^"'\n]{1,200}+["'],|(?=["']\w{32}))([^\n;)]{1,300}+)""",
        parts=_keys_among_arguments,
    ),
    Shape(_HINTS, rf"{_CALL}([^\n;]{{1,300}}+)", parts=_keys_among_arguments),
    Shape(
        ("openssl ",),
        r"""openssl [^\n|;&]{0,200}? -(?:hmac |k |K |macopt (?:hex)?key:)["']?([^\s"']{4,}+)""",
        is_given,
    ),
)
