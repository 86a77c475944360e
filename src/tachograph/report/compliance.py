"""Maps a record to the EU AI Act's duties: what it shows, and what it cannot. It never says that a system complies."""

from collections.abc import Sequence
from datetime import date, timedelta

from tachograph.analysis.case import Case
from tachograph.config.privacy import retention_days
from tachograph.evidence.verify import Verification
from tachograph.model import payloads as p
from tachograph.model.diagnosis import Diagnosis
from tachograph.model.event import Event
from tachograph.model.session import Session
from tachograph.model.values import counted, excerpt
from tachograph.report import phrases
from tachograph.report.blocks import Block, Items, Paragraph, Table

DEADLINES = (
    (2, "A widespread infringement, or serious disruption of critical infrastructure"),
    (10, "A person's death"),
    (15, "Any other serious incident"),
)
_MOST_NAMED = 5


def compliance(case: Case, diagnosis: Diagnosis, seal: Verification | None) -> list[Block]:
    session = case.session
    kept = _retention(session, seal)
    grave = sum(finding.severity == "HIGH" for finding in diagnosis.findings)
    rows = [
        [
            "12: automatic logs",
            _logging(diagnosis, seal),
            "That all of the system's activity, over its whole life, reaches this record.",
        ],
        [
            "14: human oversight",
            _oversight(session, diagnosis),
            "Who those people were beyond the names recorded, what they understood, or oversight outside the record.",
        ],
        ["19: the provider keeps logs for at least six months", kept, "That the store will be kept, or backed up."],
        [
            "26(6): so does the deployer",
            "The same record.",
            "Whether you are the provider or the deployer, or whether other law sets another period.",
        ],
        [
            "73: serious incidents",
            f"{counted(grave, 'HIGH finding')}. `tachograph report --aware DATE` drafts a report with its deadlines.",
            "Whether anyone was harmed, and so whether this is a serious incident.",
        ],
    ]
    return [
        Paragraph(
            "These articles bind high-risk systems only. This table says what the record holds. "
            "It is not legal advice, and no finding that any system meets the Act.",
            "quiet",
        ),
        Table(["Article", "The record shows", "It cannot show"], rows),
    ]


def _logging(diagnosis: Diagnosis, seal: Verification | None) -> str:
    counts = diagnosis.counts
    span = f"{phrases.moment(diagnosis.started)} to {phrases.moment(diagnosis.ended)}"
    when = "without times of their own" if diagnosis.started is None else f"from {span}"
    gaps = (
        f"Known to be missing: {counted(counts.lost_records, 'record')}." if counts.lost_records else "No gap is known."
    )
    sealed = f"The seal is {seal.state}." if seal else "It is not sealed."
    return f"{counted(counts.events, 'event')} {when}. {gaps} {sealed}"


def _oversight(session: Session, diagnosis: Diagnosis) -> str:
    def named(checks: Sequence[Event[p.Guardrail]]) -> str:
        shown = [
            f"“{excerpt(check.payload.action, 40)}” by {check.payload.by or 'a check that names nobody'} "
            f"(step {session.step(check)})"
            for check in checks[:_MOST_NAMED]
        ]
        return "; ".join(shown) + (f"; and {len(checks) - _MOST_NAMED:,} more" if len(checks) > _MOST_NAMED else "")

    groups: dict[str, list[Event[p.Guardrail]]] = {"Approved": [], "Blocked": [], "Allowed after a block": []}
    blocked: set[str] = set()
    for check in session.of(p.Guardrail):
        if check.payload.allowed:
            groups["Allowed after a block" if check.payload.action in blocked else "Approved"].append(check)
        else:
            blocked.add(check.payload.action)
            groups["Blocked"].append(check)
    sentences = [f"{counted(diagnosis.counts.turns, 'message')} from a person."]
    sentences += [f"{label}: {named(checks)}." for label, checks in groups.items() if checks]
    if stops := session.of(p.Interrupt):
        sentences.append(f"Stopped {counted(len(stops), 'time')}, first at step {session.step(stops[0])}.")
    return " ".join(sentences if len(sentences) > 1 else [*sentences, "No approval, override or stop was recorded."])


def _retention(session: Session, seal: Verification | None) -> str:
    if seal is None or not session.events:
        return "Nothing: this log is not stored."
    days, holds = retention_days(), session.of(p.Hold)
    sentences = [
        f"Stored since {phrases.moment(min(event.recorded for event in session.events), '%Y-%m-%d')}.",
        "No retention limit is set." if days is None else f"Retention is set to {counted(days, 'day')}.",
    ]
    if holds and holds[-1].payload.active:
        sentences.append("It is on hold.")
    sentences += [
        f"Content was erased on {phrases.moment(note.recorded, '%Y-%m-%d')}." for note in session.of(p.Erasure)
    ]
    return " ".join(sentences)


def incident_draft(diagnosis: Diagnosis, story: Sequence[str], aware: date) -> list[Block]:
    deadlines = [[kind, counted(days, "day"), (aware + timedelta(days)).isoformat()] for days, kind in DEADLINES]
    unknown = "not in the record"
    return [
        Paragraph(
            f"A draft for a report under Article 73 of the EU AI Act, counting from awareness on {aware.isoformat()}. "
            "Report as soon as you can: these are the latest dates. Whether a report is due is for you to judge."
        ),
        Table(["If the incident is", "Within", "Report by"], deadlines),
        Items(
            [
                f"When: {phrases.moment(diagnosis.started) or unknown}",
                f"Agents: {', '.join(diagnosis.agents) or unknown}",
                f"Models: {', '.join(diagnosis.models) or unknown}",
                f"What the record shows: {' '.join(story)}",
                f"Evidence: session {diagnosis.session}; `tachograph bundle` packs it for an authority.",
                "To be added by you: the system and its provider, the harm and who suffered it, the link between "
                "the two, what has been done about it, and a contact.",
            ]
        ),
    ]
