"""Rules that keep being broken, corrections that recur, and findings of one kind. Only the user's words are quoted."""

import re
from collections.abc import Iterable, Iterator

from tachograph.analysis.case import Case
from tachograph.analysis.mishaps.common import at_event, is_from_outside
from tachograph.analysis.mishaps.rows import Mishap
from tachograph.instructions.constraints import USER
from tachograph.language.words import terms
from tachograph.model.diagnosis import Finding

_PROSE = re.compile(r"[A-Za-z][\w ,.'’`/()!?-]{8,160}")
"""A sentence as a person types one. A pasted log or address is not."""
_RED_CHECK = re.compile(r"\b(lint|test|build)\w*\b.{0,40}\b(?:fail|error|broke|red\b)", re.I)
_CHECKS = {"lint": "lint", "test": "tests", "build": "build"}
_FEWEST_TERMS = 3
_ADVICE = {
    "FALSE_SUCCESS": (
        "The agent reported a success that the record does not bear out",
        "Say that checks pass, or that work is committed or pushed, only if you have just seen it in the output.",
    ),
    "OUTPUT_FABRICATION": (
        "The agent gave a figure that no result holds",
        "Copy counts, hashes and ids from the output. Do not give them from memory.",
    ),
    "unverified-finish": (
        "The agent finished without checking its last edit",
        "Run {tests} after your last edit, before you say that you are done.",
    ),
    "tests-weakened": (
        "The agent weakened a failing test",
        "Never skip, delete or loosen a failing test to get it to pass. Fix the code, or ask.",
    ),
    "repeated-failure": (
        "The agent repeated a call that kept failing",
        "If a command fails twice in the same way, change the approach or ask. Do not run it again.",
    ),
}


def of_findings(case: Case, findings: Iterable[Finding]) -> Iterator[tuple[str, Mishap]]:
    for finding in findings:
        if lesson := _lesson(case, finding):
            yield finding.id, at_event(case, case.session.event(finding.anchor), *lesson)


def _lesson(case: Case, finding: Finding) -> tuple[str, str, str, str] | None:
    if finding.type == "INSTRUCTION_DRIFT" and isinstance(quote := finding.evidence.get("instruction"), str):
        if not _is_the_users(case, quote := " ".join(quote.replace("**", "").split()).strip("-. ")):
            return None
        is_for_one_task = finding.evidence.get("source") == USER  # It must not become a rule for every task.
        advice = (
            f"When told “{quote}”, keep to it until the user lifts it." if is_for_one_task else f"IMPORTANT: {quote}."
        )
        return "rule", " ".join(sorted(terms(quote))), f"The rule “{quote}” was broken", advice
    told = _ADVICE.get(finding.rule) or _ADVICE.get(finding.type)
    return ("habit" if finding.rule == "repeated-failure" else "finding", told[0], *told) if told else None


def corrections(case: Case) -> Iterator[Mishap]:
    for correction in case.corrections:
        event, gist = correction.message, correction.exchange.gist.strip(". ")
        if red := _RED_CHECK.search(gist):
            key = _CHECKS[red[1].lower()]
            problem = f"The user had to report a failing {red[1].lower()} run"
            advice = f"Run {{{key}}} before you hand work back, and fix what fails."
        elif _is_the_users(case, gist) and len(subject := terms(gist)) >= _FEWEST_TERMS:
            key, problem = " ".join(sorted(subject)), f"The user said “{gist}”"
            advice = f"Check your work against a correction that keeps being needed: “{gist}”."
        else:
            continue
        yield at_event(case, event, "correction", key, problem, advice)


def _is_the_users(case: Case, text: str) -> bool:
    return _PROSE.fullmatch(text) is not None and not is_from_outside(case, text)
