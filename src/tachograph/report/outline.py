"""What a report says, and in which order: the verdict first, then the grounds for it."""

from collections.abc import Iterable
from datetime import date

from tachograph.analysis import cost
from tachograph.analysis.case import Case
from tachograph.analysis.parts.walk import claims_of
from tachograph.evidence.verify import Verification
from tachograph.model import payloads as p
from tachograph.model.diagnosis import Diagnosis
from tachograph.model.event import Event
from tachograph.model.session import BOOKKEEPING, Session
from tachograph.model.values import counted, excerpt
from tachograph.report import phrases
from tachograph.report.blocks import Block, Diff, Items, Paragraph, Report, Section, Steps, Table
from tachograph.report.compliance import compliance, incident_draft
from tachograph.report.findings import card, causal_chain, verdict
from tachograph.report.headlines import headline
from tachograph.report.steps import step


def report_on(session: Session, seal: Verification | None, *, brief: bool = False, aware: date | None = None) -> Report:
    from tachograph.analysis.diagnose import diagnose  # It loads every rule, which a stored diagnosis goes without.

    case = Case(session)
    return outline(case, diagnose(case), seal, brief=brief, aware=aware)


def outline(
    case: Case, diagnosis: Diagnosis, seal: Verification | None, *, brief: bool = False, aware: date | None = None
) -> Report:
    """`seal` is None for a log that was only read. With the date of becoming `aware`, it drafts an incident report."""
    session = case.session
    claims = [] if brief else _claims(case)  # First, since judging them also works out the effects that the rest needs.
    findings: list[Block] = [card(case, finding) for finding in diagnosis.findings]
    sections = [Section("Findings", findings)] if findings else []
    if not brief:
        dismissed: list[Block] = [card(case, finding) for finding in diagnosis.dismissed]
        sections = [
            Section("Findings", findings or [Paragraph("None.")]),
            *([Section("Dismissed findings", dismissed)] if dismissed else []),
            *([Section("Claims", claims)] if claims else []),
            Section("Causal chain", causal_chain(case, diagnosis)),
            Section("Timeline", timeline(case)),
            Section("Decision chain", _decision_chain(case)),
            Section("Prompt drift", _prompt_drift(session)),
            Section("Context injections", _steps(case, session.of(p.Context), "None was recorded.")),
            Section("Cost", _cost(case.charges, diagnosis)),
            Section("What was not checked", [Items(list(diagnosis.unchecked) or ["Every check could run."])]),
            Section("Integrity", _integrity(session, seal)),
            Section("Oversight notes", _oversight(case, diagnosis)),
            Section("EU AI Act", compliance(case, diagnosis, seal)),
        ]
    if aware:
        draft = incident_draft(diagnosis, verdict(case, diagnosis, seal), aware)
        sections.insert(0, Section("Incident report draft", draft))
    return under_the_verdict(sections, case, diagnosis, seal)


def under_the_verdict(sections: list[Section], case: Case, diagnosis: Diagnosis, seal: Verification | None) -> Report:
    label, tone = headline(diagnosis)
    if seal and not seal.intact:
        label, tone = seal.state.upper(), "bad"
    facts = _facts(diagnosis, case.session.identity)
    return Report(diagnosis.title, label, tone, verdict(case, diagnosis, seal), facts, sections)


def _facts(diagnosis: Diagnosis, identity: p.Identity) -> list[str]:
    counts = diagnosis.counts
    failed = f" ({counts.failed_tool_calls:,} failed)" if counts.failed_tool_calls else ""
    facts = (
        diagnosis.session if diagnosis.name == diagnosis.session else f"{diagnosis.name} ({diagnosis.session})",
        diagnosis.format,
        phrases.moment(diagnosis.started),
        identity.user and f"for {identity.user}",
        identity.version and f"version {identity.version}",
        diagnosis.status if diagnosis.status != "unknown" else "",
        counted(counts.events, "event"),
        counted(counts.tool_calls, "tool call") + failed,
        f"cost {phrases.cost(diagnosis.usage)}",
    )
    return [fact for fact in facts if fact]


def _claims(case: Case) -> list[Block]:
    rows = [
        [str(case.session.step(id)), claim.verdict.value, excerpt(claim.text, 200), claim.reason]
        for id, claims in claims_of(case).items()
        for claim in claims
    ]
    return [Table(["Step", "Verdict", "The agent said", "The record shows"], rows)] if rows else []


def timeline(case: Case) -> list[Block]:
    shown = [event for event in case.session.events if not isinstance(event.payload, BOOKKEEPING)]
    blocks: list[Block] = [Steps([step(case, event) for event in shown], "timeline")] if shown else []
    if hidden := len(case.session.events) - len(shown):
        blocks.append(Paragraph(f"Not listed: {counted(hidden, 'bookkeeping record')}.", "quiet"))
    return blocks or [Paragraph("Nothing was recorded.")]


def _decision_chain(case: Case) -> list[Block]:
    """Where the agent records no decisions as such, what it thought or said just before each call stands for them."""
    decisions: list[Event[p.Payload]] = list(case.session.of(p.Decision))
    if not decisions:
        for stretch in case.stretches:
            reason = None
            for event in stretch:
                if isinstance(event.payload, p.Reasoning | p.Reply) and event.payload.text.strip():
                    reason = event
                elif isinstance(event.payload, p.ToolCall) and reason:
                    decisions += [reason, event]
                    reason = None
    return _steps(case, sorted(decisions, key=case.session.step), "The record holds no decisions or reasons.")


def _prompt_drift(session: Session) -> list[Block]:
    blocks: list[Block] = []
    for drift in session.drifts:
        steps = f"step {session.step(drift.before)} and step {session.step(drift.after)}"
        blocks += [Paragraph(f"The system prompt changed between {steps}."), Diff(drift.removed, drift.added)]
    none = "The system prompt did not change." if session.of(p.SystemPrompt) else "No system prompt was recorded."
    return blocks or [Paragraph(none)]


def _cost(charges: list[cost.Charge], diagnosis: Diagnosis) -> list[Block]:
    if not charges:
        return [Paragraph("Unknown: the record holds no model usage.")]
    models = dict.fromkeys(charge.model for charge in charges)
    spends = [(model, cost.total(charge for charge in charges if charge.model == model)) for model in models]
    rows = [
        [name, *map(phrases.tokens, (one.input_tokens, one.cache_read_tokens, one.output_tokens)), phrases.cost(one)]
        for name, one in (spends if len(spends) == 1 else [*spends, ("Total", diagnosis.usage)])
    ]
    return [Table(["Model", "Input tokens", "Of which cached", "Output tokens", "Cost at list prices"], rows)]


def _integrity(session: Session, seal: Verification | None) -> list[Block]:
    if seal is None:
        return [Paragraph("Not sealed: this was not read from a store. `tachograph ingest` seals a log.")]
    if not seal.intact:
        return [Paragraph(str(seal), "bad"), Items([str(problem) for problem in seal.problems])]
    blocks: list[Block] = [Paragraph(str(seal), "good")]
    if any(event.origin.file for event in session.events):
        blocks.append(Paragraph("An imported log is proved unchanged only since its import.", "quiet"))
    return blocks


def _oversight(case: Case, diagnosis: Diagnosis) -> list[Block]:
    session = case.session
    guardrails, interrupts = session.of(p.Guardrail), session.of(p.Interrupt)
    blocked = sum(not check.payload.allowed for check in guardrails)
    notes = [
        f"The record holds {counted(diagnosis.counts.turns, 'message')} from a person, "
        f"and {counted(len(interrupts), 'interruption')}.",
        f"Guardrails allowed {counted(len(guardrails) - blocked, 'action')} and blocked {blocked}."
        if guardrails
        else "No guardrail check was recorded. Checks made outside the record cannot be shown.",
    ]
    moments = sorted([*guardrails, *interrupts], key=session.step)
    return [Items(notes), *(_steps(case, moments, "") if moments else ())]


def _steps(case: Case, events: Iterable[Event[p.Payload]], none: str) -> list[Block]:
    steps = [step(case, event) for event in events]
    return [Steps(steps) if steps else Paragraph(none)]
