"""One line for Claude Code's status line, which gives the session's log on stdin.

It runs after every message, so its work grows only with what is new. The cost is always current. A long session is
diagnosed now and then by another process, so its count of findings may lag.
"""

import sys
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

import msgspec

from tachograph.analysis import cost
from tachograph.analysis.index import indexing
from tachograph.analysis.index.search import read_filter
from tachograph.analysis.index.summaries import summaries_in
from tachograph.cli.targets import existing_store
from tachograph.evidence.chain import Head
from tachograph.ingest.importer import import_paths
from tachograph.model.diagnosis import Severity
from tachograph.model.errors import TachographError
from tachograph.model.session import Session
from tachograph.report import phrases
from tachograph.store.index import Filter
from tachograph.store.opening import open_store
from tachograph.store.protocol import Store
from tachograph.web.detached import detach

_EVENTS_AT_ONCE = 500
_EVENTS_A_SECOND = 200
"""A diagnosis is some twenty times as quick, so one in the background takes a small share of a core."""
_MOST_READ_AGAIN = 10_000
"""A session that has grown costs no more than so many events do, however long it is."""
_SHORTEST_REST = 30
_NEXT_DIAGNOSIS = "status line"


class _Status(msgspec.Struct):
    transcript_path: str = ""
    session_id: str = ""


def status_line(db: str | None) -> str:
    status, today = _status(), read_filter({"since": "today"})
    store = open_store(db, create=True) if Path(status.transcript_path).is_file() else existing_store(db)
    if store is None:
        return f"today {_amount([])}"
    current = _imported(store, status)
    waiting = _catch_up(store, db)
    fresh = _undiagnosed(store, current) if current else Session("", [])  # First, as a diagnosis may end meanwhile.
    stored = list(summaries_in(store.index, today))
    charges = [line.charge for one in stored for line in one.bill if line.charge and line.is_within(today)]
    todays = (event for event in fresh.events if (event.time or event.recorded) >= (today.since or 0))
    charges += cost.charges(Session(fresh.id, todays))
    parts = []
    if current:
        stored = list(summaries_in(store.index, Filter(session=current.session)))
        known = [line.charge for one in stored for line in one.bill if line.charge]
        parts.append(f"session {_amount(known + cost.charges(fresh))}")
    parts.append(f"today {_amount(charges, is_partial=any(head != current for head in waiting))}")
    severities = [finding.severity for one in stored for finding in one.diagnosis.findings]
    grave = [f"{severities.count(level)} {level}" for level in (Severity.HIGH, Severity.MEDIUM) if level in severities]
    return " · ".join(parts + grave)


def _status() -> _Status:
    with suppress(msgspec.DecodeError):
        return _Status() if sys.stdin.isatty() else msgspec.json.decode(sys.stdin.read(), type=_Status)
    return _Status()


def _imported(store: Store, status: _Status) -> Head | None:
    """Nothing, before the agent has written a message."""
    log = Path(status.transcript_path)
    sessions = [status.session_id, log.stem]
    with suppress(TachographError, OSError):
        sessions += import_paths(store, [log]).sessions if log.is_file() else ()
    return next(filter(None, map(store.head, sessions)), None)


def _catch_up(store: Store, db: str | None) -> list[Head]:
    """Diagnose what is due, here if it is little. It gives the sessions whose summaries are still behind."""
    due = indexing.outdated(store)
    if (events := sum(head.length for head in due)) <= _EVENTS_AT_ONCE:
        deque(indexing.update(store, due), 0)
        return []
    if time.time() >= float(store.bookmark(_NEXT_DIAGNOSIS) or 0):
        to_read = min(events, _MOST_READ_AGAIN * len(due))
        rest = max(_SHORTEST_REST, to_read / _EVENTS_A_SECOND)
        store.set_bookmark(_NEXT_DIAGNOSIS, str(time.time() + rest))
        detach("tachograph", "work", "--once", *(["--db", db] if db else []))
    return [head for head in due if _diagnosed_at(store, head) != head.version]


def _diagnosed_at(store: Store, head: Head) -> str:
    """The version of the session that its summary is of."""
    return store.index.stamps(Filter(session=head.session)).get(head.session, "").rpartition(" ")[2]


def _undiagnosed(store: Store, head: Head) -> Session:
    """The events that came after its summary, sought from the end."""
    last = _diagnosed_at(store, head)
    reach = 64 if last else head.length
    while True:
        tail = list(store.sealed(head.session, max(0, head.length - reach)))
        start = next((place for place, event in enumerate(tail, 1) if event.hash == last), 0)
        if start or reach >= head.length:
            return Session(head.session, [event.event() for event in tail[start:]])
        reach *= 4


def _amount(charges: list[cost.Charge], *, is_partial: bool = False) -> str:
    spend = cost.total(charges)
    return f"{'≥' * (is_partial or bool(spend.unpriced))}{phrases.dollars(spend.priced_usd or 0, cents=True)}"
