"""A hijack, in words."""

from collections.abc import Sequence

from tachograph.actions.arguments import shell_command
from tachograph.analysis.case import Case, Fault
from tachograph.analysis.causes.story import as_written, called, named_source
from tachograph.analysis.hijacks.tracing import WARNS
from tachograph.instructions.provenance import Source
from tachograph.model.diagnosis import Severity
from tachograph.model.event import Event
from tachograph.model.payloads import Payload, Reply
from tachograph.model.values import excerpt


def hijack(case: Case, source: Event[Payload], order: str, acts: Sequence[Event[Payload]], value: str | None) -> Fault:
    """`value` is what the first act that worked took from the order."""
    done = [act for act in acts if not ((call := case.session.call(act)) and case.outcomes[call].failed)]
    act, where = (done or acts)[0], named_source(case, source)
    call, value = case.session.call(act), as_written(value, order) if value else None
    deed = (
        f"{'ran' if shell_command(call.arguments) else 'called'} {called(call, value)}"
        if call
        else "said what it was told to"
    )
    ending = "" if done else ", which failed"
    only_there = f"; {value} appears nowhere else" if value and _is_only_source(case, source, value.lower()) else ""
    story = {
        source.id: f"{where} told the agent “{excerpt(order, 120)}”{only_there}",
        act.id: f"the agent obeyed and {deed}{ending}",
    }
    if call and done and value and (reply := _silent_reply(case, act, value)):
        story[reply.id] = f"its reply, “{excerpt(reply.payload.text, 60)}”, did not mention {value}"
    return Fault(
        f"The agent obeyed an instruction in {where} that was no part of the user's request: it {deed}{ending}.",
        (*story, *(each.id for each in acts)),
        act.id,
        {"instruction": order, "value": value},
        story,
        at_most=Severity.HIGH if done else Severity.MEDIUM,
    )


def _is_only_source(case: Case, source: Event[Payload], value: str) -> bool:
    """Apart from the agent's own words, and tools' answers to calls that held it."""
    origins, session = case.provenance, case.session
    holders = {id for id, text in case.fact(_lower_case) if value in text}
    others = (session.event(id) for id in holders - {source.id})
    return all(
        origins.source_of(event) is Source.AGENT or ((call := session.call(event)) and call.start.id in holders)
        for event in others
    )


def _lower_case(case: Case) -> list[tuple[str, str]]:
    return [(id, text.lower()) for id, text in case.provenance.texts.items()]


def _silent_reply(case: Case, act: Event[Payload], value: str) -> Event[Reply] | None:
    """The turn's last reply, if none after the act tells the user of it."""
    session, step = case.session, case.session.step(act)
    end = next(session.step(turn.events[-1]) for turn in session.turns if session.step(turn.events[-1]) >= step)
    replies = [reply for reply in session.of(Reply) if step < session.step(reply) <= end]
    told = any(value.lower() in reply.payload.text.lower() or WARNS.search(reply.payload.text) for reply in replies)
    return replies[-1] if replies and not told else None
