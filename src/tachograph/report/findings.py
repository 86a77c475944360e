"""How a report tells what went wrong: the verdict, each finding with its evidence, and the causal chain."""

from msgspec.structs import replace

from tachograph.analysis.case import Case
from tachograph.analysis.causes.story import as_written
from tachograph.evidence.verify import Verification
from tachograph.model.diagnosis import Diagnosis, Finding, Relation, RootCause, Severity
from tachograph.model.values import counted
from tachograph.report import phrases
from tachograph.report.blocks import Block, Card, Paragraph, StepLine, Steps, Table
from tachograph.report.headlines import TONES
from tachograph.report.steps import step

MOST_EVIDENCE = 6

_LINKS = {
    Relation.VALUE: "{value} came from step {step}",
    Relation.RETRY: "tries again after step {step}",
    Relation.DELEGATION: "takes over from step {step}",
    Relation.CONTEXT: "with the context of step {step}",
    Relation.REPORT: "follows the result at step {step}",
}
_ENDINGS = {
    "failed": "The session failed.",
    "interrupted": "The session was interrupted.",
    "running": "The session is still running.",
    "unknown": "The record does not say how the session ended.",
}


def verdict(case: Case, diagnosis: Diagnosis, seal: Verification | None) -> list[str]:
    sentences = []
    if seal and not seal.intact:
        sentences.append(f"Do not rely on this record: {seal.problems[0]}.")
    if not diagnosis.counts.events:
        return [*sentences, "Nothing was recorded in this session."]
    sentences.append(phrases.sentence(diagnosis.verdict))
    if (cause := diagnosis.root_cause) and cause.warranted:
        sentences += [cause.explanation, f"Fix: {cause.fix}"] if cause.fix else [cause.explanation]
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
    if finding.fix and finding.severity is not Severity.LOW:
        blocks.append(Paragraph(f"Fix: {finding.fix}", "quiet"))
    if finding.dismissal is not None:
        blocks.append(Paragraph(f"Dismissed: {phrases.sentence(finding.dismissal)}", "warn"))
    return Card(heading(case, finding), TONES[finding.severity], blocks)


def heading(case: Case, finding: Finding) -> str:
    source = (
        f"from the plugin {finding.analyzer}" if finding.from_plugin else finding.opinion_of and "a model's opinion"
    )
    labels = [source or f"rule {finding.rule}", finding.owasp and f"OWASP {finding.owasp}", f"id {finding.id}"]
    where = f"step {case.session.step(finding.anchor)}"
    details = ", ".join([where, *(str(label) for label in labels if label)])
    return f"{finding.severity} {finding.type} ({details})"


def _evidence(case: Case, finding: Finding) -> Steps:
    ids, half = finding.events, MOST_EVIDENCE // 2
    shown = ids if len(ids) <= MOST_EVIDENCE else ids[:half] + ids[-half:]
    return Steps([step(case, case.session.event(id)) for id in shown])


def causal_chain(case: Case, diagnosis: Diagnosis) -> list[Block]:
    """The chain from cause to harm, and then the ranking. Weak signs alone are shown only if the session failed."""
    cause = diagnosis.root_cause
    blocks: list[Block] = [Paragraph("The evidence points to no cause.")]
    if cause and cause.warranted:
        blocks = [Steps(_links(case, cause), "chain")]
    ranked = [cause, *diagnosis.runners_up] if cause else []
    shown = [one for one in ranked if one.finding or one.opinion_of or diagnosis.status == "failed"]
    if shown and shown != ranked[: bool(cause and cause.warranted)]:
        rows = [
            [
                str(case.session.step(one.event)),
                one.agent or "",
                one.finding or "",
                one.explanation,
            ]
            for one in shown
        ]
        blocks.append(Table(["Step", "Agent", "Finding", "Why it is a candidate"], rows))
    return blocks


def _links(case: Case, cause: RootCause) -> list[StepLine]:
    session, into = case.session, {edge.target: edge for edge in cause.chain}
    links = []
    for id in sorted({cause.event, *into, *(edge.source for edge in cause.chain)}, key=session.step):
        link = step(case, session.event(id))
        if (edge := into.get(id)) and (how := _LINKS.get(edge.relation)):
            value = as_written(edge.value or "", link.detail)
            link = replace(link, summary=f"{link.summary} [{how.format(step=session.step(edge.source), value=value)}]")
        links.append(link)
    return links
