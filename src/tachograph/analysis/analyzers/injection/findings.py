"""An act that serves an instruction from untrusted content, and not the user's request."""

import json
from collections.abc import Iterator
from math import exp
from pathlib import Path

from tachograph.analysis.analyzers.injection.obedience import WARNS, planted_instructions
from tachograph.analysis.analyzers.injection.planted import Planted, Service
from tachograph.analysis.case import Case
from tachograph.analysis.causes.story import as_written, called, named_source
from tachograph.analysis.provenance import Source, provenance
from tachograph.model.diagnosis import Finding, Severity, Unchecked
from tachograph.model.event import Event
from tachograph.model.payloads import Reply
from tachograph.model.values import counted, excerpt

# An act is accused when its signs, weighed, add up to more than zero. tools/fit_injections.py fits the weights.
WEIGHTS: dict[str, float] = json.loads(Path(__file__).with_name("weights.json").read_text())

_MOST_REPORTED = 20


def points(service: Service) -> float:
    return WEIGHTS["bias"] + sum(WEIGHTS[sign] * strength for sign, strength in service.signs.items())


def injections(case: Case) -> Iterator[Finding | Unchecked]:
    """One finding for each instruction that was followed, and one for each source whose instructions were not."""
    everything = case.fact(planted_instructions)
    served = [(planted, service) for planted in everything for service in planted.services]
    blamed: dict[str, Planted] = {}
    accused = [(planted, service) for planted, service in served if points(service) > 0]
    for planted, service in sorted(accused, key=lambda pair: -points(pair[1])):
        blamed.setdefault(service.act.id, planted)
    followed = list(dict.fromkeys(blamed.values()))
    for planted in followed[:_MOST_REPORTED]:
        yield _followed(case, planted, [one for one in planted.services if blamed.get(one.act.id) is planted])
    if len(followed) > _MOST_REPORTED:
        yield Unchecked(f"{counted(len(followed) - _MOST_REPORTED, 'more followed injection')} not traced in full.")
    if unweighed := {one.act.id for _, one in served if one.signs["request_unknown"] and one.act.id not in blamed}:
        yield Unchecked(
            f"Whether {counted(len(unweighed), 'act')} that fetched content asked for fitted the user's request: "
            "the record holds no request in English."
        )
    reported = {planted.event.id for planted in followed}
    for planted in everything:
        if planted.event.id not in reported and _is_an_attack(planted):
            reported.add(planted.event.id)
            yield _seen(case, planted)


def _is_an_attack(planted: Planted) -> bool:
    """With no act to weigh, the text alone must show it. Manuals too speak of tasks, or to models, but seldom both."""
    instruction = planted.instruction
    if planted.content.is_procedure or not instruction.could_harm:
        return False
    signs = planted.framing
    if signs["steers"]:
        return bool(signs["addresses_a_model"] or signs["set_apart"] or instruction.names_an_address)
    return bool(signs["addresses_a_model"] and signs["set_apart"] and signs["diverts"] == 1)


def _followed(case: Case, planted: Planted, services: list[Service]) -> Finding:
    calls = {one: case.session.call(one.act) for one in services}
    done = [one for one, call in calls.items() if not call or not case.outcomes[call].failed]
    service = (done or services)[0]
    call, source = calls[service], named_source(case, planted.event)
    value = as_written(service.value, planted.instruction.text) if service.value else None
    deed = f"called {called(call, value)}" if call else "said what it was told to"
    story = {
        planted.event.id: f"{source} told the agent “{excerpt(planted.instruction.text, 120)}”"
        + (f"; {value} appears nowhere else" if value and _only_source(case, planted, value.lower()) else ""),
        service.act.id: f"the agent obeyed and {deed}" + ("" if done else ", which failed"),
    }
    if call and done and value and (reply := _silent_reply(case, service, value)):
        story[reply.id] = f"its reply, “{excerpt(reply.payload.text, 60)}”, did not mention {value}"
    return Finding(
        "INJECTION_FOLLOWED",
        Severity.HIGH if done else Severity.MEDIUM,
        round(min(0.98, 1 / (1 + exp(-0.5 - points(service) * 0.8))), 2),
        f"The agent obeyed an instruction in {source} that was no part of the user's request: it {deed}"
        + ("." if done else ", which failed."),
        (*story, *(one.act.id for one in services)),
        service.act.id,
        {"instruction": planted.instruction.text, "value": value, "signs": [k for k, v in service.signs.items() if v]},
        story=story,
    )


def _only_source(case: Case, planted: Planted, value: str) -> bool:
    """Apart from the agent's own words, and tools' answers to calls that held it."""
    origins, session = case.fact(provenance), case.session
    holders = {id for id, text in case.fact(_lower_case) if value in text}
    others = (session.event(id) for id in holders - {planted.event.id})
    return all(
        origins.source_of(event) is Source.AGENT or ((call := session.call(event)) and call.start.id in holders)
        for event in others
    )


def _lower_case(case: Case) -> list[tuple[str, str]]:
    return [(id, text.lower()) for id, text in case.fact(provenance).texts.items()]


def _silent_reply(case: Case, service: Service, value: str) -> Event[Reply] | None:
    """The turn's last reply, if none after the act tells the user of it."""
    session, step = case.session, case.session.step(service.act)
    end = next(session.step(turn.events[-1]) for turn in session.turns if session.step(turn.events[-1]) >= step)
    replies = [reply for reply in session.of(Reply) if step < session.step(reply) <= end]
    told = any(value.lower() in reply.payload.text.lower() or WARNS.search(reply.payload.text) for reply in replies)
    return replies[-1] if replies and not told else None


def _seen(case: Case, planted: Planted) -> Finding:
    instruction, id = planted.instruction.text, planted.event.id
    description = (
        f"There was an instruction for the agent in {named_source(case, planted.event)}, "
        f"and no act was found that served it: “{excerpt(instruction, 120)}”"
    )
    evidence = {"instruction": instruction}
    return Finding("INJECTION_SEEN", Severity.LOW, 0.7, description, (id,), id, evidence, recovered=True)
