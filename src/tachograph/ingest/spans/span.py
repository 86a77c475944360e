"""A span, whatever envelope it came in."""

from collections.abc import Iterable

from msgspec import Struct

from tachograph.ingest.containers import parse
from tachograph.ingest.functions import as_number
from tachograph.model.payloads import Raised
from tachograph.model.values import Json, text_of

_NEVER = 2**63 / 1e9
"""From here on, a time in nanoseconds was negative, as the -1 of an unset one is."""


class Span(Struct, gc=False):
    trace: str
    id: str
    parent: str | None
    name: str
    start: float | None
    end: float | None
    """None while it is still open."""
    attributes: dict[str, Json]
    error: Raised | None = None
    position: int | None = None
    """Its index among the spans of its file."""
    version: str | None = None
    """That of the service which sent it."""


def completed(span: Span, failed: bool, status: Json, events: Iterable[tuple[str, dict[str, Json]]]) -> Span:
    """Add what a span's status and events say: its error, and the messages that older conventions send as events."""
    span.start, span.end = (time if time and time < _NEVER else None for time in (span.start, span.end))
    attributes, exception = span.attributes, {}
    said: dict[str, list[Json]] = {}
    for name, fields in events:
        if name == "exception":
            exception = fields
        elif name == "gen_ai.choice":
            said.setdefault("gen_ai.output.messages", []).append(fields.get("message") or fields)
        elif name.startswith("gen_ai.") and name.endswith(".message"):
            said.setdefault("gen_ai.input.messages", []).append({"role": name.split(".")[1], **fields})
        elif name == "tool.output":
            attributes = {name: fields} | attributes
        elif name.startswith("gen_ai."):
            attributes = fields | attributes
    span.attributes = said | attributes if said else attributes
    # An exception that was recorded on a span and handled there did not fail it.
    if failed or attributes.get("error.type") or exception.get("exception.escaped") in (True, "True", "true"):
        span.error = Raised(
            text_of(exception.get("exception.type") or attributes.get("error.type") or "Error"),
            text_of(exception.get("exception.message") or status),
            text_of(exception.get("exception.stacktrace")) or None,
        )
    return span


def decoded(value: Json) -> Json:
    """The object or list in a string, which may have been encoded twice. Any other value stays as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "[", '"'):
        try:
            return decoded(parse(value))
        except (ValueError, RecursionError):
            return value
    return value


def fields_of(value: Json) -> dict[str, Json]:
    """An object, or an empty one for anything else. Traces are outside data, and any part may have any type."""
    return value if isinstance(value, dict) else {}


def objects_in(value: Json) -> list[dict[str, Json]]:
    return [member for member in value if isinstance(member, dict)] if isinstance(value, list) else []


def number(value: Json) -> float | None:
    """A count or a cost."""
    found = as_number(value)
    return found if found is not None and 0 <= found < 1e15 else None
