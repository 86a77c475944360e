"""Whether one version of a program does better than another."""

from math import sqrt

from tachograph.daily.spending import Group
from tachograph.report import phrases

_Z = 1.96


def comparison(before: Group, after: Group) -> list[list[str]]:
    """Rows of a figure's name, its two values, and how it changed."""
    sides = (before, after)
    counts = {
        "Sessions that failed": [one.failed_sessions for one in sides],
        "With a MEDIUM or HIGH finding": [one.flagged_sessions for one in sides],
        **{f"With {type}": [one.findings.get(type, 0) for one in sides] for type in before.findings | after.findings},
    }
    rows = [_rate(name, (old, before.sessions), (new, after.sessions)) for name, (old, new) in counts.items()]
    calls = [one.tool_calls / one.sessions for one in sides]
    rows.append(["Tool calls a session", *(f"{each:.1f}" for each in calls), _relative(*calls)])
    if before.usage.cost_usd is not None and after.usage.cost_usd is not None:
        costs = [before.usage.cost_usd / before.sessions, after.usage.cost_usd / after.sessions]
        rows.append(["Cost a session", *map(phrases.dollars, costs), _relative(*costs)])
    return rows


def _rate(name: str, before: tuple[int, int], after: tuple[int, int]) -> list[str]:
    """A change is called one only if Newcombe's 95% interval for it leaves out zero."""
    (low, lower_n), (high, higher_n) = sorted((count / of, of) for count, of in (before, after))
    is_real = high - low > sqrt((high - _wilson(high, higher_n)[0]) ** 2 + (_wilson(low, lower_n)[1] - low) ** 2)
    change = "" if high == low else "worse" if after[0] / after[1] == high else "better"
    shown = (f"{count / of:.0%} ({count} of {of})" for count, of in (before, after))
    return [name, *shown, change if is_real or not change else "could be chance"]


def _wilson(share: float, n: int) -> tuple[float, float]:
    middle, reach = share + _Z**2 / (2 * n), _Z * sqrt(share * (1 - share) / n + _Z**2 / (4 * n**2))
    return (middle - reach) / (1 + _Z**2 / n), (middle + reach) / (1 + _Z**2 / n)


def _relative(before: float, after: float) -> str:
    return f"{after / before - 1:+.0%}" if before else ""
