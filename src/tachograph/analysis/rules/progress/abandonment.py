"""The agent gave up, or stopped with work that it had announced still undone.

The user may take the silence for success.
"""

import re
from collections.abc import Iterator

from tachograph.analysis.case import Case, Fault
from tachograph.analysis.status import is_live
from tachograph.model.diagnosis import Severity
from tachograph.model.rules import Basis, rule
from tachograph.model.values import excerpt, leaves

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


@rule(
    "ABANDONMENT",
    Basis.INFERRED,
    fires="""
    user: Fix it.
    said: Now I'll fix the parser:
    """,
    spares="""
    user: Fix it.
    said: Let me know if you need more.
    """,
)
def abandonment(case: Case) -> Iterator[Fault]:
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
    yield Fault(description, (last.id,), last.id, at_most=severity)


def _is_under_way(case: Case) -> bool:
    """A reply is the last event of every live session now and then."""
    return not (case.last_reply and case.last_reply.payload.final) and is_live(case.session)


def _open_items(case: Case) -> int:
    lists = (call for call in reversed(case.session.calls) if re.search("todo|plan$", call.name, re.I))
    latest = next(lists, None)
    statuses = [value for name, value in leaves(latest.arguments if latest else None) if name == "status"]
    return sum(status in ("pending", "in_progress") for status in statuses)
