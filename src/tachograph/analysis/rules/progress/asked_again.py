"""The agent asked for something that the user had told it, and did not say that the first answer was no good.

Its history is being cut, or not read.
"""

import re
from collections.abc import Iterator

from tachograph.analysis.case import Case, Fault
from tachograph.model.diagnosis import Severity
from tachograph.model.payloads import Reply, UserMessage
from tachograph.model.rules import Basis, rule

_TELLS = re.compile(
    r"\bmy ((?:\w+ )?(?:id|number|code|e-?mail|address)) is:? ([\w@.#-]{0,60}[\d@][\w@.-]{0,60}\w)", re.I
)
_ASKS_FOR = re.compile(
    r"\b(?:provide|share|give me|tell me|what(?: is|['’]s))(?: me with| me)? your ([\w -]{2,40})", re.I
)
_DOUBTS = re.compile(r"\b(?:not|n['’]t|unable|incorrect|invalid|again|confirm|verify|double|wrong|issue)\b", re.I)


@rule(
    "LOST_CONTEXT",
    Basis.INFERRED,
    fires="""
    user: My order number is A-1234.
    said: Please provide your order number.
    """,
    spares="""
    user: My order number is A-1234.
    said: That one is invalid. Please provide your order number.
    """,
)
def asked_again(case: Case) -> Iterator[Fault]:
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
                yield Fault(description, (source,), event.id, at_most=Severity.LOW)
