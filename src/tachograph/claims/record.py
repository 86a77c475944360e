"""All that an agent had done and been told, up to some moment. It only grows, so a session is read in one pass."""

from collections.abc import Iterator

from tachograph.effects.effect import Effect
from tachograph.effects.history import Effects
from tachograph.instructions.provenance import Provenance
from tachograph.instructions.requests import Wishes
from tachograph.model import payloads as p
from tachograph.model.event import Event
from tachograph.model.session import Session
from tachograph.model.values import plain, text_of

_CONTINUATIONS = ("the parent session", "summary of the earlier conversation")


class Record:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.effects, self.wishes = Effects(), Wishes()
        self.provenance = Provenance(session.delegations, session.skipped)
        self.told: list[str] = []
        """What came neither from the user nor from a call: instructions, context, other agents' handoffs."""
        self._has_holes = not session.calls and len(session.actors) > 1  # They act through one another's words.
        self.last_loss = -1
        """How many effects there were when content was last erased. What came before may have been put right."""
        self._last_reply = ""

    @classmethod
    def of(cls, session: Session) -> "Record":
        record = cls(session)
        for _ in record.walk():
            pass
        return record

    def walk(self) -> Iterator[tuple[Event[p.Payload], bool]]:
        """Take each event, pausing before a reply or a decision to say whether it closes its actor's work."""
        for turn in self._session.turns:
            is_over = not (self._session.goes_on and turn is self._session.turns[-1])
            last = {event.actor: event for event in turn.events if isinstance(event.payload, p.Reply | p.ToolCall)}
            for event in turn.events:
                if isinstance(event.payload, p.Reply | p.Decision):
                    yield event, is_over and last.get(event.actor) is event
                self.add(event)

    def add(self, event: Event[p.Payload]) -> None:
        self.provenance.add(event)
        match event.payload:
            case p.UserMessage(text=text):
                self.wishes.hear(text, self._last_reply)
                self.effects.turn += 1
            case p.Reply(text=text):
                self._last_reply = text
            case p.SystemPrompt() | p.Context() | p.Handoff():
                self.told.append(text := self.provenance.texts.get(event.id, ""))
                self.effects.hear(event.id, text)
                self._has_holes |= isinstance(event.payload, p.Context) and event.payload.source in _CONTINUATIONS
            case p.Note(label="whole output", data=str(text)):
                self.effects.whole_outputs[event.call_id] = text
            case p.Gap() | p.Compaction():
                self._has_holes = True
            case p.Erased():
                self._has_holes, self.last_loss = True, len(self.effects.all)
            case _ if (call := self._session.call(event)) and call.last is event:
                self.effects.add(call, self.wishes.latest)

    @property
    def is_incomplete(self) -> bool:
        """Work may have been done that the record does not show."""
        return self._has_holes or self._session.last_skipped > 0

    def is_incomplete_after(self, effect: Effect) -> bool:
        return self._has_holes or self._session.step(effect.events[-1]) < self._session.last_skipped

    def is_cut(self, id: str) -> bool:
        """Whether some of an event's content was left out or erased. Without a note of that, a mark is only text."""
        has_losses = any((self._session.of(p.Gap), self._session.of(p.Erasure)))
        text = text_of(plain(self._session.event(id).payload)) if has_losses and id in self._session else ""
        return p.LEFT_OUT.search(text) is not None or "[erased]" in text
