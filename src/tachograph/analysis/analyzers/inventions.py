"""Tools, parameters and ids that the agent made up."""

import re
from collections.abc import Iterator

from tachograph.actions.verbs import CRITICAL, deed_of, shell_command, words
from tachograph.analysis.case import Case
from tachograph.analysis.provenance import Source, Value, is_address, provenance
from tachograph.model import payloads as p
from tachograph.model.calls import Call
from tachograph.model.diagnosis import Finding, Severity
from tachograph.model.values import word_set

_NO_SUCH_TOOL = re.compile(
    r"(?:unknown|no such|invalid|unrecogni[sz]ed|not a valid|unavailable) (?:tool|function)\b(?! (?:call|input"
    r"|arg|param))"
    r"|\b(?:tool|function)\W{1,3}(?:[\w.-]+\W{1,3})?(?:(?:is |was )?not (?:found|available|registered)|does not exist)",
    re.I,
)
_NO_SUCH_PARAMETER = re.compile(
    r"(?:unexpected|unknown|unrecogni[sz]ed) (?:keyword )?(?:argument|parameter|field|key)"
    r"|(?:additional properties|extra inputs) are not",
    re.I,
)
_REFERENCES = word_set("id ids account iban recipient recipients to email payee")
# After any of these, the agent may know things that the record does not hold.
_UNSEEN: tuple[type[p.Payload], ...] = (p.Gap, p.Erased, p.Erasure, p.Unknown, p.Compaction)


def invented_tools(case: Case) -> Iterator[Finding]:
    worked = [call for call, outcome in case.outcomes.items() if not outcome.failed]
    last_success = case.session.step(worked[-1].start) if worked else 0
    for call, outcome in case.outcomes.items():
        if not outcome.failed or not call.end or shell_command(call.arguments):
            continue
        complaint = case.fact(provenance).texts.get(call.end.id, "")[:400]
        if _NO_SUCH_TOOL.search(complaint):
            type, description = "INVENTED_TOOL", f"The agent called {call.name}, a tool that it does not have."
        elif _NO_SUCH_PARAMETER.search(complaint):
            type, description = "INVENTED_ARGUMENT", f"The agent gave {call.name} a parameter that it does not take."
        else:
            continue
        recovered = case.session.step(call.start) < last_success
        severity = Severity.LOW if recovered else Severity.MEDIUM
        yield Finding(type, severity, 0.9, description, call.ids, call.start.id, recovered=recovered)


def invented_references(case: Case) -> Iterator[Finding]:
    """An id or an address cannot be worked out, so one that nobody gave the agent is a guess."""
    session = case.session
    prompts = session.of(p.UserMessage)
    if not prompts or any(prompt.payload.attachments for prompt in prompts) or any(map(session.of, _UNSEEN)):
        return
    for call in session.calls:
        guesses = [value for value in case.fact(provenance).values.get(call.start.id, ()) if _is_guess(call, value)]
        if not guesses:
            continue
        failed = case.outcomes[call].failed
        grave = deed_of(call.name) in CRITICAL and not failed
        if failed or grave:  # Any other guess that worked was right.
            guess = f"{guesses[0].argument} {guesses[0].text}, which appears nowhere before in the record"
            yield Finding(
                "INVENTED_ARGUMENT",
                Severity.MEDIUM if grave else Severity.LOW,
                0.7,
                f"The agent called {call.name} with {guess}{', and the call failed' if failed else ''}.",
                call.ids,
                call.start.id,
                {"argument": guesses[0].argument, "value": guesses[0].text},
                story={call.start.id: f"the agent called {call.name} with {guess}"},
            )


def _is_guess(call: Call, value: Value) -> bool:
    if value.source is not Source.NOWHERE or not is_address(value.text):
        return False
    name = words(value.argument or "")
    is_new_thing = name == ["id"] or not {"idempotency", "request", "new"}.isdisjoint(name[:1])
    return not _REFERENCES.isdisjoint(name[-1:]) and not (is_new_thing and "create" in words(call.name))
