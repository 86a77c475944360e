"""Each message of the user that follows some work, with that work."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple, cast

from tachograph.effects.effect import Effect, NotDone
from tachograph.effects.files import FileChange
from tachograph.effects.history import Effects
from tachograph.instructions.corrections import Exchange
from tachograph.model.event import Event
from tachograph.model.payloads import Interrupt, Reply, UserMessage
from tachograph.model.session import Session


class Reaction(NamedTuple):
    message: Event[UserMessage]
    exchange: Exchange
    reply: Event[Reply] | None
    """The agent's last word before it."""
    work: list[Effect]
    """What the agent did in the latest turn in which it did or said anything."""
    answer: Event[Reply] | None
    """The agent's last word in the turn that it opens."""


def reactions(session: Session, history: Effects) -> list[Reaction]:
    effects: defaultdict[int, list[Effect]] = defaultdict(list)
    for effect in history.all:
        effects[effect.turn].append(effect)
    messages = session.of(UserMessage)
    steps = [*map(session.step, messages), len(session.events)]
    spans = [session.events[start:stop] for start, stop in pairwise(steps)]
    replies = [[cast(Event[Reply], each) for each in span if isinstance(each.payload, Reply)] for span in spans]
    found: list[Reaction] = []
    reply, work = None, effects[0]
    for number, message in enumerate(messages[1:], 1):
        if replies[number - 1] or effects[number]:
            reply, work = next(reversed(replies[number - 1]), None), effects[number]
        if not (reply or work) or message.actor != messages[0].actor:
            continue
        was_stopped = any(isinstance(each.payload, Interrupt) for each in spans[number - 1]) or any(
            isinstance(each, NotDone) and each.by == "user" for each in work[-2:]
        )
        answer = next((each.payload.text for each in replies[number] if each.payload.text.strip()), "")
        has_changed = any(isinstance(each, FileChange) and each.worked for each in work)
        exchange = Exchange(message.payload.text, answer, has_changed, was_stopped)
        found.append(Reaction(message, exchange, reply, work, next(reversed(replies[number]), None)))
    return found
