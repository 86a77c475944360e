"""Runs the rules on a session and puts their results together."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial

from msgspec.structs import asdict

from tachograph.analysis.case import Case, Fault, SessionRule
from tachograph.analysis.causes import ranking
from tachograph.analysis.causes.ranking import Hint
from tachograph.analysis.coverage import doubts_of_usage, holes
from tachograph.analysis.dismissals import sifted
from tachograph.analysis.judge.judge import Judge
from tachograph.analysis.parts.walk import parts_of
from tachograph.analysis.plugins import FailureTaxonomy, active
from tachograph.analysis.results import Results
from tachograph.analysis.rules import RULES
from tachograph.analysis.untrue import untrue_reports
from tachograph.model.diagnosis import ERASED, Diagnosis, Finding, RootCause, Severity, Unchecked
from tachograph.model.excerpt import Excerpt, Steps
from tachograph.model.payloads import Erasure, Error, Gap, Reply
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
    case = subject if isinstance(subject, Case) else Case(subject)
    with nullcontext() if judge else no_collection():  # A judge can take minutes.
        results, rules = Results(), tuple(rules)
        for last in parts_of(case):
            results += examined(last, rules)
        consult(plugins or active(), case, results)
        if not judge:
            return concluded(results, last, case.session)
        standing, _ = sifted(case.session, results.found)
        opinion = judge.review(case, standing, ranking.causes(case, standing))
        results.gather(case, "judge", lambda: opinion.results)
        return concluded(results, case, case.session, opinion.causes)


def examined(part: Case, rules: Iterable[SessionRule] = RULES) -> Results:
    results = Results()
    results.gather(part, "claims", partial(untrue_reports, part))
    results.gather(part, "coverage", partial(holes, part))
    for rule in rules:
        results.gather(part, rule.check.__name__, partial(_apply, rule, part))
    return results + Results.of(part)


def consult(plugins: FailureTaxonomy, case: Case, results: Results) -> None:
    results.gather(case, "plugins", partial(plugins.examine, case, tuple(results.found)))


def concluded(results: Results, last: Case, whole: Steps, opinions: Iterable[Hint] = ()) -> Diagnosis:
    """From the results of all the parts, and the last of them."""
    session = last.session
    standing, dismissed = sifted(session, results.found)
    cited = {step for finding in ranking.weightiest(standing) for step in results.findings[finding.id].scene}
    is_at_hand = min(cited, default=session.last_skipped + 1) > session.last_skipped
    scene = last if is_at_hand else Case(Excerpt(whole, sorted(cited.union(session.steps))))
    ranked = ranking.causes(scene, standing, opinions)
    findings = sorted(standing, key=lambda one: (-one.severity.rank, -one.confidence, results.findings[one.id].step))
    started, ended = results.span or (None, None)
    return Diagnosis(
        session=session.id,
        name=session.name,
        title=session.title,
        format=session.format,
        status=last.status,
        verdict=_verdict(last, findings, ranked, len(dismissed)),
        suspicion=ranking.suspicion(last, findings),
        counts=results.counts,
        usage=results.usage,
        findings=tuple(findings),
        dismissed=tuple(dismissed),
        root_cause=ranked[0] if ranked else None,
        runners_up=tuple(ranked[1:]),
        unchecked=(*map(str, results.caveats.values()), *doubts_of_usage(results.usage, results.written)),
        started=started,
        ended=ended,
        project=session.project,
        agents=results.agents,
        models=results.models,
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
def no_collection() -> Iterator[None]:
    """The rules make many objects and no garbage. Searching them for cycles grows faster than the session."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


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
