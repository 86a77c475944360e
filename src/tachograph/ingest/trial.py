"""Tries a mapping on a log, for the person who is writing it: what came out, and what was left behind."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from tachograph.evidence.redaction import Redactor
from tachograph.ingest.engine import Mapper
from tachograph.ingest.feed import Feed
from tachograph.ingest.files import open_log
from tachograph.ingest.functions import label, to_time
from tachograph.ingest.mapping import Mapping
from tachograph.ingest.readers import Finished
from tachograph.model.event import Draft
from tachograph.model.payloads import Unknown
from tachograph.model.values import Json, excerpt, leaves, plain
from tachograph.store import reading
from tachograph.store.opening import scratch_store

_TAGS = ("type", "kind", "event", "role")


class Unmapped(Struct):
    """Records of one shape that became no known kind of event."""

    count: int
    where: str
    why: str
    example: str


class Trial(Struct):
    file: str
    format: str
    records: int
    sessions: int
    events: dict[str, int]
    unmapped: list[Unmapped]
    unused_fields: dict[str, int]
    """The fields whose values turn up in no event, with how often each occurs."""
    warnings: list[str]


def try_mapping(mapping: Mapping, path: Path) -> Trial:
    store, log = scratch_store(), open_log(path, [mapping])
    feed = Feed(store, str(log.path), mapping)
    feed.push(log.records, last=True)
    sessions = [reading.load(store, id) for id in feed.imported.sessions]
    kinds = Counter(event.kind for session in sessions for event in session.events)

    mapper, redactor = Mapper(mapping, str(log.path)), Redactor(store.keys.first)
    unmapped: dict[str, Unmapped] = {}
    fields: Counter[str] = Counter()
    used: set[str] = set()
    index = -1
    for index, record in enumerate(mapping.reshape(open_log(path, [mapping]).records, str(log.path), store)):
        if record.fault or isinstance(record.value, Finished):
            continue
        values: set[str] = set()
        for session, draft in mapper.map(record, index, ""):
            values |= _values(session, draft)
            if isinstance(draft.payload, Unknown):
                subject, why = plain(draft.payload.record), mapper.misfit or "no rule applies"
                where = f"line {record.line}" if record.line else f"record {index}"
                first = Unmapped(0, where, why, excerpt(redactor.encode(subject), 160))
                unmapped.setdefault(f"{why} {_shape(subject)}", first).count += 1
            mapper.misfit = None
        for name, value in _fields(plain(record.value), "record"):
            fields[name] += 1
            if label(value) in values or label(to_time(value) or "no time") in values:
                used.add(name)
    unused = {name: count for name, count in fields.most_common() if name not in used and not name.endswith(_TAGS)}
    return Trial(
        str(path),
        mapping.name,
        index + 1,
        len(sessions),
        dict(kinds.most_common()),
        sorted(unmapped.values(), key=lambda one: -one.count),
        unused,
        feed.imported.warnings,
    )


def _values(session: str | None, draft: Draft) -> set[str]:
    key = (draft.key or "").split("/")
    held = [session, *key, draft.time, draft.actor, draft.call_id, plain(draft.payload)]
    return {label(value) for _, value in leaves(held)}


def _fields(value: Json, path: str) -> Iterator[tuple[str, Json]]:
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _fields(member, f"{path}.{name}")
    elif isinstance(value, list):
        for member in value:
            yield from _fields(member, f"{path}[]")
    elif value not in (None, ""):
        yield path, value


def _shape(value: Json) -> str:
    if not isinstance(value, dict):
        return type(value).__name__
    return label([value[tag] for tag in _TAGS if tag in value] or sorted(value))
