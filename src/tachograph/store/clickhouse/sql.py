"""How a value gets into a query. ClickHouse 18 has no parameters of its own."""

import re
from collections.abc import Iterable
from hashlib import sha256

_UNSAFE = re.compile(rb"[^\w .,:/-]")

Bindable = str | int | Iterable[str] | Iterable[int]


def bind(sql: str, *values: Bindable) -> str:
    """Puts a value for each `?`, or a collection's members.

    Of a text, all but letters, digits and a few signs go as byte codes, so none can end its quotes, or be taken for a
    `?` or a `$`.
    """
    first, *rest = sql.split("?")
    return first + "".join(_literal(value) + after for value, after in zip(values, rest, strict=True))


def digest_among(column: str, texts: Iterable[str]) -> str:
    """A condition that does not name the texts, for a deletion of what was erased."""
    digests = list(map(digest, texts))
    return bind(f"lower(hex(SHA256({column}))) IN (?)", digests) if digests else "0"


def digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()


def _literal(value: Bindable) -> str:
    if isinstance(value, str):
        coded = _UNSAFE.sub(lambda byte: b"\\x%02x" % ord(byte[0]), value.encode(errors="replace"))
        return f"'{coded.decode()}'"
    return f"{value:d}" if isinstance(value, int) else ", ".join(map(_literal, value))
