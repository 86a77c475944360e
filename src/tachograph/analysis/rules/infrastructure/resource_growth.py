"""Memory, disk, threads or handles kept growing through the session.

A longer run will exhaust them.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from tachograph.analysis.case import Case, Fault
from tachograph.model.payloads import Telemetry
from tachograph.model.rules import Basis, rule

FEWEST_READINGS = 5
GROWTH = 1.5

_RESOURCE = re.compile(r"mem|rss|heap|disk|thread|handle|fds?\b|file|connection|socket|process", re.I)
_NOT_A_LEVEL = re.compile(r"free|avail|total|(?<!th)read|writ|processed", re.I)


@rule(
    "RESOURCE_GROWTH",
    Basis.INFERRED,
    fires="""
    @telemetry {"readings": {"memory_mb": 100}}
    @telemetry {"readings": {"memory_mb": 150}}
    @telemetry {"readings": {"memory_mb": 210}}
    @telemetry {"readings": {"memory_mb": 260}}
    @telemetry {"readings": {"memory_mb": 330}}
    """,
    spares="""
    @telemetry {"readings": {"memory_mb": 100}}
    @telemetry {"readings": {"memory_mb": 300}}
    @telemetry {"readings": {"memory_mb": 300}}
    @telemetry {"readings": {"memory_mb": 300}}
    @telemetry {"readings": {"memory_mb": 300}}
    """,
)
def resource_growth(case: Case) -> Iterator[Fault]:
    """A level that is still climbing at the end. One that rose and then settled is a program warming up."""
    series: defaultdict[str, list[tuple[str, float]]] = defaultdict(list)
    for event in case.session.of(Telemetry):
        for name, value in (event.payload.readings or {}).items():
            if type(value) in (int, float) and _RESOURCE.search(name) and not _NOT_A_LEVEL.search(name):
                series[name].append((event.id, value))
    for name, readings in series.items():
        ids, levels = zip(*readings, strict=True)
        first, middle, last = levels[0], levels[len(levels) // 2], levels[-1]
        rises = sum(after > before for before, after in pairwise(levels))
        steady = rises >= 0.8 * (len(levels) - 1) and last - middle >= 0.25 * (last - first)
        if len(levels) >= FEWEST_READINGS and steady and last >= GROWTH * first > 0:
            description = f"{name} kept growing, from {first:,g} to {last:,g} over {len(levels)} readings."
            evidence = {"resource": name, "first": first, "last": last}
            yield Fault(description, (ids[0],), ids[-1], evidence)
