"""One line for Claude Code's status line, which gives the session's log on stdin."""

import sys
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from tachograph.analysis.case import Case
from tachograph.analysis.index import indexing
from tachograph.analysis.index.search import read_filter
from tachograph.analysis.index.summaries import Summary
from tachograph.analysis.index.totals import totals
from tachograph.cli.targets import existing_store, resolve
from tachograph.model.diagnosis import Severity, Spend
from tachograph.model.errors import TachographError
from tachograph.report import phrases
from tachograph.store.protocol import Store

_PATIENCE_SECONDS = 1.0


class _Status(msgspec.Struct):
    transcript_path: str = ""


def status_line(db: str | None) -> str:
    current, today = _current(db), read_filter({"since": "today"})
    stored, left = [], 0
    if store := existing_store(db):
        left = _catch_up(store)
        stored = [msgspec.json.decode(text, type=Summary) for text in store.index.summaries(today)]
    parts = [f"session {_amount(one.diagnosis.usage)}" for one in current[:1]]
    parts.append(f"today {_amount(totals([*stored, *current], today).usage, is_partial=left > 0)}")
    severities = [finding.severity for one in current or stored for finding in one.diagnosis.findings]
    grave = [f"{severities.count(level)} {level}" for level in (Severity.HIGH, Severity.MEDIUM) if level in severities]
    return " · ".join(parts + grave)


def _catch_up(store: Store) -> int:
    """Diagnose the newest sessions for a moment, and say how many are left."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    progress = indexing.update(store, indexing.outdated(store)[::-1])
    return next((left for left in progress if time.monotonic() > deadline), 0)


def _current(db: str | None) -> list[Summary]:
    """Nothing, before the agent has written its log."""
    with suppress(msgspec.DecodeError, TachographError, OSError):
        log = "" if sys.stdin.isatty() else msgspec.json.decode(sys.stdin.read(), type=_Status).transcript_path
        if Path(log).is_file():
            return [Summary.of(Case(target.load())) for target in resolve([log], db)]
    return []


def _amount(spend: Spend, *, is_partial: bool = False) -> str:
    return f"{'≥' * (is_partial or bool(spend.unpriced))}{phrases.dollars(spend.priced_usd or 0, cents=True)}"
