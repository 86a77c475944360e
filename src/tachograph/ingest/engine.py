"""Applies a mapping to one source's records, in order."""

from pathlib import PurePath

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tachograph.ingest.containers import Record
from tachograph.ingest.files import unrotated
from tachograph.ingest.functions import as_number, is_true, label, to_time
from tachograph.ingest.mapping import Mapping, Rule
from tachograph.model.event import Draft, Origin, stable_id
from tachograph.model.payloads import KINDS, Payload, Unknown, UserMessage
from tachograph.model.usage import Usage
from tachograph.model.values import Json

# Related records lie close together. Forgetting the rest keeps memory flat however long the log is.
_REMEMBERED = 4096


class Memory(Struct, omit_defaults=True):
    """What earlier records leave for later ones. It is plain JSON, so that a stream can resume."""

    names: dict[str, Json] = {}
    counters: dict[str, dict[str, float]] = {}
    largest: dict[str, dict[str, Json]] = {}


class _Place(Struct, frozen=True, gc=False):
    """What an event inherits from the rules around it."""

    subject: Json
    """The record or element at hand."""
    key: str
    position: int
    session: str | None = None
    time: float | None = None
    actor: str | None = None
    call: str | None = None
    parent: str | None = None


_Emitted = tuple[Rule, _Place, Payload]


class Mapper:
    def __init__(self, mapping: Mapping, file: str | None, memory: Memory | None = None, known_as: str = "") -> None:
        """`known_as` is the file's path when it was first read, from which its id is made."""
        self.mapping = mapping
        self.file = file
        self.memory = memory or Memory()
        self.odd_time: Json = None
        """A value that stood where a time should, and could not be read as one."""
        self.misfit: str | None = None
        """Why a rule's fields last did not fit its kind of event."""
        self._about_file = {"file": PurePath(file).as_posix(), "file_id": made_up_id(known_as or file)} if file else {}

    def map(self, record: Record, index: int, key: str) -> list[tuple[str | None, Draft]]:
        """Each event with its session, where the record names one. `key` serves where the mapping gives none.

        A draft's `parent` is the parent's key, since its id depends on the session.
        """
        scope = {**self.memory.names, "record": record.value, "record_index": index, **self._about_file}
        mapping, emitted = self.mapping, list[_Emitted]()
        abridged = (mapping.abridged and is_true(mapping.abridged.of(scope))) or None
        self._apply(mapping, scope, _Place(record.value, key, index), emitted)
        drafts = []
        emitters: dict[tuple[str | None, str], Rule] = {}
        for rule, place, payload in emitted:
            own_key = f"{place.key}/{payload.kind}"
            # Two rules that inherit one key mean two events, not an event and its revision.
            while emitters.setdefault((place.session, own_key), rule) is not rule and rule.key is None:
                own_key += "+"
            unordered = mapping.unordered or None
            origin = Origin(mapping.name, self.file, place.position, record.line, unordered, abridged=abridged)
            if mapping.branch and isinstance(payload, UserMessage) and (branch := mapping.branch.of(scope)):
                origin = replace(origin, branch=label(branch))
            draft = Draft(payload, origin, own_key, place.time, place.actor, place.call, place.parent)
            drafts.append((place.session, draft))
        return drafts

    def _apply(self, rule: Rule, scope: dict[str, Json], place: _Place, emitted: list[_Emitted]) -> None:
        if rule.each is None:
            self._apply_once(rule, scope, place, emitted)
            return
        found = rule.each.of(scope)
        for index, item in enumerate(found if isinstance(found, list) else [] if found is None else [found]):
            scope[rule.as_], scope[f"{rule.as_}_index"] = item, index
            self._apply_once(rule, scope, replace(place, subject=item, key=f"{place.key}/{index}"), emitted)

    def _apply_once(self, rule: Rule, scope: dict[str, Json], place: _Place, emitted: list[_Emitted]) -> None:
        if rule.let or rule.carry or rule.remember or rule.growth:
            self._bind(rule, scope)
        if rule.labels or rule.position or rule.time:
            place = self._refine(place, rule, scope)
        if rule.emit and (payload := self._payload(rule, rule.emit, scope, place)):
            emitted.append((rule, place, payload))
        for inner in rule.all:
            if inner.when is None or is_true(inner.when.of(scope)):
                self._apply(inner, scope, place, emitted)
        for inner in rule.first:
            if inner.when is None or is_true(inner.when.of(scope)):
                self._apply(inner, scope, place, emitted)
                return
        if rule.first:
            emitted.append((rule, place, Unknown(place.subject)))

    def _bind(self, rule: Rule, scope: dict[str, Json]) -> None:
        names = self.memory.names
        for name, value in rule.let.items():
            scope[name] = value.of(scope)
        for name, value in rule.carry.items():
            if (found := value.of(scope)) is not None:
                scope[name] = names[name] = found
        for name, entry in rule.remember.items():
            if (key := entry.key.of(scope)) is not None and (found := entry.value.of(scope)) is not None:
                scope[name] = names.setdefault(name, {})
                _keep(names[name], label(key), found)
        for name, value in rule.growth.items():
            scope[name] = self._growth(name, value.of(scope))

    def _growth(self, name: str, counters: Json) -> dict[str, float] | None:
        """How far running totals have moved, or null if they have not. If one fell, they all began again."""
        found = counters.items() if isinstance(counters, dict) else ()
        now = {counter: number for counter, value in found if (number := as_number(value)) is not None}
        if not now:
            return None
        before = self.memory.counters.get(name, {})
        self.memory.counters[name] = before | now
        growth = {counter: value - before.get(counter, 0) for counter, value in now.items()}
        growth = now if min(growth.values()) < 0 else growth
        return growth if any(growth.values()) else None

    def _refine(self, place: _Place, rule: Rule, scope: dict[str, Json]) -> _Place:
        changes: dict[str, Json] = {}
        for name, value in rule.labels:
            if is_true(found := value.of(scope)):
                changes[name] = label(found)
        if rule.position and type(found := rule.position.of(scope)) is int:
            changes["position"] = found
        if rule.time and is_true(found := rule.time.of(scope)):
            changes["time"] = to_time(found)
            if changes["time"] is None and self.odd_time is None:
                self.odd_time = found
        return replace(place, **changes) if changes else place

    def _payload(self, rule: Rule, kind: str, scope: dict[str, Json], place: _Place) -> Payload | None:
        fields = (rule.fields.of(scope) if rule.fields else None) or {}
        try:
            payload = msgspec.convert(fields, KINDS[kind], strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            self.misfit = f"the fields do not fit a {kind} ({error})"
            return Unknown(place.subject)
        if rule.largest and (usage := getattr(payload, "usage", None)):
            event = f"{place.session}/{place.key}"
            before = self.memory.largest.get(event, {})
            usage = usage.at_least(msgspec.convert(before, Usage))
            _keep(self.memory.largest, event, counts := msgspec.to_builtins(usage))
            return None if counts == before else replace(payload, usage=usage)
        return payload


def made_up_id(source: str, *parts: object) -> str:
    """For a session that its source does not name. Rotating or compressing a log does not change it."""
    source = unrotated(source)
    return f"{PurePath(source).stem}-{stable_id(source, *parts)[:8]}"


def _keep(table: dict[str, Json], key: str, value: Json) -> None:
    table.pop(key, None)
    table[key] = value
    if len(table) > _REMEMBERED:
        del table[next(iter(table))]
