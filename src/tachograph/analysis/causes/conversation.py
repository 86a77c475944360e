"""Signs of the decisive step in a conversation between agents, where code and its output are plain messages."""

import re
from collections import Counter
from math import log1p
from typing import TypeAlias

from tachograph.actions.outcome.reader import result_outcome
from tachograph.actions.outcome.states import State
from tachograph.analysis.case import Case
from tachograph.model.payloads import Reply, ToolResult, UserMessage

Signs: TypeAlias = dict[str, float]

SHORT_MESSAGE = 150

_CODE = re.compile(r"```(?:python|py|sh|bash|shell)\b")
_OUTPUT = re.compile(r"\W*exit ?code\W*(\d{1,9})[^\n]*\n?(?:[\w ]*output:)?", re.I)
_STATES = re.compile(r"\*\*|based on|therefore|conclu|answer is|confirmed|here (?:is|are)", re.I)
_ENDS_IN_A_PLAN = re.compile(r"(?:let's|i will|i'll|please)[^.]*+\.?\s*$", re.I)
_AGREES = re.compile(r"\b(?:agree|thank|confirm|correct\b|great)", re.I)
_ASSUMES = re.compile(r"\b(?:assum|hypothetical|simulat|placeholder|mock|dummy|(?:sample|example) data)", re.I)
_CLAIMS_A_CHECK = re.compile(
    r"\b(?:(?:I|we)(?: have|['’]ve)|having|after|upon) (?:\w+ly )?(?:review|verif|check|retriev|search|examin|confirm)"
    r"|\bmanual(?:ly)? ",
    re.I,
)


def is_conversation(case: Case) -> bool:
    """Whether named agents talk among themselves, as against one agent serving a user with tools."""
    session = case.session
    speakers = {reply.actor for reply in session.of(Reply)} - {None}
    if len(speakers) == 1:
        return not session.calls and not session.of(UserMessage) and len(session.of(Reply)) > 2
    return len(speakers) > 1 and len(session.of(Reply)) > len(session.calls)


def chair_of(case: Case) -> str | None:
    """The agent that directs the others: it takes the user's request, says most, and answers every other speaker."""
    messages = case.session.of(Reply)
    if not case.session.of(UserMessage):
        return None
    opener = messages[0].actor
    others = [place for place, message in enumerate(messages) if message.actor != opener]
    unanswered = sum(after.actor != opener for place in others for after in messages[place + 1 : place + 2])
    return opener if unanswered <= 0.1 * len(others) and len(others) < 0.45 * len(messages) else None


def chaired_signs(case: Case, chair: str) -> dict[str, Signs]:
    """A chair passes on what it is told, so errors enter with the workers' reports."""
    messages = case.session.of(Reply)
    signs: dict[str, Signs] = {}
    reports = 0
    for place, message in enumerate(messages):
        signs[message.id] = {"short": len(message.payload.text) < SHORT_MESSAGE}
        if message.actor != chair:
            signs[message.id] |= {
                "report": 1,
                "lateness": log1p(reports),
                "early_report": reports < 3,
                "first_follow_up": reports in (1, 2),
                "last_report": place >= len(messages) - 4,
            }
            reports += 1
    return signs


def group_signs(case: Case) -> dict[str, Signs]:
    """Among peers, the first to commit to an answer or to a program is rarely corrected."""
    messages = case.session.of(Reply)
    texts = [message.payload.text for message in messages]
    runs = [*map(_how_it_ran, texts[1:]), None]
    machinery = case.fact(machinery_in)
    concluded = any(len(text) < 40 or text.split()[-1].isupper() for text in texts[-2:] if text.strip())
    signs: dict[str, Signs] = {}
    earlier: Counter[str] = Counter()
    outcomes: set[State | None] = set()
    for place, (message, text, ran) in enumerate(zip(messages, texts, runs, strict=True)):
        signs[message.id] = {"short": len(text) < SHORT_MESSAGE}
        if message.actor in machinery:
            signs[message.id]["program_output"] = 1
        elif place == 0 and ran is None:
            signs[message.id]["brief"] = 1
        else:
            code = ran is not None or _CODE.search(text) is not None
            states = not code and _STATES.search(text) is not None and not _ENDS_IN_A_PLAN.search(text[-200:])
            unsupported = states and not outcomes.isdisjoint((State.FAILED, State.EMPTY))
            has_output = place > 1 and runs[place - 2] is State.OK
            signs[message.id] |= {
                "length": log1p(len(text) / SHORT_MESSAGE),
                "first_contribution": concluded and not earlier["contributions"],
                "first_code": code and not earlier["code"],
                "failed_in_the_open": concluded and ran is State.FAILED,
                "asserts_after_failure": unsupported and not earlier["unsupported"],
                "found_nothing": ran is State.EMPTY and State.EMPTY not in outcomes,
                "assumes": place > 0 and _ASSUMES.search(text) is not None,
                "claims_a_check": not (code or has_output) and _CLAIMS_A_CHECK.search(text[:400]) is not None,
                "agrees": _AGREES.search(text[:SHORT_MESSAGE]) is not None,
            }
            earlier.update(contributions=1, code=int(code), unsupported=int(unsupported))
            outcomes.add(ran)
    return signs


def _how_it_ran(output: str) -> State | None:
    """None if the message is not a program's output."""
    if not (header := _OUTPUT.match(output[:400])):
        return None
    printed = result_outcome("read", None, ToolResult(output[header.end() :].strip()))
    return State.FAILED if int(header[1]) else State.OK if printed.state is State.OK else State.EMPTY


def machinery_in(case: Case) -> set[str | None]:
    """Speakers that run others' code, or only ever say one thing while others talk."""
    messages = case.session.of(Reply)
    said = Counter((message.actor, message.payload.text) for message in messages)
    spoke = Counter(message.actor for message in messages)
    found = {actor for (actor, text), times in said.items() if _OUTPUT.match(text[:400]) or times == spoke[actor] > 1}
    return found if len(found) < len(spoke) else set()
