"""Applies a mapping to one source's records, in order."""

from pathlib import PurePath

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tachograph.ingest.containers import Record
from tachograph.ingest.files import unrotated
from tachograph.ingest.functions import as_number, is_true, label, to_time
from tachograph.ingest.mapping import Mapping
from tachograph.ingest.rules import Rule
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
        # Of the record at hand.
        self._line: int | None = None
        self._abridged: bool | None = None
        self._drafts: list[tuple[str | None, Draft]] = []
        self._emitters: dict[tuple[str | None, str], Rule] = {}

    def map(self, record: Record, index: int, key: str) -> list[tuple[str | None, Draft]]:
        """Each event with its session, where the record names one. `key` serves where the mapping gives none.

        A draft's `parent` is the parent's key, since its id depends on the session.
        """
        scope = {**self.memory.names, "record": record.value, "record_index": index, **self._about_file}
        mapping = self.mapping
        self._line, self._drafts, self._emitters = record.line, [], {}
        self._abridged = (mapping.abridged and is_true(mapping.abridged.of(scope))) or None
        mapping.apply(self, scope, record.value, key, index, None, None, None, None, None)
        for at, (session, draft) in enumerate(self._drafts):
            if type(draft.payload) is UserMessage and mapping.branch and (branch := mapping.branch.of(scope)):
                self._drafts[at] = session, replace(draft, origin=replace(draft.origin, branch=label(branch)))
        return self._drafts

    # The rules call the next four.

    def emit(
        self,
        rule: Rule,
        fields: Json,
        subject: Json,
        key: str,
        position: int,
        session: str | None,
        time: float | None,
        actor: str | None,
        call: str | None,
        parent: str | None,
        is_unknown: bool = False,
    ) -> None:
        payload = (None if is_unknown else self._payload(rule, fields)) or Unknown(subject)
        if rule.largest and (usage := getattr(payload, "usage", None)):
            if not (usage := self._largest(f"{session}/{key}", usage)):
                return
            payload = replace(payload, usage=usage)
        key = f"{key}/{payload.kind}"
        # Two rules that inherit one key mean two events, not an event and its revision.
        while self._emitters.setdefault((session, key), rule) is not rule and rule.key is None:
            key += "+"
        mapping = self.mapping
        origin = Origin(
            mapping.name, self.file, position, self._line, mapping.unordered or None, abridged=self._abridged
        )
        self._drafts.append((session, Draft(payload, origin, key, time, actor, call, parent)))

    def time(self, written: Json) -> float | None:
        if (time := to_time(written)) is None and self.odd_time is None:
            self.odd_time = written
        return time

    def remember(self, scope: dict[str, Json], table: str, key: Json, value: Json) -> None:
        if key is not None and value is not None:
            scope[table] = self.memory.names.setdefault(table, {})
            _keep(scope[table], label(key), value)

    def growth(self, name: str, counters: Json) -> dict[str, float] | None:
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

    def _payload(self, rule: Rule, fields: Json) -> Payload | None:
        try:
            return msgspec.convert(fields or {}, KINDS[str(rule.emit)], strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            self.misfit = f"the fields do not fit a {rule.emit} ({error})"
            return None

    def _largest(self, event: str, usage: Usage) -> Usage | None:
        """None if no count has grown since the event was last emitted."""
        before = self.memory.largest.get(event, {})
        counts = msgspec.to_builtins(usage)
        if counts != before:
            counts = msgspec.to_builtins(usage := usage.at_least(msgspec.convert(before, Usage)))
        _keep(self.memory.largest, event, counts)
        return None if counts == before else usage


def made_up_id(source: str, *parts: object) -> str:
    """For a session that its source does not name. Rotating or compressing a log does not change it."""
    source = unrotated(source)
    return f"{PurePath(source).stem}-{stable_id(source, *parts)[:8]}"


def _keep(table: dict[str, Json], key: str, value: Json) -> None:
    table.pop(key, None)
    table[key] = value
    if len(table) > _REMEMBERED:
        del table[next(iter(table))]
