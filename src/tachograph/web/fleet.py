"""The figures over many sessions, as the API gives them."""

import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from tachograph.analysis.index.billing import once
from tachograph.analysis.index.measures import Sheet
from tachograph.analysis.index.summaries import Summary
from tachograph.model.usage import known_sum
from tachograph.store.index import EVERY, HOUR, QUARTER, Filter, Index, Measure

DIMENSIONS = (
    *("model", "agent", "project", "tool"),
    *("gravest", "status", "finding"),
    *("format", "effect", "gate", "taint", "drift", "budget"),
)

MOST_BILLED_AFRESH = 2000
"""Sessions. That reads each one's summary, so for more a fork is billed as the index has it."""

_MOST_BARS = 62
_MOST_KEYS = 200
_PERIODS = [hours * HOUR for hours in (1, 6, 24, 24 * 2, 24 * 7, 24 * 14, 24 * 28, 24 * 91, 24 * 364)]
_FEWEST_BARS = 12
_A_MONDAY = 4 * 24 * HOUR
_PAYERS = ("model", "agent", "project", "tool")


class Total(Measure, array_like=False):
    """A `Measure` with its fields named, as the API gives it."""


class Figures(Struct):
    period: int
    starts: list[int]
    """When each bar of a chart begins. Days begin at the reader's midnight."""
    series: list[Total]
    by: dict[str, list[Total]]


def figures(index: Index, where: Filter, zone: tzinfo = UTC) -> Figures:
    """What is dated after tomorrow counts as undated, or one wrong clock would push all else off the charts."""
    measures = index.measures(["time"], where, _grain(where, zone)) + index.measures(DIMENSIONS, where)
    if where != EVERY:
        is_few = index.sessions(where, 0, 1)[1] <= MOST_BILLED_AFRESH
        measures = (_billed_afresh if is_few else _billed_in_period)(index, where, measures)
    first, stop = (where.since or 0) - QUARTER, where.until or float("inf")
    dated = [one for one in measures if one.dimension == "time" and (not one.time or first < one.time < stop)]
    payers = [one for one in measures if one.dimension != "time"]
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


def _billed_afresh(index: Index, where: Filter, measures: list[Measure]) -> list[Measure]:
    """The index bills a shared response to one session, which the filter may leave out, and knows no period."""
    summaries, sheet = _summaries(index, where), Sheet()
    for summary, lines in zip(summaries, once((summary.bill for summary in summaries), where), strict=True):
        sheet.bill(lines, summary.project)
    known = {_place(one): one for one in measures if (one.dimension, one.key) != ("time", "model_calls")}
    for place in {*known, *sheet}:
        if place[0] in _PAYERS:
            fresh = sheet.row(*place)
            old = known.get(place, fresh)
            calls = ("count", "failed", "seconds", "timed") if place[0] == "tool" else ()
            sheet[place] = replace(fresh, **{name: getattr(old, name) for name in ("sessions", *calls)})
    return list((known | sheet).values())


def _billed_in_period(index: Index, where: Filter, measures: list[Measure]) -> list[Measure]:
    """The index's sums, less what the sessions that cross either end of the period spent outside it."""
    ends = (replace(where, since=end, until=end) for end in (where.since, where.until) if end is not None)
    crossing, sheet = {one.diagnosis.session: one for end in ends for one in _summaries(index, end)}, Sheet()
    for session, summary in crossing.items():
        outside = [line for line in summary.bill if not line.is_within(where)]
        elsewhere = index.billed([line.id for line in outside], session)
        sheet.bill((line for line in outside if not line.charge or line.id not in elsewhere), summary.project)
    return [_less(one, sheet[_place(one)]) if _place(one) in sheet else one for one in measures]


def _summaries(index: Index, where: Filter) -> list[Summary]:
    return list(map(msgspec.json.Decoder(Summary).decode, index.summaries(where)))


def _place(measure: Measure) -> tuple[str, str, int]:
    return measure.dimension, measure.key, measure.time


def _less(whole: Measure, part: Measure) -> Measure:
    pairs = zip(astuple(whole)[4:], astuple(part)[4:], strict=True)
    return Measure(*_place(whole), whole.sessions, *(full and max(full - (some or 0), 0) for full, some in pairs))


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
