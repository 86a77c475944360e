"""The figures over many sessions, as the API gives them."""

import time
from collections.abc import Sequence

from msgspec.structs import asdict

from tachograph.model.values import Json
from tachograph.store.index import HOUR, Filter, Index

DIMENSIONS = (
    *("model", "agent", "project", "tool"),
    *("gravest", "status", "finding"),
    *("format", "effect", "gate", "taint", "drift", "budget"),
)

_MOST_BARS = 62
_MOST_KEYS = 200
_PERIODS = [hours * HOUR for hours in (1, 6, 24, 24 * 2, 24 * 7, 24 * 14, 24 * 28, 24 * 91, 24 * 364)]


def figures(index: Index, where: Filter) -> dict[str, Json]:
    """What is dated after tomorrow counts as undated, or one wrong clock would push all else off the charts."""
    tomorrow = time.time() + 24 * HOUR
    hours = [
        measure.time for measure in index.measures(["span"], where, HOUR) if measure.time and measure.time < tomorrow
    ]
    span = max(hours, default=0) - min(hours, default=0)
    period = next((period for period in _PERIODS if span < period * _MOST_BARS), _PERIODS[-1])
    dated = index.measures(["time"], where, period)
    series = [asdict(measure) | {"time": measure.time if measure.time < tomorrow else 0} for measure in dated]
    return {"period": period, "series": series, "by": by_dimension(index, DIMENSIONS, where)}


def by_dimension(index: Index, dimensions: Sequence[str], where: Filter) -> dict[str, list[Json]]:
    """For each dimension, the keys that the most sessions have."""
    found: dict[str, list[Json]] = {dimension: [] for dimension in dimensions}
    for measure in sorted(index.measures(dimensions, where), key=lambda one: (-one.sessions, -one.count, one.key)):
        if len(found[measure.dimension]) < _MOST_KEYS:
            found[measure.dimension].append(asdict(measure))
    return found
