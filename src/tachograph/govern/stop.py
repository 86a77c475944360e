"""The claim check for an agent that is about to stop."""

from contextlib import closing, suppress
from pathlib import Path

from tachograph.claims.engine import objection
from tachograph.ingest.importer import import_paths
from tachograph.model.errors import TachographError
from tachograph.model.session import Session
from tachograph.model.values import leaves
from tachograph.store.opening import open_store, scratch_store
from tachograph.store.reading import load


def check_claims(session_id: str, transcript: Path | None, text: str | None) -> str | None:
    """What the agent must put right in `text`, or else in its last reply, if anything."""
    views: list[Session] = []
    with suppress(TachographError, OSError), closing(scratch_store()) as store:
        found = import_paths(store, [transcript]).sessions if transcript else {}
        views += [load(store, id) for id in found if id == session_id or len(found) == 1]
    with suppress(TachographError, OSError), closing(open_store()) as store:
        views.append(load(store, session_id))
    # The transcript tells more, such as exit codes, but may lag behind what the hooks have seen.
    session = max(views, key=lambda view: sum(call.end is not None for call in view.calls), default=None)
    if session is None:
        return None
    last = session.calls[-1] if session.calls else None
    parting = dict(leaves(last.arguments)).get("message") if last and last.name == "finish" else None
    return objection(session, text or parting)
