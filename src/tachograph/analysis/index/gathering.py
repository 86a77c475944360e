"""Adds up what the index keeps of a session's parts. A long session is taken up where its settled parts end."""

import gc
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tachograph.analysis.case import Case
from tachograph.analysis.diagnose import concluded, consult, examined, no_collection
from tachograph.analysis.index.billing import Billed, agent_of, bill
from tachograph.analysis.index.measures import Labels, joined, labels_of_work, measures_of_work, summed
from tachograph.analysis.logbook.rows import Logbook
from tachograph.analysis.logbook.writing import logbook_of
from tachograph.analysis.mishaps.finding import experience_of
from tachograph.analysis.mishaps.rows import Experience
from tachograph.analysis.parts.walk import Cut, bears_on_the_past, is_long, parts_after, parts_of
from tachograph.analysis.plugins import active
from tachograph.analysis.results import Results
from tachograph.evidence.chain import Head
from tachograph.model.diagnosis import Diagnosis
from tachograph.model.excerpt import Steps
from tachograph.model.session import Session
from tachograph.store import reading
from tachograph.store.index import Measure
from tachograph.store.protocol import Store
from tachograph.store.sqlite import SQLiteStore
from tachograph.store.sqlite.steps import NotPiecemeal, Order, StoredSteps


class Sums(Struct, frozen=True):
    results: Results
    bill: list[Billed]
    logbook: Logbook
    experience: Experience
    labels: Labels
    measures: list[Measure]
    masters: dict[str, str]
    """The agent to whom each subagent's work belongs, as one part knows it."""

    @classmethod
    def of(cls, part: Case) -> "Sums":
        results = examined(part)
        logbook = logbook_of(part, part.claims if "claims" in vars(part) else None)  # They may have crashed.
        experience = experience_of(part, results.found)
        masters = {subagent: agent_of(part.session, subagent) for subagent in part.session.delegations}
        return cls(results, bill(part), logbook, experience, labels_of_work(part), measures_of_work(part), masters)

    def __add__(self, later: "Sums") -> "Sums":
        """A subagent that outlasted an earlier part was taken there for an agent of its own."""
        lines, agents, masters = self.bill, self.labels["agent"], later.masters
        if not masters.keys().isdisjoint(agents):
            lines = [replace(line, agent=masters.get(line.agent, line.agent)) for line in lines]
        return Sums(
            self.results + later.results,
            lines + later.bill,
            self.logbook + later.logbook,
            self.experience + later.experience,
            joined(self.labels | {"agent": [masters.get(agent, agent) for agent in agents]}, later.labels),
            list(summed(self.measures + later.measures).values()),
            {},
        )


class Progress(Struct, frozen=True):
    edition: str
    """That of the rules."""
    order: Order
    cut: Cut
    settled: Sums | None


class Gathered(NamedTuple):
    sums: Sums
    diagnosis: Diagnosis
    session: Session
    """All of it, or an excerpt that holds its end and says whose it is."""
    whole: Steps
    shown: Iterable[int]
    """The sequences of all its steps."""
    seal: str
    progress: str = ""


def gathered(store: Store, head: Head, edition: str, kept: str) -> Gathered:
    """`kept` is the `progress` of an earlier time, or nothing.

    A plugin is given the whole session, and so is a fleet's index, for its search.
    """
    with no_collection():
        if is_long(head.length) and isinstance(store, SQLiteStore) and not active().analyzers:
            with suppress(NotPiecemeal):
                return _piecemeal(StoredSteps(store, head, bears_on_the_past), kept, edition)
        session, seal = reading.load_verified(store, head.session)
        return in_memory(session, seal.state)


def in_memory(session: Session, seal: str) -> Gathered:
    case, sums = Case(session), None
    for last in parts_of(case):
        sums = sums + Sums.of(last) if sums else Sums.of(last)
    assert sums
    consult(active(), case, sums.results)
    diagnosis = concluded(sums.results, last, session)
    case.forget()
    return Gathered(sums, diagnosis, session, session, (event.sequence for event in session.events), seal)


def _piecemeal(steps: StoredSteps, kept: str, edition: str) -> Gathered:
    cut, settled = Cut(), None
    earlier = _progress(kept, edition)
    if earlier and steps.read_on(earlier.order, earlier.cut.settled, earlier.cut.seen):
        cut, settled = earlier.cut, earlier.settled
    else:
        steps.read_all()
    for part, after in parts_after(cut, steps):
        sums = settled + Sums.of(part) if settled else Sums.of(part)
        if after:
            cut, settled = after, sums
            gc.collect()  # It is switched off meanwhile, and the part before this one is held by cycles.
    progress = msgspec.json.encode(Progress(edition, steps.order, cut, settled)).decode()
    consult(active(), part, sums.results)  # One that failed to load is told of.
    diagnosis = concluded(sums.results, part, steps)
    return Gathered(sums, diagnosis, part.session, steps, steps.order.sequences, "intact", progress)


def _progress(kept: str, edition: str) -> Progress | None:
    with suppress(msgspec.DecodeError):  # There is none, or another release wrote it.
        progress = msgspec.json.decode(kept, type=Progress)
        return progress if progress.edition == edition else None
    return None
