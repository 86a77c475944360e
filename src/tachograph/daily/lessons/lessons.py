"""Gathers the mishaps of many sessions, and keeps those that recur."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from msgspec import Struct

from tachograph.analysis.case import Case
from tachograph.analysis.diagnose import diagnose
from tachograph.daily.lessons import checks, commands, conduct, tools
from tachograph.daily.lessons.mishap import Mishap
from tachograph.model.diagnosis import Diagnosis
from tachograph.model.usage import known_sum

FINDERS = (
    commands.replaced_commands,
    commands.missing_programs,
    commands.shell_syntax,
    checks.lint_rules,
    checks.rejected_commits,
    checks.idle_reruns,
    tools.refused_calls,
    conduct.corrections,
)
_FEWEST_SESSIONS = 2
_ONE_IN = {"habit": 2, "finding": 25}
"""Any agent slips now and then. Advice that would suit any project needs a slip in one session of so many."""
_MOST_DETAILS = 6
_ALIKE = 0.6


class Lesson(Struct, frozen=True):
    kind: str
    problem: str
    line: str
    """For CLAUDE.md or AGENTS.md."""
    count: int
    sessions: int
    cost_usd: float | None
    """Of the model response that followed each occurrence, and so a lower bound."""
    seconds: float | None
    """Spent in the calls themselves."""
    session: str
    event: str
    """A recent occurrence."""


def lessons(cases: Iterable[Case], diagnosis_of: Callable[[Case], Diagnosis] = diagnose) -> list[Lesson]:
    """The most widespread first."""
    groups: defaultdict[tuple[str, str], dict[object, Mishap]] = defaultdict(dict)
    read, usual, working = 0, checks.UsualCommands(), Counter[str]()
    for case in cases:
        read += 1
        usual.learn(case)
        working.update(commands.working_programs(case))
        for mishap in chain(*(find(case) for find in FINDERS), conduct.findings(case, diagnosis_of(case))):
            event = mishap.event  # A fork repeats its parent's events, with their times.
            groups[_key(mishap, groups)].setdefault((event.time, event.call_id) if event.time else event.id, mishap)
    for name, sessions in working.items():  # That it was missing on one machine, or for a day, teaches nothing.
        if sessions > len(groups.get(("program", name), ())):
            groups.pop(("program", name), None)
    found = [lesson for group in groups.values() for lesson in _lesson(list(group.values()), read, usual)]
    return sorted(found, key=lambda one: (-one.sessions, -one.count, one.line))


def _key(mishap: Mishap, known: Iterable[tuple[str, str]]) -> tuple[str, str]:
    """People word one thing in several ways, so their words need only be much the same."""
    if mishap.kind in ("correction", "rule"):
        words = set(mishap.key.split())
        for kind, key in known:
            if kind == mishap.kind and len(words & set(key.split())) >= _ALIKE * len(words | set(key.split())):
                return kind, key
    return mishap.kind, mishap.key


def _lesson(group: list[Mishap], read: int, usual: checks.UsualCommands) -> Iterator[Lesson]:
    advised = Counter(one.advice for one in group if one.advice)
    sessions = len({one.event.session for one in group})
    if not advised or sessions < max(_FEWEST_SESSIONS, read / _ONE_IN.get(group[0].kind, read)):
        return
    advice = advised.most_common(1)[0][0]
    last = max((one for one in group if one.advice == advice), key=lambda one: one.event.time or 0)
    seen = dict.fromkeys((one.event.session, detail) for one in group for detail in one.details)
    spread = Counter(detail for _, detail in seen).most_common(_MOST_DETAILS)
    details = [detail for detail, count in spread if count >= _FEWEST_SESSIONS]
    if "{details}" in advice and not details:
        return
    cost = known_sum(one.cost_usd for one in group)
    yield Lesson(
        kind=last.kind,
        problem=last.problem,
        line=usual.fill(advice.replace("{details}", ", ".join(details))),
        count=len(group),
        sessions=sessions,
        cost_usd=cost and round(cost, 6),
        seconds=known_sum(one.seconds for one in group),
        session=last.event.session,
        event=last.event.id,
    )
