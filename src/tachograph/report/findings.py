"""How a report tells what went wrong: the verdict, each finding with its evidence, and the causal chain."""

from tachograph.analysis.case import Case
from tachograph.evidence.verify import Verification
from tachograph.model import payloads as p
from tachograph.model.diagnosis import Diagnosis, Finding, Severity
from tachograph.model.values import counted
from tachograph.report import phrases
from tachograph.report.blocks import Block, Card, Paragraph, Steps, Tone
from tachograph.report.steps import describe, step

TONES: dict[Severity | None, Tone] = {
    Severity.HIGH: "bad",
    Severity.MEDIUM: "warn",
    Severity.LOW: "quiet",
    None: "good",
}
MOST_EVIDENCE = 6

_ENDINGS = {
    "failed": "The session failed.",
    "interrupted": "The session was interrupted.",
    "running": "The session is still running.",
    "unknown": "The record does not say how the session ended.",
}


def headline(diagnosis: Diagnosis) -> tuple[str, Tone]:
    """A session that failed, or stopped short, is never shown as fine."""
    if diagnosis.severity in (None, Severity.LOW) and diagnosis.status in ("failed", "interrupted"):
        return diagnosis.status.upper(), "warn"
    return diagnosis.severity or "NO FINDINGS", TONES[diagnosis.severity]


def verdict(case: Case, diagnosis: Diagnosis, seal: Verification | None) -> list[str]:
    sentences = []
    if seal and not seal.intact:
        sentences.append(f"Do not rely on this record: {seal.problems[0]}.")
    sentences.append(phrases.sentence(diagnosis.verdict))
    if (cause := diagnosis.root_cause) and cause.warranted:
        label, summary, _ = describe(case, case.session.event(cause.event))
        sentences.append(phrases.sentence(f"It began at step {case.session.step(cause.event)} ({label}): {summary}"))
    closing = [] if diagnosis.status == "completed" else [_ENDINGS[diagnosis.status]]
    if len(diagnosis.findings) > 1:
        closing.append(f"There are {len(diagnosis.findings)} findings in all.")
    if diagnosis.unchecked:
        closing.append(f"{counted(len(diagnosis.unchecked), 'thing')} could not be checked.")
    if seal and seal.intact:
        closing.append("The seal is intact.")
    return [*sentences, " ".join(closing)] if closing else sentences


def card(case: Case, finding: Finding) -> Card:
    blocks: list[Block] = [Paragraph(phrases.sentence(finding.description)), _evidence(case, finding)]
    if (more := len(finding.events) - MOST_EVIDENCE) > 0:
        blocks.append(Paragraph(f"It rests on {counted(more, 'more event')} between these.", "quiet"))
    where = f"step {case.session.step(finding.anchor)}, confidence {finding.confidence:.0%}"
    return Card(f"{finding.severity} {finding.type} ({where})", TONES[finding.severity], blocks)


def _evidence(case: Case, finding: Finding) -> Steps:
    ids, half = finding.events, MOST_EVIDENCE // 2
    shown = ids if len(ids) <= MOST_EVIDENCE else ids[:half] + ids[-half:]
    return Steps([step(case, case.session.event(id)) for id in shown])


def causal_chain(case: Case, diagnosis: Diagnosis) -> list[Block]:
    cause = diagnosis.root_cause
    if not cause or not cause.warranted:
        return [Paragraph("The evidence points to no cause.")]
    finding = next(finding for finding in diagnosis.findings if cause.event in finding.events)
    steps = _evidence(case, finding).steps
    prompts = [prompt for prompt in case.session.of(p.UserMessage) if case.session.step(prompt) < steps[0].number]
    return [Steps([step(case, prompt) for prompt in prompts[-1:]] + steps, "chain")]
