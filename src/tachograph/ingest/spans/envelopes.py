"""Takes spans out of OTLP (protobuf and JSON), Tempo and Jaeger exports, and the SDKs' own dumps."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from tachograph.ingest.functions import to_time
from tachograph.ingest.spans.span import Span, completed, fields_of, objects_in
from tachograph.model.values import MAX_DEPTH, Json, text_of

_HEX = re.compile(r"(?:0x)?([0-9a-f]{1,32})")
_LISTS = (
    *("resourceSpans", "scopeSpans", "instrumentationLibrarySpans", "resource_spans", "scope_spans"),
    *("batches", "trace", "data", "spans"),
)
_STATUS_ERROR = 2


def from_protobuf(request: Any) -> Iterator[Span]:
    for resource in request.resource_spans:
        version = _version(_unpacked(resource.resource.attributes))
        for scope in resource.scope_spans:
            for span in scope.spans:
                found = Span(
                    span.trace_id.hex(),
                    span.span_id.hex(),
                    span.parent_span_id.hex() or None,
                    span.name,
                    span.start_time_unix_nano / 1e9 or None,
                    span.end_time_unix_nano / 1e9 or None,
                    _unpacked(span.attributes),
                    version=version,
                )
                status, events = span.status, [(event.name, _unpacked(event.attributes)) for event in span.events]
                yield completed(found, status.code == _STATUS_ERROR, status.message, events)


def _unpacked(pairs: Any) -> dict[str, Json]:
    return {pair.key: pair.value.string_value or _unpacked_value(pair.value) for pair in pairs}


def _unpacked_value(value: Any) -> Json:
    match kind := value.WhichOneof("value"):
        case "array_value":
            return [_unpacked_value(member) for member in value.array_value.values]
        case "kvlist_value":
            return _unpacked(value.kvlist_value.values)
        case "bytes_value":
            return b64encode(value.bytes_value).decode()
    return kind and getattr(value, kind)


def from_json(records: Iterable[Json], depth: int = 0, version: str | None = None) -> Iterator[Span]:
    """The envelopes differ in their names for the lists around the spans, and for a span's fields."""
    for record in records:
        if isinstance(record, list) and depth < MAX_DEPTH:
            yield from from_json(record, depth + 1, version)
        elif not isinstance(record, dict):
            continue
        elif inner := [record[name] for name in _LISTS if isinstance(record.get(name), list | dict)]:
            yield from from_json([inner], depth + 1, _version_in(record) or version)
        elif "name" in record or "operationName" in record or "spanId" in record:
            yield _span(record, _version_in(record) or version)


def _version_in(record: dict[str, Json]) -> str | None:
    return _version(_attributes(fields_of(record.get("resource")).get("attributes")))


def _version(resource: dict[str, Json]) -> str | None:
    return text_of(resource.get("service.version")) or None


def _span(record: dict[str, Json], version: str | None) -> Span:
    ids = record | fields_of(record.get("context") or record.get("spanContext"))
    reference = next(iter(objects_in(record.get("references"))), None)
    above = fields_of(reference or record.get("parent") or record.get("parentSpanContext"))
    parent = _first(record, "parentSpanId", "parent_span_id", "parent_id", "parentSpanID")
    start = _time(_first(record, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime"))
    end = _time(_first(record, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime"))
    if start and not end and isinstance(microseconds := record.get("duration"), int | float):
        end = to_time(start + microseconds / 1e6) if 0 <= microseconds < 1e15 else None
    attributes = _attributes(_first(record, "attributes", "tags"))
    span = Span(
        _id(_first(ids, "traceId", "trace_id", "traceID"), 32),
        _id(_first(ids, "spanId", "span_id", "spanID"), 16),
        _id(parent or _first(above, "spanId", "span_id", "spanID"), 16) or None,
        text_of(_first(record, "name", "operationName")),
        start,
        end,
        attributes,
        version=version,
    )
    status = fields_of(record.get("status"))
    code = _first(status, "code", "status_code") or attributes.get("otel.status_code") or record.get("status")
    failed = text_of(code).upper().endswith(("ERROR", str(_STATUS_ERROR))) or attributes.get("error") in (True, "true")
    message = _first(status, "message", "description") or attributes.get("otel.status_description")
    events = [
        (text_of(_first(event, "name", "event_name") or fields.get("event")), fields)
        for event in objects_in(_first(record, "events", "span_events", "logs"))
        for fields in [_attributes(_first(event, "attributes", "fields"))]
    ]
    return completed(span, failed, message, events)


def _first(record: dict[str, Json], *names: str) -> Json:
    return next(filter(None, map(record.get, names)), None)


def _time(value: Json) -> float | None:
    return to_time(value) if value and value != "0" else None


def _id(value: Json, digits: int) -> str:
    """Hex, from hex, base64 or an integer. The id of all zeros means none."""
    if type(value) is int and value.bit_length() <= digits * 4:
        value = f"{value:x}"
    text = text_of(value)
    if text.endswith("="):
        with suppress(ValueError):
            text = b64decode(text, validate=True).hex()
    if match := _HEX.fullmatch(text.lower()):
        text = match[1].zfill(digits)
    return text if text.strip("0") else ""


def _attributes(value: Json, depth: int = 0) -> dict[str, Json]:
    if isinstance(value, dict):
        return value
    return {text_of(pair.get("key")): _value(pair.get("value"), depth) for pair in objects_in(value)}


def _value(value: Json, depth: int) -> Json:
    """OTLP wraps each value in an object that names its type. Jaeger does not."""
    if not isinstance(value, dict) or depth >= MAX_DEPTH:
        return value
    if "stringValue" in value:  # By far the commonest.
        return value["stringValue"]
    for name, member in value.items():
        match name.removesuffix("Value").removesuffix("_value"):
            case "string" | "bool" | "double" | "bytes":
                return member
            case "int":
                return int(member) if isinstance(member, str) and re.fullmatch(r"-?\d{1,20}", member) else member
            case "array":
                return [_value(each, depth + 1) for each in objects_in(fields_of(member).get("values"))]
            case "kvlist":
                return _attributes(fields_of(member).get("values"), depth + 1)
    return None
