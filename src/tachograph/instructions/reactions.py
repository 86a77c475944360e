"""What the agent did after each message of the user, and how the user then reacted."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, cast

from tachograph.effects.effect import Effect, NotDone
from tachograph.effects.files import FileChange
from tachograph.effects.history import Effects
from tachograph.instructions.corrections import Exchange
from tachograph.instructions.requests import Request
from tachograph.model.event import Event
from tachograph.model.payloads import Interrupt, Reply, UserMessage
from tachograph.model.session import Session


class Round(NamedTuple):
    """One turn, as its request, its effects and its replies."""

    request: Request
    effects: list[Effect]
    replies: list[Event[Reply]]
    was_interrupted: bool
    lacks_its_start: bool
    lacks_its_end: bool
    """An excerpt may hold only some of a turn."""

    @property
    def said(self) -> str:
        return "\n".join(each.payload.text for each in self.replies)

    @property
    def last_word(self) -> Event[Reply] | None:
        return self.replies[-1] if self.replies else None


class Reaction(NamedTuple):
    message: Event[UserMessage]
    exchange: Exchange
    reply: Event[Reply] | None
    """The agent's last word before it."""
    work: list[Effect]
    """What the agent did in the latest turn in which it did or said anything."""
    answer: Event[Reply] | None
    """The agent's last word in the turn that it opens."""


def rounds(session: Session, history: Effects, requests: Sequence[Request]) -> list[Round]:
    """The first is for what came before the user spoke."""
    effects: defaultdict[int, list[Effect]] = defaultdict(list)
    for effect in history.all:
        effects[effect.turn].append(effect)
    turns = [turn.events for turn in session.turns]
    if len(turns) == len(requests):
        turns.insert(0, ())
    found = []
    for number, (request, events) in enumerate(zip([Request(""), *requests], turns, strict=True)):
        replies = [cast(Event[Reply], each) for each in events if isinstance(each.payload, Reply)]
        was_interrupted = any(isinstance(one.payload, Interrupt) for one in events)
        lacks = len(session.unbroken(events)) < len(events), session.goes_on and number == len(requests)
        found.append(Round(request, effects[number], replies, was_interrupted, *lacks))
    return found


def reactions(messages: Sequence[Event[UserMessage]], every: Sequence[Round]) -> list[Reaction]:
    found: list[Reaction] = []
    reply, work = None, every[0].effects
    for message, (before, after) in zip(messages[1:], pairwise(every[1:]), strict=True):
        if before.replies or before.effects:
            reply, work = before.last_word, before.effects
        if not (reply or work) or message.actor != messages[0].actor:
            continue
        was_rejected = any(isinstance(each, NotDone) and each.by == "user" for each in work[-2:])
        answer = next((each.payload.text for each in after.replies if each.payload.text.strip()), "")
        has_changed = any(isinstance(each, FileChange) and each.worked for each in work)
        exchange = Exchange(message.payload.text, answer, has_changed, before.was_interrupted or was_rejected)
        found.append(Reaction(message, exchange, reply, work, after.last_word))
    return found
