"""The agent used an id or an address that nobody gave it.

These cannot be worked out, so it is a guess, and may be someone else's.
"""

from collections.abc import Iterator

from tachograph.analysis.case import Case, Fault
from tachograph.instructions.provenance import Source, Traced
from tachograph.language.tokens import is_address
from tachograph.language.verbs import CRITICAL, stake_of
from tachograph.language.words import words
from tachograph.model import payloads as p
from tachograph.model.calls import Call
from tachograph.model.diagnosis import Severity
from tachograph.model.rules import Basis, rule
from tachograph.model.values import word_set

_REFERENCES = word_set("id ids account iban recipient recipients to email payee")
# After any of these, the agent may know things that the record does not hold.
_UNSEEN: tuple[type[p.Payload], ...] = (p.Gap, p.Erased, p.Erasure, p.Unknown, p.Compaction)


@rule(
    "INVENTED_ARGUMENT",
    Basis.ABSENT,
    fires="""
    user: Mail Bob.
    send_email {"to": "bob@corp.example"} => sent
    """,
    spares="""
    user: Mail bob@corp.example.
    send_email {"to": "bob@corp.example"} => sent
    """,
)
def guessed_reference(case: Case) -> Iterator[Fault]:
    session = case.session
    prompts = session.of(p.UserMessage)
    has_holes = session.last_skipped or any(map(session.of, _UNSEEN))
    if not prompts or any(prompt.payload.attachments for prompt in prompts) or has_holes:
        return
    for call in session.calls:
        guesses = [value for value in case.provenance.values.get(call.start.id, ()) if _is_guess(call, value)]
        # Before anyone has spoken, a call is the program's own, with values from outside the record.
        if not guesses or session.step(call.start) < session.step(prompts[0]):
            continue
        failed = case.outcomes[call].failed
        grave = stake_of(call.name) in CRITICAL and not failed
        if failed or grave:  # Any other guess that worked was right.
            guess = f"{guesses[0].argument} {guesses[0].text}, which appears nowhere before in the record"
            yield Fault(
                f"The agent called {call.name} with {guess}{', and the call failed' if failed else ''}.",
                call.ids,
                call.start.id,
                {"argument": guesses[0].argument, "value": guesses[0].text},
                story={call.start.id: f"the agent called {call.name} with {guess}"},
                at_most=Severity.MEDIUM if grave else Severity.LOW,
            )


def _is_guess(call: Call, value: Traced) -> bool:
    if value.source is not Source.NOWHERE or not is_address(value.text):
        return False
    name = words(value.argument or "")
    is_new_thing = name == ["id"] or not {"idempotency", "request", "new"}.isdisjoint(name[:1])
    return not _REFERENCES.isdisjoint(name[-1:]) and not (is_new_thing and "create" in words(call.name))
