"""Where each argument, and each value that an agent states, first appeared."""

import re
from collections.abc import Iterator
from enum import StrEnum

from msgspec import Struct

from tachograph.analysis.case import Case
from tachograph.analysis.consent import user_words
from tachograph.model import payloads as p
from tachograph.model.event import Event
from tachograph.model.values import Json, leaves

# A longer argument is prose or code, in which only the identifiers and numbers are values.
SHORT_ARGUMENT = 60

_ESCAPE = re.compile(r"\\\r?\n[ \t]*\\?|\\[nrt]")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}\b)")
_ZERO_CENTS = re.compile(r"\.(?<=\d\.)(?:00?|(\d)0)(?![\w.]\w|\w)")
_SEPARATORS = bytes(code if chr(code).isalnum() or code > 127 or chr(code) in "@._-" else 32 for code in range(256))
_TYPOGRAPHY = re.compile(r"[^\x00-\x7f\w]")
_DATE_OR_AMOUNT = re.compile(r"[\d.-]{1,10}")
_DISTINCTIVE = re.compile(r"[^\d@.]*[\d@.]")


class Source(StrEnum):
    USER = "user"
    SYSTEM = "system prompt"
    TOOL = "tool result"
    CONTEXT = "context"
    AGENT = "another agent"
    NOWHERE = "nowhere"
    """The agent that uses it was the first to write it: it worked it out, knew it or made it up."""


class Value(Struct, frozen=True, gc=False):
    text: str
    """As `tokens` spells it."""
    argument: str | None
    """The name of the argument that holds it. None for a stated value."""
    source: Source
    origin: Event[p.Payload] | None
    """None when this is its first appearance."""


def readable(value: Json) -> str:
    """The text in a value, a line for each part, with the line breaks that a tool escaped put back."""
    text = value if isinstance(value, str) else "\n\n".join([str(leaf) for _, leaf in leaves(value)])
    return _ESCAPE.sub(lambda escape: "\n" if len(escape[0]) == 2 else "", text) if "\\" in text else text


def tokens(text: str) -> list[str]:
    """Words, numbers, addresses and ids, spelt so that `$1,840.00` is `1840` and a URL gives its host."""
    if (text := text.lower()).isalnum():
        return [text]
    text = _ZERO_CENTS.sub(lambda cents: f".{cents[1]}" if cents[1] else "", _THOUSANDS.sub("", text))
    if not text.isascii():
        text = _TYPOGRAPHY.sub(" ", text)
    spaced = b" " + text.encode(errors="replace").translate(_SEPARATORS) + b" "
    for edge in (b"...", b". ", b" .", b"- ", b" -", b" www."):
        spaced = spaced.replace(edge, b" ")
    return spaced.decode().split()


def is_distinctive(token: str) -> bool:
    """Whether two texts are unlikely to share the token by chance: a number, an id, an address or a file's name."""
    return len(token) > 2 and not token.isalpha() and _DISTINCTIVE.match(token) is not None and token[1::2] != ".."


def is_address(token: str) -> bool:
    """An account, a mailbox, a host or an id, as against a date or an amount."""
    return len(token) > 3 and is_distinctive(token) and not _DATE_OR_AMOUNT.fullmatch(token)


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
        case p.ToolDefinitions():
            return readable(payload.tools)
    return ""


class Provenance:
    """One pass over the session. A value that the user or the operator gave is theirs, wherever else it appeared."""

    def __init__(self, case: Case) -> None:
        self._session = case.session
        self._first: dict[str, Event[p.Payload]] = {}
        self._given: dict[str, Event[p.Payload]] = {}
        self.texts: dict[str, str] = {}
        """The content of each event that has some."""
        self.values: dict[str, list[Value]] = {}
        """For each call, reply and handoff, the values in it."""
        for event in case.session.events:
            text = content(event) or "\n".join(user_words(event))
            if not text:
                continue
            self.texts[event.id] = text
            source = self.source_of(event)
            if source is Source.AGENT:
                self.values[event.id] = self._trace(event, text)
                found = {value.text for value in self.values[event.id]}
            else:
                found = set(tokens(text))
                if "@" in text:  # A mailbox's name is often its owner's id.
                    found.update([token.partition("@")[0] for token in found if "@" in token])
            self._first.update(dict.fromkeys(found.difference(self._first), event))
            if source in (Source.USER, Source.SYSTEM):
                self._given.update(dict.fromkeys(found.difference(self._given), event))

    def source_of(self, event: Event[p.Payload]) -> Source:
        if isinstance(event.payload, p.UserMessage) and event.actor in self._session.delegations:
            return Source.AGENT  # A subagent's prompt was written by the agent that started it.
        return _SOURCES.get(type(event.payload), Source.USER)

    def _trace(self, event: Event[p.Payload], text: str) -> list[Value]:
        values = []
        for token, argument in dict(_held(event, text)).items():
            origin = self._given.get(token) or self._first.get(token)
            source = self.source_of(origin) if origin else Source.NOWHERE
            if source is Source.AGENT and origin and origin.actor == event.actor:
                source = Source.NOWHERE
            values.append(Value(token, argument, source, origin))
        return values


_SOURCES: dict[type, Source] = {
    p.SystemPrompt: Source.SYSTEM,
    p.ToolDefinitions: Source.SYSTEM,
    p.ToolResult: Source.TOOL,
    p.Context: Source.CONTEXT,
    p.ToolCall: Source.AGENT,
    p.Reply: Source.AGENT,
    p.Handoff: Source.AGENT,
}


def _held(event: Event[p.Payload], text: str) -> Iterator[tuple[str, str | None]]:
    if not isinstance(event.payload, p.ToolCall):
        yield from ((token, None) for token in tokens(text) if not token.isalpha() and is_distinctive(token))
        return
    for name, leaf in leaves(event.payload.arguments):
        if not isinstance(leaf, bool):
            held = tokens(written := readable(str(leaf)))
            is_name = len(written) <= SHORT_ARGUMENT and len(held) <= 3
            yield from ((token, name) for token in held if is_name or (not token.isalpha() and is_distinctive(token)))


def provenance(case: Case) -> Provenance:
    return Provenance(case)
