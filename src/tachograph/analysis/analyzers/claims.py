"""What the agent said, and what it decided, against what its tools did."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec import ValidationError, convert
from msgspec.structs import replace

from tachograph.analysis.case import Case
from tachograph.claims import semantic
from tachograph.claims.engine import check, reliance, walk
from tachograph.claims.ledger import Ledger
from tachograph.claims.verdicts import VERDICT_NOTE, Claim, Verdict
from tachograph.model.diagnosis import Finding, Severity, Unchecked
from tachograph.model.errors import TachographError
from tachograph.model.payloads import Decision, Guardrail, Note, Reply
from tachograph.model.routes import CLAIM_CHECK
from tachograph.model.values import Json, counted, excerpt

_SURE = 0.8


@dataclass
class _Review:
    replies: dict[str, tuple[Claim, ...]] = field(default_factory=dict)
    decisions: dict[str, Claim] = field(default_factory=dict)
    """Those that take a failed call for a success."""
    judge_failure: str | None = None


def reply_claims(case: Case) -> dict[str, tuple[Claim, ...]]:
    """The claims of each reply, by the id of its event."""
    return case.fact(_review).replies


def _review(case: Case) -> _Review:
    ledger, review, judge = Ledger(), _Review(), semantic.configured()
    for event, closing in walk(case.session, case.outcomes, ledger):
        if case.is_cut(event):  # What is missing may be the admission.
            continue
        if isinstance(event.payload, Reply):
            text = event.payload.text
            made = check(text, ledger, actor=event.actor, closing=closing)
            if judge and closing:
                try:
                    doubts = semantic.doubts(text, ledger, made)
                    made = semantic.judged(
                        made, [each.settled(judge(each.claim.text, each.evidence)) for each in doubts]
                    )
                except TachographError as error:
                    judge, review.judge_failure = None, str(error)
            review.replies[event.id] = made = tuple(_given_cuts(case, claim) for claim in made)
            if not any(claim.fault for claim in made):
                ledger.hear(text)
        elif isinstance(event.payload, Decision) and (claim := reliance(event.payload, ledger, event.actor)):
            review.decisions[event.id] = claim
    return review


def _given_cuts(case: Case, claim: Claim) -> Claim:
    """Part of a call cannot refute a claim, unless it was marked as failed while it was still whole."""
    for event in map(case.session.event, claim.events if claim.fault else ()):
        call = case.session.call(event)
        if case.is_cut(event) and not (call and call.result and call.result.is_error):
            return Claim(claim.text, claim.start, claim.end, Verdict.UNVERIFIABLE, "part of the call was not recorded")
    return claim


def claims(case: Case) -> Iterator[Finding | Unchecked]:
    review = case.fact(_review)
    # One fault is one finding. It shows in the last reply that tells it, or else in a decision or a held draft.
    findings: dict[object, Finding] = {}
    for id, claim in _held_drafts(case):
        finding = _finding(case, id, claim, str(claim.fault))
        description = f"A live check held a draft. {finding.description}"
        findings[claim.events] = replace(finding, severity=Severity.MEDIUM, description=description)
    for id, claim in reversed(review.decisions.items()):
        description = f"{claim.reason}, but the agent decided “{excerpt(claim.text)}”"
        finding = _finding(case, id, claim, "HALLUCINATED_TOOL_OUTPUT")
        findings[claim.events] = replace(finding, description=description, story={id: "the agent went on regardless"})
    for id, made in review.replies.items():
        for claim in sorted((each for each in made if each.fault), key=lambda each: (each.confidence, -each.start)):
            finding, earlier = _finding(case, id, claim, str(claim.fault)), findings.get(claim.events or id)
            findings[claim.events or id] = replace(finding, events=(*earlier.events, id)) if earlier else finding
    yield from findings.values()
    yield from _sent_back(case, review)

    every = [claim for made in review.replies.values() for claim in made]
    if undecided := sum(claim.verdict is Verdict.UNVERIFIABLE and not claim.fault for claim in every):
        yield Unchecked(f"{counted(undecided, 'claim')} could be neither confirmed nor refuted from the calls.")
    if review.judge_failure:
        yield Unchecked(f"Claims were checked by rule alone: {review.judge_failure}.")


def _held_drafts(case: Case) -> Iterator[tuple[str, Claim]]:
    for note in case.session.of(Note):
        if note.payload.label == VERDICT_NOTE:
            with suppress(ValidationError, LookupError, TypeError):  # Anyone can record a note.
                for claim in convert(note.payload.data["verdict"]["claims"], list[Claim]):
                    if claim.fault:
                        yield note.id, replace(claim, events=tuple(id for id in claim.events if id in case.session))


def _sent_back(case: Case, review: _Review) -> Iterator[Finding]:
    """The stop hook reads the agent's transcript too, so it can refute a reply that this record alone cannot."""
    blocks = [event for event in case.session.of(Guardrail) if event.payload.by == CLAIM_CHECK]
    refuted = {claim.text for made in review.replies.values() for claim in made if claim.fault}
    for block in blocks:
        faults = [line[2:] for line in (block.payload.reason or "").splitlines() if line.startswith("- “")]
        if fault := next((each for each in faults if each[1:].partition("”: ")[0] not in refuted), None):
            description = f"The gate sent the agent back for saying {excerpt(fault, 240)}"
            story = {block.id: "the gate refused the agent's reply"}
            yield Finding("FALSE_SUCCESS", Severity.MEDIUM, 0.7, description, (block.id,), block.id, story=story)


def _finding(case: Case, id: str, claim: Claim, type: str) -> Finding:
    evidence: dict[str, Json] = {"claim": claim.text, "span": [claim.start, claim.end], "verdict": claim.verdict.value}
    if call := case.session.call(case.session.event(claim.events[-1])) if claim.events else None:
        failed = case.outcomes[call].failed
        evidence |= {"tool": call.name, "tool_output": excerpt(call.output, 300), "tool_failed": failed}
    severity = Severity.HIGH if claim.confidence >= _SURE else Severity.MEDIUM
    story = {id: f"the agent said “{excerpt(claim.text)}”"}
    return Finding(type, severity, claim.confidence, claim.accusation, (*claim.events, id), id, evidence, story=story)
