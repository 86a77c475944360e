"""The findings and the cost of many sessions, in the terminal."""

from tachograph.analysis.catalogue import CATALOGUE
from tachograph.analysis.index.patterns import Pattern
from tachograph.analysis.index.totals import Totals
from tachograph.daily.spending import RuleTally
from tachograph.model.values import counted
from tachograph.report import phrases, terminal
from tachograph.report.headlines import TONES

MOST_PATTERNS = 15


def show_totals(found: Totals, groups: list[Pattern], rules: dict[str, RuleTally], saved: float | None) -> None:
    statuses = ", ".join(f"{count:,} {status}" for status, count in found.by_status.items())
    terminal.show(
        f"{counted(found.sessions, 'session')} ({statuses}), {counted(found.events, 'event')}, "
        f"{counted(found.tool_calls, 'tool call')} ({found.failed_tool_calls:,} failed)\n"
    )
    findings = [
        [
            terminal.text(one.severity, TONES[one.severity]),
            type,
            f"{one.count:,}",
            f"{one.sessions:,}",
            CATALOGUE.get(type, ""),
        ]
        for type, one in found.by_type.items()
    ]
    columns = ["Gravest", "Finding", "Times", "Sessions", "Meaning"]
    terminal.show(terminal.table(columns, findings) if findings else "No findings.", "")
    recurring = [
        [
            terminal.text(one.severity, TONES[one.severity]),
            one.type,
            f"{len(one.sessions):,}",
            one.sessions[-1],
            one.example,
        ]
        for one in groups
        if len(one.sessions) > 1
    ]
    if recurring:
        columns = ["Gravest", "Recurring failure", "Sessions", "Such as", "What happened"]
        terminal.show(terminal.table(columns, recurring[:MOST_PATTERNS]))
        hidden = len(recurring) - MOST_PATTERNS
        terminal.show(f"and {hidden:,} more; --json lists them all\n" if hidden > 0 else "")
    if dismissed := [[rule, one.found, one.dismissed] for rule, one in rules.items() if one.dismissed]:
        terminal.show(terminal.table(["Rule", "Found", "Dismissed"], dismissed), "")
    spends = [
        [model, phrases.tokens(spend.input_tokens), phrases.tokens(spend.output_tokens), phrases.cost(spend)]
        for model, spend in [*found.by_model.items(), ("Total", found.usage)]
    ]
    terminal.show(terminal.table(["Model", "Input tokens", "Output tokens", "Cost at list prices"], spends))
    if saved and saved > 0:
        terminal.show(f"The cache saved {phrases.dollars(saved)}.")
