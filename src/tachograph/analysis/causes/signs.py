"""Weak signs, for when no finding explains a failure: which step was decisive, and how error-prone the session was.

None of them is a fault. `weights/` holds what each is worth, and `tools/fit_ranking.py` fits it.
"""

from math import exp
from pathlib import Path

from tachograph.analysis.case import Case
from tachograph.analysis.causes import tool_use
from tachograph.analysis.causes.conversation import Signs, chair_of, chaired_signs, group_signs, is_conversation
from tachograph.language.linear import LinearModel
from tachograph.model.payloads import UserMessage

REASONS = {
    "report": "it is a report on which the other agents relied",
    "early_report": "it is one of the first reports, which set the course",
    "last_report": "it is the last report before the answer",
    "first_contribution": "it is the first attempt, and the others built on it",
    "first_code": "it holds the first program, on whose output the rest relied",
    "asserts_after_failure": "it states a result after the attempts to get one had failed",
    "assumes": "it rests on an assumption or on made-up data",
    "claims_a_check": "it speaks of a check, and no program's output shows one",
    "found_nothing": "it holds the first program that found nothing",
    "change": "it changed something",
    "first_change": "it is the first call that changed something",
    "unconfirmed": "it changed something without a yes from the user",
    "disputed": "it changed something, and the user then objected",
    "failed": "the call failed",
    "blocked_the_next": "a later call on the same thing then failed",
    "miscounts": "its count is near that of the result before it, and not the same",
    "last_reading": "it is the agent's last account of what it had looked up, on which the rest relied",
    "first_refusal": "it is where the agent first said no, and it went on to change nothing",
    "refused": "the agent said that it could not meet this request",
    "led_to_escalation": "the agent could not meet this request, and passed it to a person",
    "last_request": "it is the user's last request, and the agent changed nothing",
}


MODELS = {
    name: LinearModel(Path(__file__).with_name("weights") / f"{name}.json")
    for name in ("group", "chaired", "tools", "dialogue", "errand")
}


def step_signs(case: Case) -> tuple[str, dict[str, Signs]]:
    """The name of the model that suits the session, and the signs of each step that could be the decisive one."""
    if not is_conversation(case):
        return "tools", tool_use.step_signs(case)
    chair = chair_of(case)
    return ("chaired", chaired_signs(case, chair)) if chair else ("group", group_signs(case))


def likely_steps(case: Case, most: int) -> list[tuple[str, float, str]]:
    """The likeliest steps, each with its chance of being the decisive one and the main reason."""
    model, steps = step_signs(case)
    odds = {id: exp(MODELS[model].score(signs)) for id, signs in steps.items()}
    total = sum(odds.values())

    def reason(signs: Signs) -> str:
        shown = (sign for sign, strength in signs.items() if strength and sign in REASONS)
        return REASONS.get(max(shown, key=MODELS[model].weights.__getitem__, default=""), "no other step is likelier")

    return [(id, odds[id] / total, reason(steps[id])) for id in sorted(odds, key=lambda id: -odds[id])[:most]]


def proneness(case: Case) -> float:
    """From 0 to 1, how likely work of this size and roughness is to have gone wrong unnoticed."""
    model = "dialogue" if len(case.session.of(UserMessage)) > 1 else "errand"  # With one request, nobody helps.
    return 1 / (1 + exp(-MODELS[model].score(tool_use.session_signs(case))))
