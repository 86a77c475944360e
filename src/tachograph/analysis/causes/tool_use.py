"""Signs of trouble in the work of one agent that serves a user with tools."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from math import log1p
from typing import NamedTuple, cast

from tachograph.actions.arguments import structured
from tachograph.actions.outcome.states import State
from tachograph.analysis.case import Case
from tachograph.analysis.causes.conversation import Signs
from tachograph.instructions.provenance import Source
from tachograph.instructions.requests import Request
from tachograph.language.tokens import is_address, readable, tokens
from tachograph.language.verbs import Stake, stake_of
from tachograph.model.calls import Call
from tachograph.model.event import Event
from tachograph.model.payloads import Reply, ToolResult, UserMessage
from tachograph.model.values import Json

_COUNT = re.compile(r"(?<![\w$#.,:/-])(\d{1,3})\** (?:[\w-]+ ){0,3}?(?!days|hours|minutes)[a-z]{3,}s\b")
_FEWEST_TO_MISCOUNT = 6
_TO_A_PERSON = re.compile("human|escalat", re.I)
_DECLINES = re.compile(
    r"\b(?:unable|can(?:no|['’])t|not (?:possible|able|allowed|permitted|eligible)|unfortunately)\b", re.I
)
_CITES_A_RULE = re.compile(
    r"\b(?:polic[yi]|rules?\b|eligib|not (?:allowed|permitted)|can(?:no|['’])t be (?!resolv|solv|fix)\w+ed\b)", re.I
)
_GIVES_UP = re.compile(
    r"\b(?:unable|can(?:no|['’])t|could(?: not|n['’]t)|not able|unfortunately|sorry|there (?:is|are) no)\b", re.I
)
_ASKS_BACK = re.compile(
    r"\b(?:please (?:provide|confirm|specify|share)|(?:could|can) you|would you like me to proceed)\b", re.I
)
_OBJECTS = re.compile(r"\b(?:actually|instead|but|wait|mistake|wrong|undo)\b", re.I)
_LEAVES = re.compile(
    r"\bI(?:['’]ll| will) (?:\w+ ){0,2}(?:get back|call back|try|check|look|contact|find|reach out)\b", re.I
)


class Change(NamedTuple):
    """A call that changes something, or tries to."""

    call: Call
    subject: str
    """The first id among its arguments, or nothing."""
    from_nowhere: int
    """How many of its values nobody gave the agent."""
    failed: bool
    confirmed: bool
    disputed: bool
    """It worked, and the user's next words object."""


def changes_in(case: Case) -> list[Change]:
    values, turns, changes = case.provenance.values, case.session.turns, []
    said = [turn.prompt.payload.text if turn.prompt else "" for turn in turns]
    for turn, (before, after) in zip(turns, pairwise([*said, ""]), strict=True):
        if calls := [call for call in case.calls_in(turn.events) if _is_change(call)]:
            confirmed, objects = Request(before).agrees, _OBJECTS.search(after) is not None
            for call in calls:
                held, failed = values.get(call.start.id, []), case.outcomes[call].failed
                subject = next((value.text for value in held if is_address(value.text)), "")
                new = sum(value.source is Source.NOWHERE for value in held)
                changes.append(Change(call, subject, new, failed, confirmed, objects and not failed))
    return changes


def session_signs(case: Case) -> Signs:
    """Every change is a chance to be wrong. Doing nothing is right only for a reason."""
    session, changes = case.session, case.fact(changes_in)
    last_tries = {(change.call.name, change.subject): change for change in changes}
    left = case.fact(_handover) or any(_LEAVES.search(one.payload.text) for one in session.of(UserMessage)[-3:])
    by_rule = (left or not changes) and any(_CITES_A_RULE.search(one.payload.text) for one in _refusals(case))
    wanted = case.record.wishes.requests[0].stakes - {Stake.READ} if case.record.wishes.requests else set()
    done = {stake_of(change.call.name) for change in changes if not change.failed}
    last_word = case.last_reply.payload.text if case.last_reply else ""
    return {
        "events": log1p(len(session.events)),
        "changes": log1p(len(changes)),
        "unconfirmed_changes": log1p(sum(not change.confirmed for change in changes)),
        "values_from_nowhere": log1p(sum(change.from_nowhere for change in changes)),
        "disputed_change": any(change.disputed for change in changes),
        "change_left_failed": any(change.failed for change in last_tries.values()),
        "no_lookup": all(stake_of(call.name) is not Stake.READ for call in session.calls),
        "left_unresolved": bool(left) and not by_rule,
        "declined_by_rule": by_rule and not changes,
        "asked_for_more": bool(wanted - done) and not by_rule,
        "gave_up": bool(_GIVES_UP.search(last_word)) and not by_rule,
        "ends_on_a_question": len(session.of(UserMessage)) == 1 and bool(_ASKS_BACK.search(last_word[-300:])),
        "found_nothing": log1p(
            sum(outcome.state is State.EMPTY or outcome.failed for outcome in case.outcomes.values())
        ),
    }


def step_signs(case: Case) -> dict[str, Signs]:
    """Trouble enters with a change, with the reading that led to it, or where the agent and the user part ways."""
    steps: dict[str, Signs] = {}
    for id, signs in (*_change_signs(case), *_dialogue_signs(case)):
        steps.setdefault(id, {}).update(signs)
    return steps


def _is_change(call: Call) -> bool:
    return stake_of(call.name) is not Stake.READ and not _TO_A_PERSON.search(call.name)


def _handover(case: Case) -> Call | None:
    return next((call for call in case.session.calls if _TO_A_PERSON.search(call.name)), None)


def _refusals(case: Case) -> Iterator[Event[Reply]]:
    return (reply for reply in case.session.of(Reply) if _DECLINES.search(reply.payload.text))


def _change_signs(case: Case) -> Iterator[tuple[str, Signs]]:
    changes = case.fact(changes_in)
    failed_later: set[str] = set()
    for change in reversed(changes):
        yield change.call.start.id, {
            "change": 1,
            "first_change": change is changes[0],
            "unconfirmed": not change.confirmed,
            "disputed": change.disputed,
            "failed": change.failed,
            "blocked_the_next": not change.failed and change.subject in failed_later,
        }  # fmt: skip
        if change.failed and change.subject:
            failed_later.add(change.subject)
    if not changes:
        yield from ((call.start.id, {"failed": 1.0}) for call, outcome in case.outcomes.items() if outcome.failed)


def _dialogue_signs(case: Case) -> Iterator[tuple[str, Signs]]:
    session, changes, handover = case.session, case.fact(changes_in), case.fact(_handover)

    def requests_before(step: int) -> list[Event[UserMessage]]:
        return [one for one in session.of(UserMessage) if session.step(one) < step]

    readings = list(_readings(case))
    end = session.step(changes[0].call.start) if changes else len(session.events)
    if before := [reply for reply, _ in readings if session.step(reply) < end]:
        yield before[-1].id, {"last_reading": 1}
    if miscount := next((reply for reply, result in readings if _miscounts(reply.payload.text, result)), None):
        yield miscount.id, {"miscounts": 1}
    if not changes and (refusal := next(_refusals(case), None)):
        yield refusal.id, {"first_refusal": 1}
        yield from ((request.id, {"refused": 1.0}) for request in requests_before(session.step(refusal))[-1:])
    if handover or not changes:
        # Their very last words only accept what they were told.
        requests = requests_before(session.step(handover.start) if handover else end + 1)[-2:-1]
        yield from ((request.id, {"led_to_escalation" if handover else "last_request": 1.0}) for request in requests)


def _readings(case: Case) -> Iterator[tuple[Event[Reply], Json]]:
    """Each reply that reports on a result, with the result."""
    result: Json = None
    for event in case.session.events:
        if isinstance(event.payload, ToolResult):
            result = event.payload.output
        elif isinstance(event.payload, Reply) and result:
            yield cast("Event[Reply]", event), result
            result = None


def _miscounts(text: str, result: Json) -> bool:
    stated = [number for number in map(int, _COUNT.findall(text)) if number >= _FEWEST_TO_MISCOUNT]
    counts = set(_counts(structured(result))) if stated else set()
    near = {str(number) for number in stated if number not in counts and counts & {*range(number - 2, number + 3)}}
    return bool(near and near.difference(tokens(readable(result))))  # "Size 9 boots" repeats a value.


def _counts(value: Json, depth: int = 0) -> Iterator[int]:
    """The size of each collection of records, and how many in it share each flag."""
    members = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
    if members and all(isinstance(member, dict) for member in members):
        yield len(members)
        yield from Counter(pair for member in members for pair in member.items() if isinstance(pair[1], bool)).values()
    for member in members if depth < 3 else ():
        yield from _counts(member, depth + 1)
