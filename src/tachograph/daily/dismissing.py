"""Marks a finding as not useful. The mark and its reason are sealed into the finding's session."""

import msgspec

from tachograph.analysis.index.summaries import Summary
from tachograph.model.diagnosis import Finding
from tachograph.model.errors import TachographError
from tachograph.model.payloads import Dismissal
from tachograph.store import erasure
from tachograph.store.index import EVERY, Filter
from tachograph.store.protocol import Store

_SHORTEST_ID = 6


def find(store: Store, text: str, where: Filter = EVERY) -> tuple[str, Finding]:
    """The session and the finding whose id starts so. The index must be up to date."""
    start, found = text.strip().lower(), []
    for encoded in store.index.summaries(where) if len(start) >= _SHORTEST_ID else ():
        if start in encoded:
            diagnosis = msgspec.json.decode(encoded, type=Summary).diagnosis
            every = (*diagnosis.findings, *diagnosis.dismissed)
            found += [(diagnosis.session, finding) for finding in every if finding.id.startswith(start)]
    if len(found) > 1:
        raise TachographError(f"{text!r} fits {len(found)} findings; give the whole id")
    if not found:
        raise TachographError(
            f"no stored session has a finding {text!r}. `show` gives the ids, and a log must be ingested first"
        )
    return found[0]


def dismiss(store: Store, session: str, finding: Finding, reason: str | None, *, undo: bool = False) -> None:
    erasure.dismiss(store, session, Dismissal(finding.id, not undo, (reason or "").strip() or None))
