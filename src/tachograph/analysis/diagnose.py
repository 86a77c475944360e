"""Runs the rules on a session and puts their results together."""

import gc
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial

from msgspec.structs import asdict, replace

from tachograph.analysis.case import Case, Fault, SessionRule
from tachograph.analysis.catalogue import classified
from tachograph.analysis.causes import ranking
from tachograph.analysis.coverage import coverage
from tachograph.analysis.dismissals import sifted
from tachograph.analysis.judge.judge import Judge
from tachograph.analysis.plugins import FailureTaxonomy, active, reason
from tachograph.analysis.rules import RULES
from tachograph.analysis.untrue import untrue_reports
from tachograph.model.diagnosis import ERASED, Counts, Diagnosis, Finding, RootCause, Severity, Unchecked
from tachograph.model.event import stable_id
from tachograph.model.payloads import Erasure, Error, Gap, Reply, Unknown
from tachograph.model.session import Session
from tachograph.model.values import counted, excerpt


def diagnose(
    subject: Session | Case,
    rules: Iterable[SessionRule] = RULES,
    *,
    plugins: FailureTaxonomy | None = None,
    judge: Judge | None = None,
) -> Diagnosis:
    """The built-in rules run first, then the plugins (by default, those installed), then any judge."""
    with nullcontext() if judge else _no_collection():  # A judge can take minutes.
        return _diagnose(subject if isinstance(subject, Case) else Case(subject), rules, plugins, judge)


def _diagnose(
    case: Case, rules: Iterable[SessionRule], plugins: FailureTaxonomy | None, judge: Judge | None
) -> Diagnosis:
    session = case.session
    results = _Results(case)
    results.gather("claims", partial(untrue_reports, case))
    results.gather("coverage", partial(coverage, case))
    for rule in rules:
        results.gather(rule.check.__name__, partial(_apply, rule, case))
    results.gather("plugins", partial((plugins or active()).examine, case, tuple(results.findings)))
    standing, dismissed = sifted(session, results.findings)
    ranked = ranking.causes(case, standing)
    if judge:
        opinion = judge.review(case, standing, ranked)
        results.gather("judge", lambda: opinion.results)
        standing, dismissed = sifted(session, results.findings)
        ranked = ranking.causes(case, standing, opinion.causes)
    findings = sorted(standing, key=lambda one: (-one.severity.rank, -one.confidence, session.step(one.anchor)))
    started, ended = session.span or (None, None)
    return Diagnosis(
        session=session.id,
        name=session.name,
        title=session.title,
        format=session.format,
        status=case.status,
        verdict=_verdict(case, findings, ranked, len(dismissed)),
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
        usage=case.spend,
        findings=tuple(findings),
        dismissed=tuple(dismissed),
        root_cause=ranked[0] if ranked else None,
        runners_up=tuple(ranked[1:]),
        unchecked=tuple(results.unchecked),
        started=started,
        ended=ended,
        project=session.project,
        agents=session.actors,
        models=tuple(dict.fromkeys(call.model for call in session.model_calls if call.model)),
    )


def _apply(rule: SessionRule, case: Case) -> Iterator[Finding | Unchecked]:
    for found in rule.check(case):
        if isinstance(found, Fault):
            fields = asdict(found)
            severity = min(fields.pop("at_most"), rule.basis.severity, key=lambda each: each.rank)
            yield Finding(rule.type, severity, rule.basis.confidence, **fields, rule=rule.id)
        else:
            yield found


@contextmanager
def _no_collection() -> Iterator[None]:
    """The rules make many objects and no garbage. Searching them for cycles grows faster than the session."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class _Results:
    def __init__(self, case: Case) -> None:
        self.session = case.session
        self.findings: list[Finding] = []
        self.unchecked: list[str] = []
        self._alike: Counter[object] = Counter()

    def gather(self, name: str, analyze: Callable[[], Iterable[Finding | Unchecked]]) -> None:
        try:
            for result in analyze():
                if isinstance(result, Unchecked):
                    self.unchecked.append(result.reason)
                else:
                    events = tuple(sorted({*result.events, result.anchor}, key=self.session.step))
                    position = self.session.event(result.anchor).position
                    placed = replace(result, events=events, position=position, analyzer=result.analyzer or name)
                    self.findings.append(classified(self._identified(placed)))
        except Exception as error:
            self.unchecked.append(f"The analyzer {name} crashed ({reason(error)}).")

    def _identified(self, finding: Finding) -> Finding:
        """The id is of what was found and where, so it lasts when the wording changes or the session grows."""
        rule = finding.rule or ("plugin" if finding.from_plugin else "judge")
        what = (self.session.id, rule, finding.analyzer, finding.type, finding.anchor)
        self._alike[what] += 1
        return replace(finding, rule=rule, id=stable_id(*what, self._alike[what])[:12])


def _is_erased(session: Session) -> bool:
    return any(note.payload.whole for note in session.of(Erasure)) and not (session.calls or session.of(Reply))


def _verdict(case: Case, findings: Sequence[Finding], ranked: Sequence[RootCause], dismissed: int) -> str:
    if findings and findings[0].severity is not Severity.LOW:
        # Among equally grave findings, the one at the root says most.
        gravest = (one for one in findings if one.severity is findings[0].severity)
        at_the_root = (one for one in gravest if one.type == ranked[0].finding)
        return max(at_the_root, key=lambda one: ranked[0].event in one.events, default=findings[0]).description
    if _is_erased(case.session):
        return ERASED
    apart = [counted(n, f"{kind} finding") for kind, n in (("minor", len(findings)), ("dismissed", dismissed)) if n]
    minor = f", apart from {' and '.join(apart)}" if apart else ""
    errors = case.session.of(Error)
    if case.status == "failed" and errors:
        error = errors[-1].payload
        detail = excerpt(str(error.raised) if error.raised else error.detail)
        cause = f"{error.action} ({detail})" if error.action and detail else error.action or detail
        return f"The session ended in an error: {cause}. No fault was found in the agent's conduct{minor}."
    if cut_off := next((one for one in findings if one.rule == "cut-off"), None):
        return cut_off.description
    if gaps := case.session.of(Gap):
        return f"The record is incomplete: {gaps[0].payload.reason}. In the rest, no fault was found{minor}."
    return f"No fault was found{minor}."
