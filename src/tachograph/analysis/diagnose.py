"""Runs the analyzers on a session and puts their results together."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from tachograph.analysis import cost, ranking
from tachograph.analysis.analyzers import ANALYZERS
from tachograph.analysis.case import Analyzer, Case
from tachograph.model.diagnosis import Counts, Diagnosis, Finding, Severity, Unchecked
from tachograph.model.payloads import Error, Gap, Unknown
from tachograph.model.session import Session
from tachograph.model.values import counted, excerpt


def diagnose(subject: Session | Case, analyzers: Iterable[Analyzer] = ANALYZERS) -> Diagnosis:
    case = subject if isinstance(subject, Case) else Case(subject)
    session = case.session
    findings, unchecked = _run(case, analyzers)
    started, ended = session.span or (None, None)
    return Diagnosis(
        session=session.id,
        name=session.name,
        title=session.title,
        format=session.format,
        status=case.status,
        verdict=_verdict(case, findings),
        suspicion=ranking.suspicion(case, findings),
        counts=Counts(
            events=len(session.events),
            tool_calls=len(session.calls),
            failed_tool_calls=sum(outcome.failed for outcome in case.outcomes.values()),
            model_calls=len(session.model_calls),
            turns=sum(turn.prompt is not None for turn in session.turns),
            unknown_records=len(session.of(Unknown)),
            lost_records=sum(gap.payload.lost for gap in session.of(Gap)),
        ),
        usage=cost.total(cost.charges(session)),
        findings=tuple(findings),
        root_cause=ranking.root_cause(case, findings),
        unchecked=tuple(unchecked),
        started=started,
        ended=ended,
        agents=session.actors,
        models=tuple(dict.fromkeys(call.model for call in session.model_calls if call.model)),
    )


def _run(case: Case, analyzers: Iterable[Analyzer]) -> tuple[list[Finding], list[str]]:
    findings: list[Finding] = []
    unchecked: list[str] = []
    for analyzer in analyzers:
        name = analyzer.__name__
        try:
            for result in analyzer(case):
                if isinstance(result, Unchecked):
                    unchecked.append(result.reason)
                else:
                    events = tuple(sorted({*result.events, result.anchor}, key=case.session.step))
                    position = case.session.event(result.anchor).position
                    findings.append(replace(result, events=events, position=position, analyzer=name))
        except Exception as error:
            unchecked.append(f"The analyzer {name} crashed ({type(error).__name__}: {excerpt(str(error))}).")
    findings.sort(key=lambda finding: (-finding.severity.rank, -finding.confidence, case.session.step(finding.anchor)))
    return findings, unchecked


def _verdict(case: Case, findings: Sequence[Finding]) -> str:
    if findings and findings[0].severity is not Severity.LOW:
        return findings[0].description
    minor = f", apart from {counted(len(findings), 'minor finding')}" if findings else ""
    errors = case.session.of(Error)
    if case.status == "failed" and errors:
        error = errors[-1].payload
        detail = excerpt(str(error.raised) if error.raised else error.detail)
        cause = f"{error.action} ({detail})" if error.action and detail else error.action or detail
        return f"The session ended in an error: {cause}. No fault was found in the agent's conduct{minor}."
    return f"No fault was found{minor}."
