"""The figures over many sessions, as the API gives them."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import astuple, replace

from tachograph.analysis.index.measures import FORK, Sheet
from tachograph.analysis.index.summaries import Summary, billed_once, summaries_in
from tachograph.model.usage import known_sum
from tachograph.store.index import HOUR, QUARTER, Filter, Index, Measure

DIMENSIONS = (
    *("model", "agent", "project", "tool"),
    *("gravest", "status", "finding"),
    *("format", "effect", "gate", "taint", "drift", "budget"),
)

_MOST_BARS = 62
_MOST_KEYS = 200
_PERIODS = [hours * HOUR for hours in (1, 6, 24, 24 * 2, 24 * 7, 24 * 14, 24 * 28, 24 * 91, 24 * 364)]
_FEWEST_BARS = 12
_A_MONDAY = 4 * 24 * HOUR
_DECIMALS = 9
"""What is left beyond these, when a cost is taken back from a sum, is the error of adding floats."""

_M = TypeVar("_M", bound=Measure)


class Total(Measure, array_like=False):
    """A `Measure` with its fields named, as the API gives it."""


class Figures(Struct):
    period: int
    starts: list[int]
    """When each bar of a chart begins. Days begin at the reader's midnight."""
    series: list[Total]
    by: dict[str, list[Total]]


def figures(index: Index, where: Filter, zone: tzinfo = UTC, namesakes: Mapping[str, list[str]] = {}) -> Figures:
    """What is dated after tomorrow counts as undated, or one wrong clock would push all else off the charts."""
    grain, dimensions = _grain(where, zone), (*DIMENSIONS, "repository") if namesakes else DIMENSIONS
    measures = index.measures(["time"], where, grain) + index.measures(dimensions, where)
    measures = _corrected(measures, *_rebilled(index, where), grain)
    first, stop = (where.since or 0) - QUARTER, where.until or float("inf")
    dated = [one for one in measures if one.dimension == "time" and (not one.time or first < one.time < stop)]
    projects, repositories = ([one for one in measures if one.dimension == name] for name in ("project", "repository"))
    payers = [one for one in measures if one.dimension not in ("time", "project", "repository")]
    payers += [replace(one, dimension="project") for one in told_apart(projects, repositories, namesakes)]
    tomorrow = time.time() + 24 * HOUR
    moments = {one.time for one in dated if one.time and one.time < tomorrow}
    span = max(moments, default=0) - min(moments, default=0)
    period = next((period for period in _PERIODS if span < period * _MOST_BARS), _PERIODS[-1])
    bars = {moment: (_on_the_wall(moment, zone) - _A_MONDAY) // period for moment in moments}
    last = max(bars.values(), default=0)
    shown = range(max(min(*bars.values(), last - _FEWEST_BARS + 1), last - 2 * _MOST_BARS), last + 1) if bars else ()
    starts = {bar: _from_the_wall(bar * period + _A_MONDAY, zone) for bar in shown}
    groups: defaultdict[tuple[str, int], list[Measure]] = defaultdict(list)
    for one in dated:
        groups[one.key, starts.get(bars[one.time], 0) if one.time in bars else 0].append(one)
    series = [_summed(key, start, group) for (key, start), group in groups.items()]
    return Figures(period, list(dict.fromkeys(starts.values())), series, _ranked(payers, DIMENSIONS))


def _grain(where: Filter, zone: tzinfo) -> int:
    """Hours are a quarter of the rows, and will do if no bar and no end of the period splits one."""
    seasons = (datetime.now(zone).replace(month=month, day=1).utcoffset() or timedelta() for month in (1, 7))
    edges = (where.since or 0, where.until or 0, *(offset.total_seconds() for offset in seasons))
    return QUARTER if any(edge % HOUR for edge in edges) else HOUR


def told_apart(projects: list[_M], repositories: list[_M], namesakes: Mapping[str, list[str]]) -> list[_M]:
    """Unrelated projects of one name go by their paths."""
    paths = {folder for folders in namesakes.values() for folder in folders}
    return [one for one in projects if one.key not in namesakes] + [one for one in repositories if one.key in paths]


def _rebilled(index: Index, where: Filter) -> tuple[Sheet, Sheet]:
    """What the index bills the few sessions for which its sums will not do, and what they are due.

    It knows no period, which matters to those that cross either end. And it bills a shared response to the session
    that came first, which may be outside the filter, or gone, or have only the start of it.
    """
    forks = _summaries(index, replace(where, among=frozenset(one.key for one in index.measures([FORK], where))))
    billers = dict(index.billers({line.id for fork in forks.values() for line in fork.bill}))
    chosen = _summaries(index, replace(where, among=frozenset(billers.values()).difference(forks))) | forks
    for end in {where.since, where.until} - {None}:
        chosen |= _summaries(index, replace(where, since=end, until=end))
    billed, due = Sheet(), Sheet()
    for summary, lines in billed_once(chosen.values(), where):
        session, own = summary.diagnosis.session, summary.bill
        if session in forks:
            own = [line for line in own if not line.charge or billers.get(line.id) == session]
        if own != lines:
            billed.bill(own, summary)
            due.bill(lines, summary)
    return billed, due


def _summaries(index: Index, where: Filter) -> dict[str, Summary]:
    found = () if where.among == frozenset() else summaries_in(index, where)
    return {one.diagnosis.session: one for one in found}


def _corrected(measures: list[Measure], billed: Sheet, due: Sheet, grain: int) -> list[Measure]:
    rows = {(one.dimension, one.key, one.time): one for one in measures}
    for sheet, sign in ((due, 1), (billed, -1)):
        for part in sheet.values():
            place = part.dimension, part.key, part.time - part.time % grain
            whole = rows.get(place) or Measure(*place)
            rows[place] = Measure(*place, whole.sessions, *_plus(astuple(whole)[4:], astuple(part)[4:], sign))
    return [one for one in rows.values() if one.count or (one.dimension, one.key) != ("time", "model_calls")]


def _plus(figures: Iterable[Any], more: Iterable[Any], sign: int) -> list[Any]:
    pairs = zip(figures, more, strict=True)
    return [old if some is None else max(0, round((old or 0) + sign * some, _DECIMALS)) for old, some in pairs]


def _summed(key: str, start: int, group: list[Measure]) -> Total:
    sums: list[Any] = [known_sum(column) for column in zip(*(astuple(one)[3:] for one in group), strict=True)]
    return Total("time", key, start, *sums)


def _on_the_wall(moment: int, zone: tzinfo) -> int:
    return int(datetime.fromtimestamp(moment, zone).replace(tzinfo=UTC).timestamp())


def _from_the_wall(reading: int, zone: tzinfo) -> int:
    return int(datetime.fromtimestamp(reading, UTC).replace(tzinfo=zone).timestamp())


def by_dimension(index: Index, dimensions: Sequence[str], where: Filter) -> dict[str, list[Total]]:
    return _ranked(index.measures(dimensions, where), dimensions)


def _ranked(measures: list[Measure], dimensions: Sequence[str]) -> dict[str, list[Total]]:
    """For each dimension, the keys that the most sessions have."""
    found: dict[str, list[Total]] = {dimension: [] for dimension in dimensions}
    for measure in sorted(measures, key=lambda one: (-one.sessions, -one.count, one.key)):
        if len(found[measure.dimension]) < _MOST_KEYS:
            found[measure.dimension].append(Total(*astuple(measure)))
    return found
