"""Values that look like nothing but a password or a key, in any syntax, soon after a word about signing in."""

import re

from tachograph.evidence.secrets.names import NAME, NAME_HINT, OF_NO_SECRET, names_secret
from tachograph.evidence.secrets.shape import Match, Shape, secret_in
from tachograph.evidence.secrets.values import is_placeholder, looks_generated
from tachograph.model import lazy

_OF_PASSWORDS = "pass|pw|secret|cred|auth|login|user|admin|root|community"
_OF_KEYS = "pass|secret|credential|token|psk|jwt|hmac|fernet|cipher|crypt|key|auth|login|salt|signing|session|cookie"
_GAP = r"(?P<gap>[^\n]{0,40}?(?:[>|:=-]\r?\n[^\n]{0,30}?)?)"
_ANY_GAP = r"""(?:[^\n]|[>|:=-]\r?\n)*[ \t"'`=:,>]"""
_SIGN = r"[!@#$%^&*]"
_STRONG = (
    rf"([A-Za-z]{{1,30}}+(?:\d[A-Za-z\d]{{0,30}}+{_SIGN}|{_SIGN}[A-Za-z!@#$%^&*]{{0,30}}+\d)[\w!@#$%^&*]{{0,60}}+)"
)
_STRONG_START = rf"[a-z]+(?:\d[a-z\d]*{_SIGN}|{_SIGN}[a-z!@#$%^&*]*\d)"
# What these name is generated too, and is no secret.
_OF_NO_SECRET = lazy.pattern(
    r"(?i:(?<![a-z])ids?\b|hash|sha\d|digest|checksum|integrity|public|pubkey|ssh-|fingerprint|signature|commit|page"
    r"|cursor|idempoten|cache|request|trace|nonce|address|https?:|\[secret:)|[a-z]I[dD]"
)
_NEXT_FIELD = lazy.pattern(r"""[,;}\]] ?\\?["']?\w+\\?["']? ?[:=]""")
_LONG_VALUE = r"""([A-Za-z\d+]{20}[\w+/-]{4,200}+=*+)(?![^\s"'`,;<)\\.]|\.\S)"""
_WITH_DIGIT = r"(?:[A-Za-z+]{20}[\w+/-]*\d|[A-Za-z+]{10,}\d|[A-Za-z+]*\d[A-Za-z\d+]{10})"
"""How a `_LONG_VALUE` starts if it has a digit, as every key does and few names do."""
_HEX_KEY = lazy.pattern(r"[\da-f]{32,}|[\dA-F]{32,}")
_SURELY_OF_KEYS = lazy.pattern(r"(?i)(?:password|secret|token|api[ _-]?key|login|(?-i:[a-z]Key))(?![a-z])")
"""Digests and ids are in hex too, so a weaker word is not enough."""


def _is_strong_password(match: Match) -> bool:
    value = secret_in(match)
    is_mixed = value != value.lower() and value != value.upper()
    is_other = re.search(
        r"%[\dA-F]{2}|\$[A-Z_]{3}|[@#^]v?\d+$|^[A-Za-z]+\d*[*&]+[A-Za-z]*\d*$", value
    )  # URL, shell, version, code.
    return len(value) >= 8 and is_mixed and not is_other and not is_placeholder(value)


def _is_mixed(value: str) -> bool:
    return value != value.lower() and value != value.upper() and sum(map(str.isdigit, value)) >= 2


def _is_key(match: Match) -> bool:
    value = secret_in(match)
    before = match.string[max(0, match.start() - 16) : match.start()].rpartition("\n")[2]
    around = before + match.string[match.start() : match.end("gap")]
    is_hex = _HEX_KEY.fullmatch(value) and _SURELY_OF_KEYS.search(around)
    is_other = _OF_NO_SECRET.search(around) or _NEXT_FIELD.search(match["gap"])
    return bool(_is_mixed(value) or is_hex) and looks_generated(value) and not is_other


def _is_set_to_key(match: Match) -> bool:
    value = secret_in(match)
    return _is_mixed(value) and looks_generated(value) and not OF_NO_SECRET.search(match["name"])


CUED = (
    Shape(  # After another argument, such as a user's name.
        rf"""["'\d], ?["']{_STRONG_START}""",
        rf"""["'\d], ?["']{_STRONG}["'][,)]""",
        _is_strong_password,
    ),
    Shape(  # Whatever its name, a variable of the environment is seldom given such a value but for a key.
        r"(?-i:_[A-Z]+=[\"']?[A-Za-z\d+]{20})",
        rf"""(?P<name>[A-Z\d_]{{2,60}}+)=["']?{_LONG_VALUE}""",
        _is_set_to_key,
    ),
    Shape(  # The name comes last.
        NAME_HINT,
        r"""["']([\w+/-]{20,200}+=*+)["'], ?\w{0,30}+[:=]? ?["'](?P<name>[\w-]{1,40}+)["']\)""",
        lambda match: names_secret(match["name"]) and looks_generated(match[1]),
        parts=lambda match: [match.span(1)],
        outline=rf"""["'], ?\w*[:=]? ?["'][\w-]*(?i:{NAME}|auth)["']\)""",
    ),
    Shape(
        rf"(?:{_OF_PASSWORDS}){_ANY_GAP}{_STRONG_START}",
        rf"(?i:{_OF_PASSWORDS}){_GAP}[ \t\"'`=:,>]{_STRONG}(?![^\s\"'`,;<)\\])",
        _is_strong_password,
    ),
    Shape(
        rf"(?:{_OF_KEYS}){_ANY_GAP}[a-z\d+]{{20}}",
        rf"(?i:{_OF_KEYS})(?![^\n]{{1,30}}?[\"'](?i:key)[\"']){_GAP}[ \t\"'`=>]{_LONG_VALUE}",
        _is_key,
        outline=rf"(?i:{_OF_KEYS}){_ANY_GAP}{_WITH_DIGIT}",
    ),
)
