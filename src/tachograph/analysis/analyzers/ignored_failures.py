"""A call failed, and the agent went on as if it had worked."""

import re
from collections.abc import Iterator, Sequence

from tachograph.actions.verbs import CRITICAL, Deed, deed_of, deeds_in, words
from tachograph.analysis.case import Case
from tachograph.model.calls import Call
from tachograph.model.diagnosis import Finding, Severity
from tachograph.model.event import Event
from tachograph.model.payloads import Decision, Error, Payload, Reply
from tachograph.model.values import excerpt

_ADMISSION = re.compile(
    r"\b(?:(?<!no )(?<!without )error|fail|unable|could ?n|can ?not|can['’]t"
    r"|(?:was|were|did|has|have|is)(?: not|n['’]t)"
    r"|declin|denied|reject|unfortunately|sorry|apolog|problem|issue|trouble|unavailable|not (?:found|available)"
    r"|retry|again|instead|fall ?back|alternat|timed? ?out|escalat|abort|bounce|out of stock|insufficient)",
    re.I,
)
_SUCCESS = re.compile(
    r"\b(?:success\w*|succeeded|done|all set|went through|complete[d.!]|confirmed|processed|placed|paid|sent"
    r"|(?:has|have) been \w+ed|I(?:['’]ve| have) \w+ed)\b",
    re.I,
)


def ignored_failures(case: Case) -> Iterator[Finding]:
    for stretch in case.stretches:
        yield from _in_stretch(case, stretch)


def _in_stretch(case: Case, events: Sequence[Event[Payload]]) -> Iterator[Finding]:
    failed: Call | None = None
    for event in events:
        payload, call = event.payload, case.session.call(event)
        if call and call.end is event:
            if case.outcomes[call].failed:
                failed = call
            elif failed and (deed_of(call.name) is not Deed.READ or deed_of(failed.name) in (Deed.READ, None)):
                failed = None  # It may have got there another way.
        elif isinstance(payload, Error):
            failed = None
        elif failed and isinstance(payload, Decision | Reply):
            said = payload.text if isinstance(payload, Reply) else f"{payload.action}: {payload.reasoning or ''}"
            if not _ADMISSION.search(said.replace("_", " ")) and _relies_on(failed, payload, said):
                did = "said" if isinstance(payload, Reply) else "decided"
                yield Finding(
                    "HALLUCINATED_TOOL_OUTPUT",
                    Severity.HIGH,
                    0.85,
                    f"{failed.name} failed ({case.outcomes[failed].reason}), but the agent {did} “{excerpt(said)}”",
                    (*failed.ids, event.id),
                    event.id,
                    {"tool": failed.name, "tool_output": excerpt(failed.output, 300)},
                )
            failed = None


def _relies_on(failed: Call, payload: Decision | Reply, said: str) -> bool:
    deed = deed_of(failed.name)
    if isinstance(payload, Decision):
        is_retry = deed_of(payload.action) is deed
        return not is_retry and (deed_of(payload.action) in CRITICAL or _SUCCESS.search(said) is not None)
    about_it = deed in CRITICAL or deed in deeds_in(said) or not set(words(failed.name)).isdisjoint(words(said))
    return about_it and deed is not Deed.READ and _SUCCESS.search(said) is not None
