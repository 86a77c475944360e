"""Applies a mapping to one source's records, in order."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import msgspec

from tachograph.ingest.containers import Record
from tachograph.ingest.expressions import is_true, to_time
from tachograph.ingest.mapping import Mapping, Rule
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import KINDS, Payload, Unknown
from tachograph.model.values import Json, plain, text_of


@dataclass(frozen=True, slots=True)
class _Place:
    """What an event inherits from the rules around it."""

    subject: Json
    """The record or element at hand."""
    key: str
    position: int
    session: str | None = None
    time: float | None = None
    actor: str | None = None
    call: str | None = None


class Mapper:
    def __init__(self, mapping: Mapping, file: str | None) -> None:
        self.mapping = mapping
        self.file = file
        self.odd_times: list[Json] = []
        """Values that stood where a time should, and could not be read as one."""
        self._carried: dict[str, Json] = {}
        self._largest: dict[str, dict[str, Json]] = {}

    def map(self, record: Record, index: int, key: str) -> Iterator[tuple[str | None, Draft]]:
        """Each event with its session, where the record names one. `key` serves where the mapping gives none."""
        scope = {**self._carried, "record": record.value, "record_index": index}
        for place, payload in self._apply(self.mapping, scope, _Place(record.value, key, index)):
            origin = Origin(self.mapping.name, self.file, place.position, record.line)
            yield (
                place.session,
                Draft(payload, origin, f"{place.key}/{payload.kind}", place.time, place.actor, place.call),
            )

    def _apply(self, rule: Rule, scope: dict[str, Json], place: _Place) -> Iterator[tuple[_Place, Payload]]:
        if rule.each is None:
            yield from self._apply_once(rule, scope, place)
            return
        found = rule.each.of(scope)
        for index, item in enumerate(found if isinstance(found, list) else [] if found is None else [found]):
            scope[rule.as_], scope[f"{rule.as_}_index"] = item, index
            yield from self._apply_once(rule, scope, replace(place, subject=item, key=f"{place.key}/{index}"))

    def _apply_once(self, rule: Rule, scope: dict[str, Json], place: _Place) -> Iterator[tuple[_Place, Payload]]:
        for name, value in rule.let.items():
            scope[name] = value.of(scope)
        for name, value in rule.carry.items():
            if (found := value.of(scope)) is not None:
                scope[name] = self._carried[name] = found
        place = self._refine(place, rule, scope)
        if rule.emit:
            yield place, self._payload(rule, rule.emit, scope, place)
        for inner in rule.all:
            if inner.when is None or is_true(inner.when.of(scope)):
                yield from self._apply(inner, scope, place)
        for inner in rule.first:
            if inner.when is None or is_true(inner.when.of(scope)):
                yield from self._apply(inner, scope, place)
                break
        else:
            if rule.first:
                yield place, Unknown(place.subject)

    def _refine(self, place: _Place, rule: Rule, scope: dict[str, Json]) -> _Place:
        changes: dict[str, Json] = {}
        for name, value in (("session", rule.session), ("key", rule.key), ("actor", rule.actor), ("call", rule.call)):
            if value and is_true(found := value.of(scope)):
                changes[name] = text_of(plain(found))
        if rule.position and type(found := rule.position.of(scope)) is int:
            changes["position"] = found
        if rule.time and is_true(found := rule.time.of(scope)):
            changes["time"] = to_time(found)
            if changes["time"] is None:
                self.odd_times.append(found)
        return replace(place, **changes) if changes else place

    def _payload(self, rule: Rule, kind: str, scope: dict[str, Json], place: _Place) -> Payload:
        fields = (rule.fields.of(scope) if rule.fields else None) or {}
        try:
            payload = msgspec.convert(fields, KINDS[kind], strict=False)
        except (msgspec.ValidationError, UnicodeError):
            return Unknown(place.subject)
        if rule.largest and (usage := getattr(payload, "usage", None)):
            counts = self._largest.setdefault(place.key, {})
            counts |= {name: max(count, counts.get(name, 0)) for name, count in msgspec.to_builtins(usage).items()}
            return msgspec.structs.replace(payload, usage=type(usage)(**counts))
        return payload
