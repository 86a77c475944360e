"""Reads a span's attributes by the names in `conventions.yaml`."""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec

from tachograph.config.yaml_files import shipped_yaml
from tachograph.ingest.containers import parse
from tachograph.ingest.spans.messages import Message, messages_in
from tachograph.ingest.spans.producers import in_conventions
from tachograph.ingest.spans.span import Span, decoded, fields_of, number
from tachograph.model.payloads import Identity
from tachograph.model.usage import Usage
from tachograph.model.values import Json, text_of

_TABLE = shipped_yaml(Path(__file__).with_suffix(".yaml"))
_ROLES: dict[str, str] = {operation: role for role, operations in _TABLE["roles"].items() for operation in operations}
_FIELDS = {name: (field, rank) for field, names in _TABLE["fields"].items() for rank, name in enumerate(names)}
_NUMBERED = re.compile(r"(\D{1,200})\.(\d{1,6})(?:\.([^.]+(?:\.[^.]+){0,20}))?")
_LARGEST_CACHED = 16_000
_MEMBERS = msgspec.json.Decoder(list[msgspec.Raw])
_SETTING = "gen_ai.request."
_KEPT_ELSEWHERE = re.compile(r"gen_ai\.request\..*|(?:input|output)\.mime_type|tool\.output|error\.type")
_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "reasoning_tokens")


class Reading:
    """What one span says, in our terms."""

    __slots__ = ("_unknown", "fields", "role", "span")

    def __init__(self, span: Span) -> None:
        self.span = span
        self.fields, self._unknown = _fields(in_conventions(span))
        self.role = self._role()
        """`model`, `tool`, `agent`, `retrieval`, `embedding`, `step` or `events`; None if it is not an agent's."""

    def get(self, field: str) -> Json:
        value = self.fields.get(field)
        return [_nested(row) for row in value.rows()] if type(value) is _Flat else value

    def messages(self, field: str, role: str) -> list[Message]:
        """`role` is for those that name none."""
        if type(value := self.fields.get(field)) is _Flat:
            return [message for row in value.rows() for message in _row_messages(row, role)]
        return _listed_messages(value, role) or messages_in(value, role)

    def text(self, field: str) -> str | None:
        return (text_of(self.get(field)) or None) if field in self.fields else None

    def first(self, *fields: str) -> Json:
        return next((decoded(self.get(field)) for field in fields if field in self.fields), None)

    def usage(self) -> Usage | None:
        if self.fields.keys().isdisjoint((*_COUNTS, "cost_usd")):
            return None
        counts = {name: int(count) for name in _COUNTS if (count := number(self.fields.get(name))) is not None}
        cached = counts.get("cache_read_tokens", 0) + counts.get("cache_write_tokens", 0)
        if counts.get("input_tokens", cached) < cached:  # Against the conventions, the cache was counted apart.
            counts["input_tokens"] += cached
        cost = number(self.get("cost_usd"))
        usage = msgspec.convert({**counts, "cost_usd": cost}, Usage).with_reasoning(number(self.get("total_tokens")))
        return usage if any(counts.values()) or cost else None

    def identity(self) -> Identity | None:
        if self.fields.keys().isdisjoint(("user", "tags", "metadata", "version")) and not self.span.version:
            return None
        tags = decoded(self.get("tags")) or []
        # Frameworks put their own bookkeeping in the metadata of inner spans.
        metadata = None if self.span.parent else fields_of(self.first("metadata")) or None
        labels = tuple(map(text_of, tags if isinstance(tags, list) else [tags]))
        found = Identity(self.text("user"), labels, metadata, self.text("version") or self.span.version)
        return None if found == Identity() else found

    def settings(self) -> dict[str, Json] | None:
        named = {
            name.removeprefix(_SETTING): value
            for name, value in self.span.attributes.items()
            if name.startswith(_SETTING) and name != "gen_ai.request.model"
        }
        return fields_of(decoded(self.get("settings"))) | named or None

    def others(self) -> dict[str, Json] | None:
        """The attributes that have no other place in the events of a model's or a tool's span."""
        kept = {name: value for name, value in self._unknown.items() if not _KEPT_ELSEWHERE.fullmatch(name)}
        if self.span.parent and "metadata" in self.fields:
            kept["metadata"] = self.first("metadata")
        return {"attributes": kept} if kept else None

    def _role(self) -> str | None:
        if "events" in self.fields:
            return "events"
        if self.span.attributes.get("logfire.span_type") == "pending_span":
            return None  # An announcement of a span that is sent again, under another id, when it ends.
        if operation := self.text("operation"):
            if role := _ROLES.get(operation.strip().lower()):
                return role
            # A span may follow several conventions, and only one of them may have a word for it.
            words = (text_of(self.span.attributes.get(name)) for name in _TABLE["fields"]["operation"])
            return next((_ROLES[word.lower()] for word in words if word.lower() in _ROLES), "step")
        if "tool" in self.fields or "model" in self.fields:
            return "tool" if "tool" in self.fields else "model"
        return "agent" if "agent" in self.fields and "output" in self.fields else None


class _Flat(dict[int, dict[str, Json]]):
    """A list that came as numbered attributes. Each row has its values by their dotted paths."""

    def rows(self) -> list[dict[str, Json]]:
        return [self[index] for index in sorted(self)]


def _fields(attributes: dict[str, Json]) -> tuple[dict[str, Json], dict[str, Json]]:
    """With the attributes that no convention names."""
    fields: dict[str, Json] = {}
    unknown: dict[str, Json] = {}
    ranks: dict[str, int] = {}
    for name, value in attributes.items():
        if value is None:
            continue
        if not (place := _place(name)):
            unknown[name] = value
            continue
        field, rank, index, path = place
        if rank != (best := ranks.get(field)):
            if best is not None and rank > best:
                continue
            ranks[field], fields[field] = rank, value if index is None else _Flat()
        if index is not None:
            fields[field].setdefault(index, {})[path] = value
    return fields, unknown


@lru_cache(maxsize=2**15)
def _place(name: str) -> tuple[str, int, int | None, str] | None:
    """An attribute's field, its rank among that field's attributes, and its row and path if it is part of a list."""
    stem, index, path = name, None, ""
    if name not in _FIELDS and (match := _NUMBERED.fullmatch(name)):
        stem, index, path = match[1], int(match[2]), match[3] or ""
    if stem not in _FIELDS:
        return None
    field, rank = _FIELDS[stem]
    return field, 2 * rank + (index is None), index, path


def _row_messages(row: dict[str, Json], role: str) -> list[Message]:
    """Each model call sends the history again, so most rows have been seen before."""
    try:
        if sum(map(len, row.values())) <= _LARGEST_CACHED:
            # An answer comes back in the next request, where another role would be assumed.
            return _cached_messages(tuple(row.items()), "assistant" if row.get("message.role") == "assistant" else role)
    except TypeError:  # It holds something other than text.
        pass
    return messages_in(_nested(row), role)


@lru_cache(maxsize=2048)
def _cached_messages(row: tuple[tuple[str, str], ...], role: str) -> list[Message]:
    return messages_in(_nested(dict(row)), role)


def _listed_messages(value: Json, role: str) -> list[Message]:
    """The same for a history that is one JSON list."""
    with suppress(ValueError, RecursionError):
        if isinstance(value, str) and value.startswith("["):
            return [message for member in _MEMBERS.decode(value) for message in _member_messages(bytes(member), role)]
    return []


def _member_messages(member: bytes, role: str) -> list[Message]:
    return _cached_member(member, role) if len(member) <= _LARGEST_CACHED else messages_in(parse(member.decode()), role)


@lru_cache(maxsize=2048)
def _cached_member(member: bytes, role: str) -> list[Message]:
    return messages_in(parse(member.decode()), role)


def _nested(row: dict[str, Json]) -> Json:
    return row[""] if "" in row else _filled(_layout(tuple(row)), row)


@lru_cache(maxsize=1024)
def _layout(paths: tuple[str, ...]) -> Json:
    """The tree that dotted paths describe, with each path in its value's place. Few of them differ."""
    tree: dict[str, Json] = {}
    for path in paths:
        node, (*steps, last) = tree, path.split(".")
        for step in steps:
            if type(node.get(step)) is not dict:
                node[step] = {}
            node = node[step]
        node[last] = path
    return _listed(tree)


def _listed(tree: dict[str, Json]) -> Json:
    members = {key: _listed(member) if type(member) is dict else member for key, member in tree.items()}
    if all(map(str.isdecimal, members)):
        return [members[key] for key in sorted(members, key=lambda key: key.zfill(9))]
    return members


def _filled(layout: Json, row: dict[str, Json]) -> Json:
    if type(layout) is list:
        return [row[part] if type(part) is str else _filled(part, row) for part in layout]
    return {key: row[part] if type(part) is str else _filled(part, row) for key, part in layout.items()}
