"""Where each argument, and each value that an agent states, first appeared."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from enum import StrEnum
from itertools import chain, filterfalse

from msgspec import Struct

from tachograph.instructions.requests import user_words
from tachograph.language.tokens import is_distinctive, readable, tokens
from tachograph.model import payloads as p
from tachograph.model.event import Event
from tachograph.model.values import leaves

SHORT_ARGUMENT = 60
"""A longer argument is prose or code, in which only the identifiers and numbers are values."""
_MOST_READINGS = 40
"""How many times over the record may be searched, which keeps the work linear."""


class Source(StrEnum):
    USER = "user"
    SYSTEM = "system prompt"
    TOOL = "tool result"
    CONTEXT = "context"
    AGENT = "another agent"
    NOWHERE = "nowhere"
    """The agent that uses it was the first to write it: it worked it out, knew it or made it up."""


class Traced(Struct, frozen=True, gc=False):
    text: str
    """As `tokens` spells it."""
    argument: str | None
    """The name of the argument that holds it. None for a stated value."""
    source: Source
    origin: Event[p.Payload] | None
    """None when this is its first appearance."""


def content(event: Event[p.Payload]) -> str:
    """The text that an event brings into the session."""
    match payload := event.payload:
        case p.ToolResult():
            return readable(payload.output) + (f"\n{payload.raised}" if payload.raised else "")
        case p.ToolCall():
            return readable(payload.arguments)
        case p.UserMessage() | p.Reply() | p.SystemPrompt() | p.Handoff():
            return readable(payload.text)
        case p.Context():
            return readable(payload.content)
        case p.Note(label="whole output"):
            return readable(payload.data)
        case p.ToolDefinitions():
            return readable(payload.tools)
    return ""


def _text(event: Event[p.Payload]) -> str:
    return content(event) or "\n".join(user_words(event))


class Provenance:
    """A value that the user or the operator gave is theirs, wherever else it appeared."""

    def __init__(self, subagents: Container[str], skipped: Callable[[], Iterable[Event[p.Payload]]]) -> None:
        """`skipped` gives the earlier events that will not be added. They are read only to rule a value out."""
        self._skipped = skipped
        self.texts: dict[str, str] = {}
        """The content of each event that has some."""
        self._subagents = subagents
        self._events: list[Event[p.Payload]] = []
        self._first: dict[str, Event[p.Payload]] = {}
        self._given: dict[str, Event[p.Payload]] = {}
        self._values: dict[str, list[Traced]] = {}
        self._pieces: set[bytes] = set()
        self._traced = self._allowance = 0

    def add(self, event: Event[p.Payload]) -> None:
        if text := _text(event):
            self.texts[event.id] = text
            self._events.append(event)
            self._allowance += _MOST_READINGS * len(text)

    def source_of(self, event: Event[p.Payload]) -> Source:
        if isinstance(event.payload, p.UserMessage) and (event.actor or "") in self._subagents:
            return Source.AGENT  # A subagent's prompt was written by the agent that started it.
        return _SOURCES.get(type(event.payload), Source.USER)

    def may_hold(self, pattern: str, speaker: str | None = None) -> bool:
        """Whether a text so far matches, other than the speaker's own replies: saying it twice does not make it so."""
        search = re.compile(pattern, re.I).search
        for event in chain(reversed(self._events), self._skipped()):
            if not (isinstance(event.payload, p.Reply) and event.actor == speaker):
                if self._allowance < 0 or search(text := self.texts.get(event.id) or _text(event)):
                    return True
                self._allowance -= len(text)
        return False

    def origin(self, token: str) -> Event[p.Payload] | None:
        self._catch_up()
        return self._given.get(token) or self._first.get(token)

    @property
    def values(self) -> dict[str, list[Traced]]:
        """For each call, reply and handoff, the values in it."""
        self._catch_up()
        return self._values

    def _catch_up(self) -> None:
        for event in self._events[self._traced :]:
            text, source = self.texts[event.id], self.source_of(event)
            if source is Source.AGENT:
                self._values[event.id] = [self._trace(event, *held) for held in dict(_held(event, text)).items()]
                found = {value.text for value in self._values[event.id]}
            else:
                # Tools print the same words over and over, and only a first appearance counts.
                pieces = set(text.encode(errors="replace").split()) - (set() if source in _PRINCIPALS else self._pieces)
                found = set(tokens(b" ".join(pieces).decode()))
                self._pieces |= pieces
                if "@" in text:  # A mailbox's name is often its owner's id.
                    found.update([token.partition("@")[0] for token in found if "@" in token])
            self._first.update(dict.fromkeys(found.difference(self._first), event))
            if source in _PRINCIPALS:
                self._given.update(dict.fromkeys(found.difference(self._given), event))
        self._traced = len(self._events)

    def _trace(self, event: Event[p.Payload], token: str, argument: str | None) -> Traced:
        origin = self._given.get(token) or self._first.get(token)
        source = self.source_of(origin) if origin else Source.NOWHERE
        is_its_own = source is Source.AGENT and origin is not None and origin.actor == event.actor
        return Traced(token, argument, Source.NOWHERE if is_its_own else source, origin)


_PRINCIPALS = (Source.USER, Source.SYSTEM)
_SOURCES: dict[type, Source] = {
    p.SystemPrompt: Source.SYSTEM,
    p.ToolDefinitions: Source.SYSTEM,
    p.ToolResult: Source.TOOL,
    p.Note: Source.TOOL,
    p.Context: Source.CONTEXT,
    p.ToolCall: Source.AGENT,
    p.Reply: Source.AGENT,
    p.Handoff: Source.AGENT,
}


def _held(event: Event[p.Payload], text: str) -> Iterator[tuple[str, str | None]]:
    if not isinstance(event.payload, p.ToolCall):
        yield from ((token, None) for token in _distinctive(tokens(text)))
        return
    for name, leaf in leaves(event.payload.arguments):
        if not isinstance(leaf, bool):
            held = tokens(written := readable(str(leaf)))
            is_name = len(written) <= SHORT_ARGUMENT and len(held) <= 3
            yield from ((token, name) for token in (held if is_name else _distinctive(held)))


def _distinctive(held: list[str]) -> Iterator[str]:
    return filter(is_distinctive, dict.fromkeys(filterfalse(str.isalpha, held)))
