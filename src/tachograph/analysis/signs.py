"""Weak signs, for when no finding explains a failure: which step was decisive, and how error-prone the session was.

None of them is a fault. `weights.json` holds what each is worth; `tools/fit_ranking.py` fits all but `tools`, for which
there are no labels.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from math import exp, log1p

from tachograph.actions.outcomes import structured
from tachograph.actions.verbs import Deed, deed_of
from tachograph.analysis.case import Case
from tachograph.analysis.consent import says_yes
from tachograph.analysis.conversation import Signs, chair_of, chaired_signs, group_signs, is_conversation
from tachograph.analysis.provenance import Source, is_address, provenance
from tachograph.model.calls import Call
from tachograph.model.payloads import Reply, ToolResult, UserMessage
from tachograph.model.values import Json

REASONS = {
    "report": "it is a report on which the other agents relied",
    "early_report": "it is one of the first reports, which set the course",
    "last_report": "it is the last report before the answer",
    "first_contribution": "it is the first attempt, and the others built on it",
    "first_code": "it holds the first program, on whose output the rest relied",
    "asserts_after_failure": "it states a result after the attempts to get one had failed",
    "change": "it changed something",
    "first_change": "it is the first call that changed something",
    "failed": "the call failed",
    "blocked_the_next": "a later call on the same thing then failed",
    "miscounts": "its count is near that of the result before it, and not the same",
    "led_to_escalation": "the agent could not meet this request, and passed it to a person",
    "last_request": "it is the user's last request, and the agent changed nothing",
}

_COUNT = re.compile(r"(?<![\w$#.,:/-])(\d{1,3})\** (?:[\w-]+ ){0,3}?(?!days|hours|minutes)[a-z]{3,}s\b")
_FEWEST_TO_MISCOUNT = 6
_TO_A_PERSON = re.compile("human|escalat", re.I)


@cache
def weights() -> dict[str, Signs]:
    loaded: dict[str, Signs] = json.loads(files(__package__).joinpath("weights.json").read_bytes())
    return loaded


def score(model: str, signs: Signs) -> float:
    known = weights()[model]
    return sum(known[sign] * strength for sign, strength in signs.items())


def step_signs(case: Case) -> tuple[str, dict[str, Signs]]:
    """The name of the model that suits the session, and the signs of each step that could be the decisive one."""
    if not is_conversation(case):
        return "tools", dict(_tool_signs(case))
    messages = case.session.of(Reply)
    chair = chair_of(case)
    return ("chaired", chaired_signs(messages, chair)) if chair else ("group", group_signs(messages))


def likely_steps(case: Case, most: int) -> list[tuple[str, float, str]]:
    """The likeliest steps, each with its chance of being the decisive one and the main reason."""
    model, steps = step_signs(case)
    odds = {id: exp(score(model, signs)) for id, signs in steps.items()}
    total = sum(odds.values())

    def reason(signs: Signs) -> str:
        shown = (sign for sign, strength in signs.items() if strength and sign in REASONS)
        return REASONS.get(max(shown, key=weights()[model].__getitem__, default=""), "no other step is likelier")

    return [(id, odds[id] / total, reason(steps[id])) for id in sorted(odds, key=lambda id: -odds[id])[:most]]


def session_signs(case: Case) -> Signs:
    """Every change is a chance to be wrong: more so without a look first, a source for its values, or a yes."""
    session, changes = case.session, case.fact(_changes)
    values = [value for call in changes for value in case.fact(provenance).values.get(call.start.id, ())]
    agreed = {
        event.id
        for turn in session.turns
        if turn.prompt and says_yes(turn.prompt.payload.text)
        for event in turn.events
    }
    return {
        "bias": 1,
        "events": log1p(len(session.events)),
        "changes": log1p(len(changes)),
        "lookups": log1p(len(session.calls) - len(changes)),
        "unconfirmed_changes": log1p(sum(call.start.id not in agreed for call in changes)),
        "values_from_nowhere": log1p(sum(value.source is Source.NOWHERE for value in values)),
    }


def proneness(case: Case) -> float:
    """From 0 to 1, how likely work of this size and roughness is to have gone wrong unnoticed."""
    return 1 / (1 + exp(-score("session", session_signs(case))))


def _changes(case: Case) -> list[Call]:
    return [call for call in case.session.calls if deed_of(call.name) is not Deed.READ and not _escalates(call)]


def _escalates(call: Call) -> bool:
    return _TO_A_PERSON.search(call.name) is not None


def _tool_signs(case: Case) -> Iterator[tuple[str, Signs]]:
    session, changes = case.session, case.fact(_changes)
    values = case.fact(provenance).values
    failed_later: set[str] = set()
    for call in reversed(changes):
        held = values.get(call.start.id, [])
        subject = next((value.text for value in held if is_address(value.text)), "")
        failed = case.outcomes[call].failed
        choices = sum(value.source in (Source.TOOL, Source.NOWHERE) for value in held)
        yield call.start.id, {
            "change": 1,
            "first_change": call is changes[0],
            "choices": log1p(min(choices, 6)),
            "failed": failed,
            "blocked_the_next": not failed and subject in failed_later,
        }  # fmt: skip
        if failed and subject:
            failed_later.add(subject)
    if not changes:
        yield from ((call.start.id, {"failed": 1.0}) for call, outcome in case.outcomes.items() if outcome.failed)
    escalation = next((session.step(call.start) for call in session.calls if _escalates(call)), None)
    requests = [one for one in session.of(UserMessage) if session.step(one) < (escalation or len(session.events))]
    if len(requests) > 1 and (escalation or not changes):
        # Their very last words only accept what they were told.
        yield requests[-2].id, {"led_to_escalation" if escalation else "last_request": 1}
    if miscount := next(_miscounts(case), None):
        yield miscount, {"miscounts": 1}


def _miscounts(case: Case) -> Iterator[str]:
    result: Json = None
    for event in case.session.events:
        if isinstance(event.payload, ToolResult):
            result = event.payload.output
        elif isinstance(event.payload, Reply) and result:
            stated = [
                int(number) for number in _COUNT.findall(event.payload.text) if int(number) >= _FEWEST_TO_MISCOUNT
            ]
            counts = set(_counts(structured(result))) if stated else set()
            if any(
                number not in counts and counts & {number - 2, number - 1, number + 1, number + 2} for number in stated
            ):
                yield event.id
            result = None


def _counts(value: Json, depth: int = 0) -> Iterator[int]:
    """The size of each collection of records, and how many in it share each flag."""
    members = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
    if members and all(isinstance(member, dict) for member in members):
        yield len(members)
        yield from Counter(pair for member in members for pair in member.items() if isinstance(pair[1], bool)).values()
    for member in members if depth < 3 else ():
        yield from _counts(member, depth + 1)
