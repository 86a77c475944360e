"""Puts a chain of events into one sentence that a stranger can follow."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby

from tachograph.actions.arguments import shell_command
from tachograph.analysis.case import Case
from tachograph.model import payloads as p
from tachograph.model.calls import Call
from tachograph.model.event import Event
from tachograph.model.values import counted, excerpt, leaves

MOST_CLAUSES = 5


def tell(case: Case, ids: Sequence[str], clauses: Mapping[str, str]) -> str:
    """`ids` start at the cause. `clauses` tell some events' parts; the rest are told from the record."""
    session, told = case.session, []
    among = set(ids)
    for id in ids:
        event = session.event(id)
        call = session.call(event)
        if id in clauses or not (call and call.end is event and call.start.id in among):
            told.append((session.step(event), clauses.get(id) or _clause(case, event)))
    parts: list[str] = []
    for clause, same in groupby(told, key=lambda pair: pair[1]):
        first, *again = [step for step, _ in same]
        part = f"at step {first} {clause}" if parts else f"It began at step {first}, where {clause}"
        if again:
            where = (
                f"at step {again[0]}"
                if len(again) == 1
                else f"{counted(len(again), 'more time')}, up to step {again[-1]}"
            )
            part += f"; the same happened {where}"
        parts.append(part)
    if len(parts) > MOST_CLAUSES:
        parts[2 : 2 - MOST_CLAUSES] = []
    story = "; ".join(parts).replace(".”;", "”;")
    return story if story.rstrip("”").endswith((".", "!", "?", "…")) else story + "."


def _clause(case: Case, event: Event[p.Payload]) -> str:
    who = event.actor if event.actor and len(case.session.actors) > 1 else "the agent"
    if call := case.session.call(event):
        outcome = case.outcomes[call]
        if outcome.failed:
            return f"{called(call)} failed ({excerpt(outcome.reason, 80)})"
        if event is call.end:
            return f"{call.name} returned “{excerpt(call.output, 80)}”"
        ending = f", which {outcome.reason}" if outcome.reason.startswith(("returned", "changed")) else ""
        return f"{who} called {called(call)}{ending}"
    match payload := event.payload:
        case p.UserMessage():
            return f"the user said “{excerpt(payload.text, 80)}”"
        case p.Reply():
            return f"{who} said “{excerpt(payload.text, 80)}”"
        case p.Decision():
            return f"{who} decided to {excerpt(payload.action, 60)}"
        case p.Handoff():
            return f"{who} handed the work to {payload.to}"
        case p.Guardrail():
            return f"a guardrail {'allowed' if payload.allowed else 'blocked'} “{excerpt(payload.action, 60)}”"
        case p.SystemPrompt():
            return "the system prompt was set"
        case p.Context():
            return f"{who} was given {named_source(case, event)}"
        case p.Error() | p.ModelResponse() if payload.raised:
            return f"{excerpt(str(payload.raised), 80)} was raised"
        case p.Error():
            return f"there was an error ({excerpt(payload.detail or payload.action, 80)})"
        case p.Snapshot():
            return f"the state was {excerpt(payload.state, 60)}"
        case p.Telemetry():
            return f"the readings were {excerpt(payload.readings, 60)}"
    return f"the record has a {event.kind.replace('_', ' ')}"


def called(call: Call, value: str | None = None) -> str:
    """A call as a person would write it: its command, or its name and two arguments, first any with the value."""
    if command := shell_command(call.arguments):
        return f"`{excerpt(command, 70)}`"
    arguments = [f"{name}={excerpt(leaf, 40)}" if name else excerpt(leaf, 40) for name, leaf in leaves(call.arguments)]
    if value:
        arguments.sort(key=lambda argument: value.lower() not in argument.lower())
    return f"{call.name}({', '.join(arguments[:2] + ['…'] * (len(arguments) > 2))})"


def named_source(case: Case, event: Event[p.Payload]) -> str:
    """Where some content came from."""
    if isinstance(event.payload, p.Context):
        return f"the context from {excerpt(event.payload.source, 60) or 'an unnamed source'}"
    call = case.session.call(event)
    if not call:
        return "a tool's result"
    pages = (leaf for name, leaf in leaves(call.arguments) if name == "url")
    return f"the page {excerpt(page, 60)}" if (page := next(pages, None)) else f"the result of {called(call)}"


def as_written(token: str, text: str) -> str:
    """A token in the letter case that a text gives it."""
    found = re.search(re.escape(token), text, re.I)
    return found[0] if found else token
