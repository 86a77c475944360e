"""Diagnoses the sessions that a sink follows. A long one is taken up where it was left."""

from typing import NamedTuple

from tachograph.analysis.index.editions import analyzers_version
from tachograph.analysis.index.gathering import gathered
from tachograph.model.diagnosis import Finding, Severity
from tachograph.model.event import Event
from tachograph.model.payloads import Payload
from tachograph.store.protocol import Store
from tachograph.store.pseudonyms import head_of

_LONG_SESSIONS = 8


class Found(NamedTuple):
    title: str
    findings: list[Finding]
    anchors: list[Event[Payload]]


class Examiner:
    def __init__(self, store: Store, least: Severity) -> None:
        self._store, self._least = store, least
        self._progress: dict[str, str] = {}

    def examine(self, session: str) -> Found:
        if not (head := head_of(self._store, session)):
            return Found("", [], [])
        found = gathered(self._store, head, analyzers_version(), self._progress.pop(session, ""))
        if found.progress:
            self._progress = dict([*self._progress.items(), (session, found.progress)][-_LONG_SESSIONS:])
        findings = [each for each in found.diagnosis.findings if each.severity.rank >= self._least.rank]
        steps = [found.sums.results.findings[each.id].step for each in findings]
        return Found(found.diagnosis.title, findings, found.whole.at(steps))
