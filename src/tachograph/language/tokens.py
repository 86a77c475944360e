"""Numbers, ids and addresses, spelt one way so that they can be followed from text to text."""

import re

from tachograph.model.values import Json, leaves

_ESCAPE = re.compile(r"\\\r?\n[ \t]*\\?|\\[nrt]")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}\b)")
_ZERO_CENTS = re.compile(r"\.(?<=\d\.)(?:00?|(\d)0)(?![\w.]\w|\w)")
_SEPARATORS = bytes(code if chr(code).isalnum() or code > 127 or chr(code) in "@._-" else 32 for code in range(256))
_TYPOGRAPHY = re.compile(r"[^\x00-\x7f\w]")
_DATE_OR_AMOUNT = re.compile(r"[\d.-]{1,10}")
_DISTINCTIVE = re.compile(r"[^\d@.]*[\d@.]")


def readable(value: Json) -> str:
    """The text in a value, a line for each part, with the line breaks that a tool escaped put back."""
    text = value if isinstance(value, str) else "\n\n".join([str(leaf) for _, leaf in leaves(value)])
    return _ESCAPE.sub(lambda escape: "\n" if len(escape[0]) == 2 else "", text) if "\\" in text else text


def tokens(text: str) -> list[str]:
    """Words, numbers, addresses and ids, spelt so that `$1,840.00` is `1840` and a URL gives its host."""
    if (text := text.lower()).isalnum():
        return [text]
    text = _ZERO_CENTS.sub(lambda cents: f".{cents[1]}" if cents[1] else "", _THOUSANDS.sub("", text))
    if not text.isascii():
        text = _TYPOGRAPHY.sub(" ", text)
    spaced = b" " + text.encode(errors="replace").translate(_SEPARATORS) + b" "
    for edge in (b"...", b". ", b" .", b"- ", b" -", b" www."):
        spaced = spaced.replace(edge, b" ")
    return spaced.decode().split()


def is_distinctive(token: str) -> bool:
    """Whether two texts are unlikely to share the token by chance: a number, an id, an address or a file's name."""
    return len(token) > 2 and not token.isalpha() and _DISTINCTIVE.match(token) is not None and token[1::2] != ".."


def is_address(token: str) -> bool:
    """An account, a mailbox, a host or an id, as against a date or an amount."""
    return len(token) > 3 and is_distinctive(token) and not _DATE_OR_AMOUNT.fullmatch(token)
