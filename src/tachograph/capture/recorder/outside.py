"""HTTP outside any conversation. It may end one person's job or begin the next's, so it has a session of its own."""

import os

from tachograph.capture.recorder.recorder import Recorder, written
from tachograph.model import moves
from tachograph.model.payloads import Note, Title


class Outside:
    """One stretch of it, between two conversations."""

    def __init__(self, home: Recorder) -> None:
        self.home, self.pid = home, os.getpid()
        if home.record(Title("HTTP outside any conversation")):
            written.forget(home.session)  # There is nothing in it to sum up at exit.

    def lies_beside(self, conversation: Recorder) -> None:
        """Erasing that conversation then erases this too."""
        if (ours := self.home.session) and (theirs := conversation.session):
            self.home.write([moves.link(moves.ERASED_WITH, theirs)])
            conversation.write([moves.link(moves.BESIDE, ours)])

    def move(self, target: Recorder) -> None:
        """It is read back, so that what has been erased since stays so."""
        if not (source := self.home.session):
            return
        events = (sealed.event() for sealed in self.home.writer.store.sealed(source))
        own = [one for one in events if isinstance(one.payload, Note) and one.payload.label != moves.ERASED_WITH]
        if own and all(target.write([*(target.draft(one.payload) for one in own), moves.arrival(source)])):
            self.home.write(moves.departure(target.session or "", [one.id for one in own]))
