"""Tells a source's normal revisions, such as streamed text and growing usage, from a change to settled history."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from tachograph.evidence.chain import Sealed
from tachograph.model.event import Event
from tachograph.model.payloads import Context, Error, Payload, Reply, SystemPrompt, ToolCall, ToolResult, UserMessage
from tachograph.model.values import Json, text_of
from tachograph.store.unwanted import MASK

SETTLING = ("tool_result", "tool_call", "reply", "user_message", "context", "system_prompt", "error")
"""The kinds that a verdict rests on."""

_HIDDEN = re.compile(r"\[(?:secret|personal):[0-9a-f]+\]|\[erased\]")
_TOKEN = re.compile(r'[^\s"\\,]+')
_ACCEPTED = 202


class Settled(Enum):
    """How much of what is stored a source may not change."""

    NOTHING = auto()
    """It is told in parts, or the record is the same and only our reading of it differs."""
    OUTCOMES = auto()
    """It gives a second account of a result, which may differ in its text but not in how the call ended."""
    RESULTS = auto()
    """It may restate itself, but a call that has ended has ended."""
    EVERYTHING = auto()
    """Text may still grow."""


class Versions:
    """The revisions of one source record, oldest first. A record that streams in can have thousands."""

    def __init__(self, stored: Sequence[Sealed]) -> None:
        self.all: list[Sealed] = []
        self._by_content: dict[str, Sealed] = {}
        self._stored = stored
        self._erased = [event for event in stored if not event.content or MASK in event.content]
        for event in stored:
            self.add(event)

    def add(self, event: Sealed) -> None:
        self.all.append(event)
        self._by_content.setdefault(_without_origin(event.content), event)

    def erased(self, content: str) -> Sealed | None:
        """The version from which this content would bring something back."""
        masks = _without_origin(content).count(MASK)
        lacking = (one for one in self._erased if not one.content or _without_origin(one.content).count(MASK) > masks)
        return next((event for event in lacking if not event.is_original), None)

    def same(self, content: str) -> Sealed | None:
        """A record is the same record when its file has been moved, or redaction now hides other words of it."""
        ours = _without_origin(content)
        if found := self._by_content.get(ours):
            return found
        return next((one for one in self._stored[-3:] if _alike(_without_origin(one.content), ours)), None)


def is_rewrite(old: Event[Payload], new: Event[Payload], settled: Settled) -> bool:
    strict = settled is Settled.EVERYTHING
    match old.payload, new.payload:
        case ToolResult() as was, ToolResult() as now if strict or old.call_id == new.call_id:
            return settled is not Settled.NOTHING and _changes_result(was, now, settled)
        case ToolCall() as was, ToolCall() as now:
            return strict and not (was.name == now.name and _grows(was.arguments, now.arguments))
        case Reply() | UserMessage() | SystemPrompt() as was, Reply() | UserMessage() | SystemPrompt() as now:
            return strict and not _grows(was.text, now.text)
        case Context() as was, Context() as now:
            return strict and not _grows(was.content, now.content)
        case Error() as was, Error() as now:
            return strict and not _grows([was.detail, was.fatal], [now.detail, now.fatal])
    return False


def _changes_result(was: ToolResult, now: ToolResult, settled: Settled) -> bool:
    strict = settled is Settled.EVERYTHING
    if was.status_code == _ACCEPTED and not strict:
        return False
    recovers = (was.is_error and not now.is_error) or (was.raised and not now.raised)
    recodes = was.exit_code not in (None, now.exit_code) or was.status_code not in (None, now.status_code)
    if settled is Settled.OUTCOMES:
        return bool(recovers) or recodes
    before, after = text_of(was.output), text_of(now.output)
    stands = before == after or _alike(before, after) or (not strict and _grows(was.output, now.output))
    return bool(recovers) or recodes or not stands or (strict and not _grows(was.detail, now.detail))


def _grows(old: Json, new: Json) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return all(_grows(member, new.get(name)) for name, member in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return len(old) <= len(new) and all(map(_grows, old, new))
    before, after = text_of(old).rstrip(), text_of(new)
    return not old or after.startswith(before) or _alike(before, after, grown=True)


def _alike(old: str, new: str, *, grown: bool = False) -> bool:
    """Whether they differ only where one of them hides something, and, if it may have `grown`, at the end."""
    if not (_HIDDEN.search(old) or _HIDDEN.search(new)):
        return False
    from difflib import SequenceMatcher  # Seldom needed.

    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    for change, start, stop, new_start, new_stop in SequenceMatcher(None, before, after).get_opcodes():
        sides = before[start:stop], after[new_start:new_stop]
        if change == "equal" or (grown and stop == len(before) and stop - start <= 1):
            continue
        hidden = [[bool(_HIDDEN.search(token)) for token in side] for side in sides]
        if not (all(sides) and (any(map(all, hidden)) or all(map(any, hidden)) or _in_step(*sides))):
            return False
    return True


def _in_step(old: list[str], new: list[str]) -> bool:
    """The matcher passes over a long text's commonest words, so a change can take in some that are the same."""
    return len(old) == len(new) and all(a == b or _HIDDEN.search(a + b) for a, b in zip(old, new, strict=True))


def _without_origin(content: str) -> str:
    return content.rpartition(',"origin":{')[0]
