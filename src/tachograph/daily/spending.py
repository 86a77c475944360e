"""Totals by period, project, model, agent, tool, user or version. Each response counts once, at its own time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from msgspec import Struct

from tachograph.analysis.cost import Charge, total
from tachograph.analysis.index.billing import Billed, once, shared
from tachograph.analysis.index.summaries import Summary, billed_once
from tachograph.model.diagnosis import Diagnosis, Severity, Spend
from tachograph.model.usage import known_sum
from tachograph.report import phrases
from tachograph.store.index import QUARTER, Filter

PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}
GROUPINGS = (*PERIODS, "project", "model", "agent", "tool", "user", "version")
UNKNOWN = "unknown"


class Group(Struct, frozen=True):
    key: str
    usage: Spend
    cache_saved_usd: float | None
    responses: int
    sessions: int
    """Those that were at work in it. The rest is of these sessions as wholes."""
    failed_sessions: int
    flagged_sessions: int
    """With a finding that is MEDIUM or graver."""
    tool_calls: int
    failed_tool_calls: int
    findings: dict[str, int]
    """For each type, how many of the sessions have it."""


class RuleTally(Struct, frozen=True):
    found: int
    dismissed: int


class _Pile(Struct):
    charges: list[Charge] = []
    savings: list[float | None] = []
    diagnoses: dict[str, Diagnosis] = {}


def grouped(summaries: Sequence[Summary], by: str, where: Filter) -> list[Group]:
    """Periods come in order, and all else the dearest first."""
    piles: defaultdict[str, _Pile] = defaultdict(_Pile)
    for summary, lines in billed_once(summaries, where):
        own = _key_of_session(summary, by)
        keys = {own} if by not in PERIODS or not summary.bill else set()
        for key, charge, saved in _shares(lines, by):
            keys.add(key := key or own)
            piles[key].charges.append(charge)
            piles[key].savings.append(saved)
        for key in filter(None, keys):
            piles[key].diagnoses[summary.diagnosis.session] = summary.diagnosis
    groups = sorted((_group(key, pile) for key, pile in piles.items()), key=lambda group: group.key)
    return groups if by in PERIODS else sorted(groups, key=lambda group: -(group.usage.priced_usd or 0))


def by_rule(summaries: Sequence[Summary]) -> dict[str, RuleTally]:
    """How often each rule found something, and how often a person dismissed that."""
    fates: defaultdict[str, list[bool]] = defaultdict(list)
    for summary in summaries:
        for finding in (*summary.diagnosis.findings, *summary.diagnosis.dismissed):
            fates[finding.rule].append(finding.dismissal is not None)
    tallies = {rule: RuleTally(len(each), sum(each)) for rule, each in fates.items()}
    return dict(sorted(tallies.items(), key=lambda entry: (-entry[1].dismissed, -entry[1].found)))


def cache_savings(summaries: Sequence[Summary], where: Filter) -> float | None:
    return known_sum(line.saved_usd for lines in once((one.bill for one in summaries), where) for line in lines)


def _key_of_session(summary: Summary, by: str) -> str:
    """Empty where only its responses can say."""
    if by in PERIODS:
        return phrases.local(summary.diagnosis.started, PERIODS[by]) or UNKNOWN
    keys = {"project": summary.project, "user": summary.user or UNKNOWN, "version": summary.version or UNKNOWN}
    return keys.get(by, "")


def _shares(lines: list[Billed], by: str) -> Iterator[tuple[str, Charge, float | None]]:
    """Each with its key, which is empty where it is its session's."""
    period = cache(lambda quarter: phrases.local(quarter * QUARTER, PERIODS[by]))  # Formatting a time is slow.
    for line in lines:
        if line.charge is None:
            continue
        if by in PERIODS:
            yield "" if line.time is None else period(line.time // QUARTER), line.charge, line.saved_usd
        elif by == "tool":
            for number, tool in enumerate(line.tools):
                saved = line.saved_usd and line.saved_usd / len(line.tools)
                yield tool, shared(line.charge, len(line.tools), number), saved
        else:
            yield {"model": line.model, "agent": line.agent}.get(by, ""), line.charge, line.saved_usd


def _group(key: str, pile: _Pile) -> Group:
    diagnoses, saved = pile.diagnoses.values(), known_sum(pile.savings)
    types = [type for one in diagnoses for type in {finding.type for finding in one.findings}]
    return Group(
        key=key,
        usage=total(pile.charges),
        cache_saved_usd=saved and round(saved, 8),
        responses=len(pile.charges),
        sessions=len(diagnoses),
        failed_sessions=sum(one.status == "failed" for one in diagnoses),
        flagged_sessions=sum(one.severity in (Severity.MEDIUM, Severity.HIGH) for one in diagnoses),
        tool_calls=sum(one.counts.tool_calls for one in diagnoses),
        failed_tool_calls=sum(one.counts.failed_tool_calls for one in diagnoses),
        findings={type: types.count(type) for type in sorted(set(types))},
    )
