"""Values that look like nothing but a password or a key, in any syntax, soon after a word about signing in."""

import re

from tachograph.evidence.secrets.shape import Match, Shape, secret_in
from tachograph.evidence.secrets.values import is_placeholder, looks_generated

_OF_PASSWORDS = ("pass", "pw", "secret", "credential", "auth", "login", "user", "admin", "root", "community")
_OF_KEYS = (
    "pass",
    "secret",
    "credential",
    "token",
    "psk",
    "jwt",
    "hmac",
    "fernet",
    "cipher",
    "crypt",
    "apikey",
    "api_key",
    "oauth",
    "login",
)
_GAP = r"(?P<gap>[^\n]{0,40}?(?:[>|:=-]\r?\n[^\n]{0,30}?)?)"
_ANY_GAP = r"""(?:[^\n]|[>|:=-]\r?\n)*[ \t"'`=:,>]"""
_SIGN = r"[!@#$%^&*]"
# What these name is generated too, and is no secret.
_OF_NO_SECRET = re.compile(
    r"(?i:(?<![a-z])ids?\b|hash|sha\d|digest|checksum|integrity|public|pubkey|ssh-|fingerprint|signature|commit|page"
    r"|cursor|idempoten|cache|request|trace|nonce|address|https?:|\[secret:"
    r"|[,;}\]] ?\\?[\"']?\w+\\?[\"']? ?[:=])|[a-z]I[dD]"
)


def _is_strong_password(match: Match) -> bool:
    value = secret_in(match)
    is_mixed = value != value.lower() and value != value.upper()
    is_other = re.search(
        r"%[\dA-F]{2}|\$[A-Z_]{3}|[@#^]v?\d+$|^[A-Za-z]+\d*[*&]+[A-Za-z]*\d*$", value
    )  # URL, shell, version, code.
    return len(value) >= 8 and is_mixed and not is_other and not is_placeholder(value)


def _is_key(match: Match) -> bool:
    value = secret_in(match)
    is_mixed = value != value.lower() and value != value.upper() and sum(map(str.isdigit, value)) >= 2
    around = match.string[max(0, match.start() - 16) : match.end("gap")]
    return is_mixed and looks_generated(value) and not _OF_NO_SECRET.search(around)


CUED = (
    Shape(
        rf"(?:{'|'.join(_OF_PASSWORDS)}){_ANY_GAP}[a-z]+(?:\d[a-z\d]*{_SIGN}|{_SIGN}[a-z!@#$%^&*]*\d)",
        rf"(?i:{'|'.join(_OF_PASSWORDS)}){_GAP}[ \t\"'`=:,>]"
        rf"([A-Za-z]{{1,30}}+(?:\d[A-Za-z\d]{{0,30}}+{_SIGN}|{_SIGN}[A-Za-z!@#$%^&*]{{0,30}}+\d)[\w!@#$%^&*]{{0,60}}+)"
        r"(?![^\s\"'`,;<)\\])",
        _is_strong_password,
    ),
    Shape(
        rf"(?:{'|'.join(_OF_KEYS)}){_ANY_GAP}[a-z\d+]{{20}}",
        rf"(?i:{'|'.join(_OF_KEYS)}){_GAP}[ \t\"'`=>]([A-Za-z\d+]{{20}}[\w+/-]{{4,200}}+=*+)(?![^\s\"'`,;<)\\])",
        _is_key,
        outline=rf"(?i:{'|'.join(_OF_KEYS)}){_ANY_GAP}[\w+/-]*\d[\w+/-]*\d",
    ),
)
