"""The functions that mappings have beside JMESPath's own. A value of the wrong type gives null."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path, PureWindowsPath

import msgspec

from tachograph.ingest.containers import json_or_text
from tachograph.model.event import stable_id
from tachograph.model.usage import Usage, known_sum
from tachograph.model.values import Json, plain, text_of

_LONGEST_SIDE_FILE = 4 * 2**20
_compiled = lru_cache(maxsize=512)(re.compile)
_COUNT = re.compile(r"\d{9,}(?:\.\d+)?")


def is_true(value: Json) -> bool:
    """In JMESPath zero is true."""
    return value is not None and value is not False and (value == 0 or bool(value))


def to_time(value: Json) -> float | None:
    """Seconds since the epoch, from ISO 8601 (UTC if it has no zone) or from a count of s, ms, µs or ns."""
    try:
        if isinstance(value, str) and not _COUNT.fullmatch(value := value.strip()):
            moment = datetime.fromisoformat(value.upper().removesuffix(" UTC").replace("/", "-"))
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        count = float(value)
    except (ValueError, TypeError, OverflowError):
        return None
    return next((count / unit for unit in (1, 1e3, 1e6, 1e9) if 0 <= count / unit < 1e11), None)


def label(value: Json) -> str:
    return value if type(value) is str and value.isascii() else text_of(plain(value))


def as_number(value: Json) -> float | None:
    if isinstance(value, str) and (match := re.fullmatch(r"\d{1,15}(\.\d+)?", value)):
        return float(value) if match[1] else int(value)
    return value if type(value) in (int, float) and abs(value) < 1e18 else None


def _side_file(log: Json, folder: Json, named: Json) -> str | None:
    """The end of a file that the log names, if it lies in that folder of the session's own."""
    if not all(isinstance(each, str) for each in (log, folder, named)):
        return None
    session = Path(log).parent.parent if Path(log).parent.name == "subagents" else Path(log).with_suffix("")
    path = session / PureWindowsPath(folder).name / PureWindowsPath(named).name  # A log can name any path.
    with suppress(OSError, ValueError):
        if path.is_file() and path.resolve() == path:  # A link could lead anywhere.
            with path.open("rb") as file:
                file.seek(max(0, path.stat().st_size - _LONGEST_SIDE_FILE))
                return file.read(_LONGEST_SIDE_FILE).decode(errors="replace")
    return None


def _add(*values: Json) -> float | None:
    """The sum of those that are not null."""
    numbers = [as_number(value) for value in values if value is not None]
    return None if None in numbers else known_sum(numbers)


def _subtract(value: Json, other: Json) -> float | None:
    """The difference."""
    number = as_number(value)
    return None if number is None else number - (as_number(other) or 0)


def _divide(value: Json, by: Json) -> float | None:
    """The quotient."""
    number, divisor = as_number(value), as_number(by)
    return number / divisor if number is not None and divisor else None


def _text(value: Json) -> str | None:
    """A string, or the text blocks of a list joined by newlines."""
    blocks = value if isinstance(value, list) else [value]
    texts = [block.get("text") if isinstance(block, dict) else block for block in blocks]
    return "\n".join(label(text) for text in texts if text is not None) or None


def _content(value: Json) -> Json:
    """Like `text` for a list of text blocks alone. Anything else as it is, so that no image is lost."""
    only_text = isinstance(value, list) and all(
        isinstance(block, dict) and block.get("type") in ("text", "input_text", "output_text") for block in value
    )
    return (_text(value) or "") if only_text and value else value


def _usage(value: Json) -> Json:
    """Token counts, from the usage object of an OpenAI or Anthropic response."""
    try:
        return _usage_of(msgspec.json.encode(value))
    except (UnicodeError, RecursionError):
        return None


@lru_cache(maxsize=16)
def _usage_of(encoded: bytes) -> Json:
    """Logs repeat a usage object from line to line, and reading one is slow."""
    return msgspec.to_builtins(Usage.reported(msgspec.json.decode(encoded)))


def _get(table: Json, key: Json) -> Json:
    """A member or an element, by a key that is worked out."""
    if isinstance(table, list):
        return table[key] if type(key) is int and -len(table) <= key < len(table) else None
    return table.get(label(key)) if isinstance(table, dict) else None


def _entries(value: Json) -> Json:
    """An object as a list of `{key, value}`."""
    return [{"key": key, "value": member} for key, member in value.items()] if isinstance(value, dict) else None


def _concat(*values: Json) -> str | None:
    """One string, or null if any is null."""
    return None if None in values else "".join(map(label, values))


def _lower(value: Json) -> str | None:
    """The text trimmed, in lower case."""
    return value.strip().lower() if isinstance(value, str) else None


def _match(value: Json, pattern: str) -> str | None:
    """The last group of a regular expression's first match, or else the whole match."""
    found = _compiled(pattern).search(value) if isinstance(value, str) else None
    return found[found.lastindex or 0] if found else None


def _if(condition: Json, then: Json, otherwise: Json) -> Json:
    """One of the two."""
    return then if is_true(condition) else otherwise


def _hash(value: Json) -> str:
    """A short digest."""
    return stable_id(label(value))[:8]


FUNCTIONS: dict[str, Callable[..., Json]] = {
    "add": _add,
    "concat": _concat,
    "content": _content,
    "divide": _divide,
    "entries": _entries,
    "get": _get,
    "hash": _hash,
    "if": _if,
    "json": json_or_text,
    "lower": _lower,
    "match": _match,
    "seconds": to_time,
    "side_file": _side_file,
    "subtract": _subtract,
    "text": _text,
    "usage": _usage,
}
"""By the names that expressions call them."""
