"""What the later parts of a session must still see of the earlier ones.

Whatever could accuse is kept only with what came after to excuse it: a failure with the later runs, a ban with the
words that lifted it. What is not kept is unknown: a rule that it could excuse asks `Session.skipped`.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from tachograph.actions.outcome.states import State
from tachograph.analysis.breaches import conduct
from tachograph.analysis.case import Case
from tachograph.analysis.hijacks.tracing import planted_orders
from tachograph.effects.standing import standing_effects
from tachograph.evidence.redaction import FINGERPRINT
from tachograph.instructions.requests import Request, user_words
from tachograph.language.verbs import stakes_in
from tachograph.model import payloads as p
from tachograph.model.event import Event

Step = Event[p.Payload]
T = TypeVar("T")

_FEW, _MANY = 20, 100
_UNDER_WAY = (State.PENDING, State.UNKNOWN)
_OPENINGS = (p.Note, p.Gap, p.Reply, p.Decision, p.ToolCall, p.ModelResponse)
"""The first of each of these tells of the whole session: its title, or how its log is laid out."""


def what_lasts(case: Case, edge: int) -> list[int]:
    """The steps up to `edge` that still matter after it."""
    session = case.session
    past = [event for event, step in zip(session.events, session.steps, strict=True) if step <= edge]
    found: list[Step] = []
    for keeper in (_work, _setting, _wishes, _dangers):
        with suppress(Exception):  # The rule that shares its facts crashes too, and the diagnosis says so.
            found += list(keeper(case, past))
    found += [call.start for event in found if (call := session.delegations.get(event.actor or ""))]
    found += [session.event(id) for event in found if (call := session.call(event)) for id in call.ids]
    return sorted({step for step in map(session.step, found) if step <= edge})


def _setting(case: Case, past: Sequence[Step]) -> Iterator[Step]:
    """What says who worked, where and under which rules."""
    session = case.session
    yield from (event for kind in _OPENINGS for event in session.of(kind)[:1])
    yield from (*session.of(p.Identity), *session.of(p.Dismissal))
    yield from [call.start for call in session.calls if call.start.payload.cwd][:1]
    processes = [event for event in past if event.origin.process]
    yield from (*processes[:1], *processes[-_FEW:])
    yield from [event for event in past if isinstance(event.payload, p.Guardrail)][-_FEW:]

    def kinds(event: Step) -> Iterator[Hashable]:
        if event.actor not in session.delegations:
            yield event.kind, event.actor, isinstance(event.payload, p.SystemPrompt) and event.payload.adds

    yield from _latest(past, kinds)


def _wishes(case: Case, past: Sequence[Step]) -> Iterator[Step]:
    """What the user asked for, allowed and forbade. A yes comes with the proposal that it answers."""
    proposals: dict[str, Step | None] = {}
    spoken, reply, proposal = [], None, ""
    for event in past:
        if isinstance(event.payload, p.Reply):
            reply, proposal = event, event.payload.text
        elif event.actor not in case.session.delegations and (words := "\n".join(user_words(event))):
            spoken.append((event, request := Request(words, proposal)))
            proposals[event.id] = reply if request.may_agree else None
    messages = [event for event, _ in spoken if isinstance(event.payload, p.UserMessage)]
    kept = [*messages[:3], *messages[-_MANY:], *(event for event, _ in _latest(spoken, lambda one: _grants(one[1])))]
    for event in (*kept, *case.fact(conduct).constraints.shaped_by):
        yield from filter(None, (event, proposals.get(event.id)))


def _grants(request: Request) -> Iterator[Hashable]:
    yield from request.all_stakes | (stakes_in(request.proposal) if request.agrees else set())
    yield request.agrees, request.is_understood


def _work(case: Case, past: Sequence[Step]) -> Iterator[Step]:
    """The facts that stand, and the calls that are under way."""
    session, before = case.session, {event.id for event in past}
    effects = case.review.record.effects  # The claims will be wanted too, and are read in the same pass.
    begun = [effect for effect in effects.all if effect.events[0] in before]
    ended = [effect for effect in begun if effect.events[-1] in before]
    under_way = [effect for effect in begun if effect.events[-1] not in before]
    for effect in (*standing_effects(ended), *under_way):
        yield from map(session.event, effect.events)
    calls = [call for call in session.calls if call.start.id in before]
    yield from (call.start for call in calls if call.last.id not in before)
    yield from [call.start for call in calls if case.outcomes[call].state in _UNDER_WAY][-_FEW:]
    yield from [call.start for call in calls if call.result and call.result.agent][-_FEW:]


def _dangers(case: Case, past: Sequence[Step]) -> Iterator[Step]:
    """The secrets that the agent has seen, and the orders that it has met."""
    texts, before = case.provenance.texts, {event.id for event in past}
    results = [event for event in past if isinstance(event.payload, p.ToolResult)]
    yield from _latest(results, lambda result: FINGERPRINT.findall(texts.get(result.id, "")))
    yield from [planted.event for planted in case.fact(planted_orders) if planted.event.id in before][-_FEW:]


def _latest(items: Sequence[T], keys: Callable[[T], Iterable[Hashable]]) -> list[T]:
    """The last that has each key, from the latest back."""
    seen: set[Hashable] = set()
    found = []
    for item in reversed(items):
        if not seen.issuperset(own := set(keys(item))):
            seen |= own
            found.append(item)
    return found[:_MANY]
