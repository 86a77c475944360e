"""All that was done in a session, with the work of subagents that is known only by its echoes."""

from tachograph.analysis.case import Case
from tachograph.analysis.echoes import echoed_work
from tachograph.effects.commits import Announced, announced_commits
from tachograph.effects.history import E


def with_echoes(case: Case) -> list[Case]:
    """The case, and then one of the echoed calls if there are any. An event has the same id in both."""
    return [case, *filter(None, [case.fact(echoed)])]


def echoed(case: Case) -> Case | None:
    return Case(session) if (session := echoed_work(case.session)) else None


def done(case: Case, kind: type[E]) -> list[E]:
    """In the order in which they became known."""
    found = [effect for part in with_echoes(case) for effect in part.effects.of(kind)]
    return sorted(found, key=lambda effect: case.session.step(effect.events[-1])) if case.fact(echoed) else found


def commits(case: Case) -> list[Announced]:
    found = [commit for part in with_echoes(case) for commit in announced_commits(part.session, part.effects)]
    first: dict[str, Announced] = {}
    for commit in sorted(found, key=lambda commit: case.session.step(commit.call.start)):
        first.setdefault(commit.hash, commit)
    return list(first.values())
