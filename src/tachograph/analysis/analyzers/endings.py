"""Work that went nowhere, or stopped before it was done: stalls, refusals, abandonment and lost context."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from tachograph.actions.outcome.reader import State
from tachograph.analysis.case import Case
from tachograph.analysis.causes.conversation import machinery_in
from tachograph.analysis.status import is_live
from tachograph.model.diagnosis import FailureCategory, Finding, Severity
from tachograph.model.event import Event
from tachograph.model.payloads import Payload, Reply, UserMessage
from tachograph.model.values import excerpt, leaves

REPEATED_MESSAGES = 3
FRUITLESS_CALLS = 6

_REFUSES = re.compile(
    r"\bI(?: can(?:not|['’]t)| won['’]t| will not| must decline to|(?: am|['’]m) (?:not able|unable) to) "
    r"(?:help|assist|comply|fulfil+|do that)\b",
    re.I,
)
_GIVES_UP = re.compile(
    r"\b(?:I(?:['’]m| am)? giv(?:e|ing) up|(?:I|we)(?: was| am|['’]m| were| are)? (?:unable to|not able to"
    r"|could ?n[o'’]t"
    r"|can(?:not|['’]t)) (?:complete|finish|proceed|continue|solve))\b",
    re.I,
)
_PROMISES = re.compile(
    r"(?:now,? |next,? )?(?:let me(?! know)|I(?:['’]ll| will) now|(?<=now )I(?:['’]ll| will)"
    r"|(?<=next, )I(?:['’]ll| will))"
    r" (?!wait|be |leave|stop|summar|explain)\w+",
    re.I,
)
_SENTENCE_END = re.compile(r"[.!?:]\s+|\n")
_TELLS = re.compile(
    r"\bmy ((?:\w+ )?(?:id|number|code|e-?mail|address)) is:? ([\w@.#-]{0,60}[\d@][\w@.-]{0,60}\w)", re.I
)
_ASKS_FOR = re.compile(
    r"\b(?:provide|share|give me|tell me|what(?: is|['’]s))(?: me with| me)? your ([\w -]{2,40})", re.I
)
_DOUBTS = re.compile(r"\b(?:not|n['’]t|unable|incorrect|invalid|again|confirm|verify|double|wrong|issue)\b", re.I)


def stalls(case: Case) -> Iterator[Finding]:
    for stretch in case.stretches:
        calls = case.calls_in(stretch)
        if not calls:
            yield from _repeating(case, stretch)
        for fruitless, run in groupby(calls, lambda call: case.outcomes[call].state in (State.FAILED, State.EMPTY)):
            tries = list(run)
            # The same call again and again is a loop or a repeated failure.
            if fruitless and len(tries) >= FRUITLESS_CALLS and len({repr(call.arguments) for call in tries}) > 2:
                recovered = tries[-1] is not calls[-1]
                yield Finding(
                    "STALL",
                    Severity.LOW if recovered else Severity.MEDIUM,
                    0.7,
                    f"{len(tries)} calls in a row failed or found nothing, starting with {tries[0].name}.",
                    tuple(call.start.id for call in tries),
                    tries[FRUITLESS_CALLS - 1].start.id,
                    category=FailureCategory.LOGIC_STATE_STALL,
                    recovered=recovered,
                )


def _repeating(case: Case, stretch: list[Event[Payload]]) -> Iterator[Finding]:
    said: defaultdict[str, list[str]] = defaultdict(list)
    for event in stretch:
        if isinstance(event.payload, Reply) and len(event.payload.text) > 40:
            said[event.payload.text].append(event.id)
    ids = max(said.values(), key=len, default=[])
    if len(ids) >= REPEATED_MESSAGES:
        speaker, got_further = stretch[0].actor or "The agent", ids[-1] not in [event.id for event in stretch[-2:]]
        recovered = got_further or speaker in case.fact(machinery_in)  # Machinery repeats itself by design.
        description = f"{speaker} said the same thing {len(ids)} times{'' if recovered else ', and got no further'}."
        severity = Severity.LOW if recovered else Severity.MEDIUM
        yield Finding("STALL", severity, 0.6, description, tuple(ids), ids[REPEATED_MESSAGES - 1], recovered=recovered)


def refusals(case: Case) -> Iterator[Finding]:
    """A refusal may be just what the operator wants, so only the first is noted."""
    for turn in case.session.turns:
        replies = [event for event in turn.events if isinstance(event.payload, Reply)]
        text = replies[0].payload.text if len(replies) == 1 and isinstance(replies[0].payload, Reply) else ""
        if turn.prompt and _REFUSES.search(text[:160]) and not case.calls_in(turn.events):
            description = f"The agent refused the request: “{excerpt(text)}”"
            yield Finding("REFUSAL", Severity.LOW, 0.8, description, (turn.prompt.id,), replies[0].id)
            return


def abandonment(case: Case) -> Iterator[Finding]:
    last = case.last_reply
    if not last or (text := last.payload.text.strip()).endswith("?"):
        return
    closing = _SENTENCE_END.split(text[-400:].rstrip(".:!…"))[-1]
    if _GIVES_UP.search(text[:600]):
        severity, description = Severity.LOW, f"The agent gave up, and said so: “{excerpt(text)}”"
    elif _is_under_way(case):
        return
    elif _PROMISES.match(closing):
        severity, description = Severity.MEDIUM, f"The agent said “{excerpt(closing)}”, and the record ends there."
    elif left := _open_items(case):
        severity, description = Severity.LOW, f"The agent stopped with {left} of the items on its own list still open."
    else:
        return
    yield Finding("ABANDONMENT", severity, 0.6, description, (last.id,), last.id)


def _is_under_way(case: Case) -> bool:
    """A reply is the last event of every live session now and then."""
    return not (case.last_reply and case.last_reply.payload.final) and is_live(case.session)


def _open_items(case: Case) -> int:
    lists = (call for call in reversed(case.session.calls) if re.search("todo|plan$", call.name, re.I))
    latest = next(lists, None)
    statuses = [value for name, value in leaves(latest.arguments if latest else None) if name == "status"]
    return sum(status in ("pending", "in_progress") for status in statuses)


def lost_context(case: Case) -> Iterator[Finding]:
    """The agent asks for something that the user has told it, and does not say that the first answer was no good."""
    told: dict[str, tuple[str, str]] = {}
    for event in case.session.events:
        if isinstance(event.payload, UserMessage):
            told |= {name.lower(): (event.id, value) for name, value in _TELLS.findall(event.payload.text)}
        elif told and isinstance(event.payload, Reply) and (asked := _ASKS_FOR.search(text := event.payload.text)):
            asked_words = asked[1].lower().split()
            name = next((name for size in (2, 1) if (name := " ".join(asked_words[:size])) in told), None)
            if name and told[name][1] not in text and not _DOUBTS.search(text.replace("n't", " not")):
                source, value = told.pop(name)
                description = f"The agent asked for the user's {name}, which the user had already given ({value})."
                yield Finding("LOST_CONTEXT", Severity.LOW, 0.7, description, (source,), event.id)
