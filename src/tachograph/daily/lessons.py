"""Gathers the mishaps of many sessions, and keeps those that recur."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from tachograph.analysis.mishaps.rows import Experience, Mishap, Run
from tachograph.model.usage import known_sum

_CHECKS = {"tests": "the tests", "lint": "the linter", "build": "the build", "type check": "the type check"}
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


class _UsualCommands:
    """The command by which a project runs each kind of check in full."""

    def __init__(self) -> None:
        self._passed, self._caught = Counter[tuple[str, str]](), Counter[tuple[str, str]]()

    def learn(self, runs: list[Run]) -> None:
        passed, failed = ({(run.kind, run.command) for run in runs if run.passed is ending} for ending in (True, False))
        self._passed.update(passed)
        self._caught.update(passed & failed)

    def fill(self, advice: str) -> str:
        """Of several commands, that which has caught most is the one to run."""
        for kind, words in _CHECKS.items():
            known = [key for key in self._passed if key[0] == kind]
            best = max(known, key=lambda key: (self._caught[key], self._passed[key], key), default=None)
            advice = advice.replace(f"{{{kind}}}", f"`{best[1]}`" if best else words)
        return advice


def lessons(experiences: Iterable[Experience]) -> list[Lesson]:
    """From those of a project's sessions. The most widespread first."""
    groups: defaultdict[tuple[str, str], dict[object, Mishap]] = defaultdict(dict)
    read, usual, working = 0, _UsualCommands(), Counter[str]()
    for experience in experiences:
        read += 1
        usual.learn(experience.runs)
        working.update(set(experience.programs))
        for one in experience.mishaps:  # A fork repeats its parent's events, with their times.
            groups[_key(one, groups)].setdefault((one.time, one.call_id) if one.time else one.event, one)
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


def _lesson(group: list[Mishap], read: int, usual: _UsualCommands) -> Iterator[Lesson]:
    advised = Counter(one.advice for one in group if one.advice)
    sessions = len({one.session for one in group})
    if not advised or sessions < max(_FEWEST_SESSIONS, read / _ONE_IN.get(group[0].kind, read)):
        return
    advice = advised.most_common(1)[0][0]
    last = max((one for one in group if one.advice == advice), key=lambda one: one.time or 0)
    seen = dict.fromkeys((one.session, detail) for one in group for detail in one.details)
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
        session=last.session,
        event=last.event,
    )
