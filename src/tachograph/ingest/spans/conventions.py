"""Reads a span's attributes by the names in `conventions.yaml`."""

import re
from functools import lru_cache
from pathlib import Path

import yaml

from tachograph.ingest.spans.span import Span, decoded, fields_of, number
from tachograph.model.usage import Usage
from tachograph.model.values import Json, text_of

_TABLE = yaml.load(Path(__file__).with_suffix(".yaml").read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
_ROLES: dict[str, str] = {operation: role for role, operations in _TABLE["roles"].items() for operation in operations}
_FIELDS = {name: (field, rank) for field, names in _TABLE["fields"].items() for rank, name in enumerate(names)}
_NUMBERED = re.compile(r"(\D+)\.(\d{1,6}(?:\.[^.]+){0,20})")
_SETTING = "gen_ai.request."
_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "reasoning_tokens")


class Reading:
    """What one span says, in our terms."""

    __slots__ = ("fields", "get", "role", "span")

    def __init__(self, span: Span) -> None:
        self.span = span
        self.fields = _fields(span.attributes)
        self.get = self.fields.get
        self.role = self._role()
        """`model`, `tool`, `agent`, `retrieval`, `embedding`, `step` or `events`; None if it is not an agent's."""

    def text(self, field: str) -> str | None:
        return text_of(self.get(field)) or None

    def first(self, *fields: str) -> Json:
        return next((decoded(self.fields[field]) for field in fields if field in self.fields), None)

    def usage(self) -> Usage | None:
        counts = {name: int(count) for name in _COUNTS if (count := number(self.get(name))) is not None}
        cached = counts.get("cache_read_tokens", 0) + counts.get("cache_write_tokens", 0)
        if counts.get("input_tokens", cached) < cached:  # Against the conventions, the cache was counted apart.
            counts["input_tokens"] += cached
        cost = number(self.get("cost_usd"))
        return Usage(**counts, cost_usd=cost) if any(counts.values()) or cost else None

    def settings(self) -> dict[str, Json] | None:
        named = {
            name.removeprefix(_SETTING): value
            for name, value in self.span.attributes.items()
            if name.startswith(_SETTING) and name != "gen_ai.request.model"
        }
        return fields_of(decoded(self.get("settings"))) | named or None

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


class _Branch(dict[Json, Json]):
    """Part of a flattened list, as opposed to an attribute whose value is an object."""


def _fields(attributes: dict[str, Json]) -> dict[str, Json]:
    fields: dict[str, Json] = {}
    ranks: dict[str, int] = {}
    lists: dict[str, dict[Json, Json]] = {}
    for name, value in attributes.items():
        if value is None or not (place := _place(name)):
            continue
        field, rank, path = place
        if rank != (best := ranks.setdefault(field, rank)):
            if rank > best:
                continue
            ranks[field] = rank
            lists.pop(field, None)
        if not path:
            fields[field] = value
            continue
        node = lists.setdefault(field, {})
        for step in path[:-1]:
            if type(inner := node.get(step)) is not _Branch:
                inner = node[step] = _Branch()
            node = inner
        node[path[-1]] = value
    return fields | {field: _listed(tree) for field, tree in lists.items()} if lists else fields


@lru_cache(maxsize=2**15)
def _place(name: str) -> tuple[str, int, tuple[str | int, ...]] | None:
    """An attribute's field, its rank among that field's attributes, and its path if it is part of a list."""
    if name in _FIELDS:
        return *_FIELDS[name], ()
    if (match := _NUMBERED.fullmatch(name)) and match[1] in _FIELDS:
        steps = (int(step) if step.isdecimal() and len(step) < 7 else step for step in match[2].split("."))
        return *_FIELDS[match[1]], tuple(steps)
    return None


def _listed(tree: dict[Json, Json]) -> Json:
    for key, member in tree.items():
        if type(member) is _Branch:
            tree[key] = _listed(member)
    if type(next(iter(tree))) is int:
        return [tree[key] for key in sorted(key for key in tree if type(key) is int)]
    return {key: member for key, member in tree.items() if type(key) is str}
