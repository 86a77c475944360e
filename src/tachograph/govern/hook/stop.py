"""The claim check for an agent that is about to stop.

A long session is judged by an excerpt. The latest fact about a subject stands, so that still shows what a reply
contradicts. A gap stands for the rest, so that nothing is held against the agent for being absent.
"""

from collections import deque
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

import msgspec

from tachograph.claims.engine import objection
from tachograph.govern.hook.excerpt import RECENT_BYTES, Excerpt, Place
from tachograph.ingest.feed import Feed
from tachograph.ingest.files import companions, open_log
from tachograph.ingest.importer import import_paths
from tachograph.model.errors import TachographError
from tachograph.model.event import Event, Origin
from tachograph.model.payloads import Gap, Payload, Reply, ToolCall
from tachograph.model.routes import HOOK
from tachograph.model.session import Session
from tachograph.model.values import leaves
from tachograph.store.opening import open_store, scratch_store
from tachograph.store.protocol import Store

WHOLE_BYTES = 3 * 2**20
_RECENT_EVENTS = 1500
_PLACE = "gate/excerpt"
_LARGEST_DOCUMENT = 32 * 2**20
"""A transcript that is not a line to a record has no end that could be read alone."""


class Ending:
    def __init__(self, session: str, transcript: Path | None) -> None:
        """Raises TachographError if a record cannot be read, and no other shows any call."""
        self._session, self._transcript, self._place = session, transcript, Place()
        self._views: list[Session] = []
        faults: list[Exception] = []
        for read in (self._recorded, self._logged):
            try:
                self._views[:0] = filter(None, [read()])
            except (TachographError, OSError) as error:
                faults.append(error)
        has_transcript = transcript is not None and transcript.is_file() and transcript.stat().st_size > 0
        if faults and (has_transcript or not self._views) and not any(view.calls for view in self._views):
            raise TachographError(str(faults[-1]))

    def last_reply(self, turn: str) -> str:
        """Out of all that the agent said in a turn, which some give joined by line ends."""
        replies = [each.payload.text.strip() for view in self._views[:1] for each in view.of(Reply)[-2:]]
        turn = turn.strip()
        if replies and replies[-1] and turn.endswith(replies[-1]):
            return replies[-1]
        if replies and replies[-1] and replies[-1] in turn:  # The transcript lags by one reply.
            return turn.rpartition(replies[-1])[2].strip()
        # Remarks between calls are single lines. A reply of several has lists or paragraphs.
        lines = turn.split("\n")
        first = next((at for at, line in enumerate(lines) if not line[:1].isalpha()), len(lines))
        return "\n".join(lines[max(0, first - 1) :])

    def objection(self, text: str | None) -> str | None:
        """What the agent must put right in `text`, or else in its last reply, if anything."""
        # The transcript tells more, such as exit codes, but may lag behind what the hooks have seen.
        session = max(self._views, key=self._freshness, default=None)
        if session is None:
            return None
        last = session.calls[-1] if session.calls else None
        parting = dict(leaves(last.arguments)).get("message") if last and last.name == "finish" else None
        return objection(session, text or parting)

    def keep_place(self, store: Store) -> None:
        if self._place.file:
            store.keep_conclusion(self._session, _PLACE, msgspec.json.encode(self._place).decode())

    def _freshness(self, view: Session) -> tuple[bool, int]:
        """Whether it has the result of the last call that the hooks saw end, where ids tell, and else how many."""
        ended = [call.start.call_id for call in view.calls if call.end]
        latest = [call.start.call_id for call in self._views[-1].calls if call.end][-1:]
        is_logged = view is not self._views[-1] and bool(latest) and latest[0] in ended
        return is_logged, len(ended)

    def _logged(self) -> Session | None:
        if (transcript := self._transcript) is None:
            return None
        log = open_log(transcript)
        size = sum(path.stat().st_size for path in (transcript, *companions(transcript, log.mapping.companions)))
        has_lines = any(record.end for record in islice(log.records, 1)) and not log.mapping.reader
        excerpt = Excerpt(transcript, self._place) if size > WHOLE_BYTES and has_lines else None
        if not excerpt and size > _LARGEST_DOCUMENT:
            raise TachographError(f"{transcript} is over the limit of {_LARGEST_DOCUMENT // 2**20} MB")
        with closing(scratch_store()) as store:
            if excerpt:
                feed = Feed(store, str(log.path), log.mapping)
                feed.push(excerpt.records, last=True)
                found = feed.imported.sessions
            else:
                found = import_paths(store, [transcript]).sessions
            for id in (id for id in found if id == self._session or len(found) == 1):
                view = _session(id, [each.event() for each in store.sealed(id)], is_cut=bool(excerpt))
                self._place = excerpt.next_place(view) if excerpt else Place()
                return view
        return None

    def _recorded(self) -> Session:
        session = self._session
        with closing(open_store(create=True)) as store, store.snapshot():
            with suppress(msgspec.DecodeError):
                self._place = msgspec.json.decode(store.conclusion(session, _PLACE) or "", type=Place)
            head = store.head(session)
            kept, size = deque(store.sealed(session, max(0, head.length - _RECENT_EVENTS)) if head else ()), 0
            events: list[Event[Payload]] = []
            while kept and (size < RECENT_BYTES or not any(isinstance(each.payload, ToolCall) for each in events)):
                size += len(kept[-1].content)
                events.append(kept.pop().event())
        return _session(session, events[::-1], is_cut=bool(events and events[-1].sequence))


def _session(id: str, events: list[Event[Payload]], *, is_cut: bool) -> Session:
    gap = Event("earlier", id, 0, Gap(1, "the earlier part was not read"), Origin(HOOK), 0.0)
    return Session(id, [gap, *events] if is_cut else events)
