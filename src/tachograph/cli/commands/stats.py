"""Total the findings, tokens and cost of many sessions.

Like failures are grouped across sessions. Each model response counts once, on its own day in your time zone.

Examples:
  tachograph stats
  tachograph stats --since 7d --project .
  tachograph stats --by day --since 30d
  tachograph stats --by version
  tachograph stats --line
  tachograph stats ~/.claude/projects --json
"""

from argparse import ArgumentParser, Namespace
from itertools import pairwise

import msgspec
from msgspec.structs import replace

from tachograph.analysis.index.patterns import patterns
from tachograph.analysis.index.summaries import Summary, summaries_in
from tachograph.analysis.index.totals import totals
from tachograph.cli.indexed import add_filters, chosen_filter, indexed_store, nothing_fits
from tachograph.cli.options import add_db, add_json
from tachograph.cli.output import emit
from tachograph.cli.targets import NOTHING_STORED, resolve
from tachograph.daily.projects import namesakes
from tachograph.daily.spending import GROUPINGS, Group, by_rule, cache_savings, grouped
from tachograph.daily.versions import comparison
from tachograph.model.diagnosis import Spend
from tachograph.model.errors import TachographError
from tachograph.report import lines, phrases
from tachograph.store.index import EVERY, Filter, Index


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="logs or sessions; by default, the whole store")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--by", type=str.lower, choices=GROUPINGS, help="a line for each of these")
    form.add_argument("--line", action="store_true", help="one line, for Claude Code's status line")
    add_filters(parser)
    add_db(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    if options.line:
        from tachograph.cli.status_line import status_line

        print(status_line(options.db))
        return 0
    store = None if options.targets else indexed_store(options.db)
    where = chosen_filter(options, store)
    if options.targets and where.labels:
        raise TachographError("filters choose among the stored sessions; leave out either them or the targets")
    chosen = _summaries_of(options) if options.targets else []
    summaries = list(summaries_in(store.index, where)) if store else [one for one in chosen if _overlaps(one, where)]
    if store and options.by == "project":
        summaries = _told_apart(summaries, store.index)
    if not summaries and not options.json:
        print(
            nothing_fits(store, where) if store and where != EVERY else "No session fits." if chosen else NOTHING_STORED
        )
    elif options.by:
        _show_groups(grouped(summaries, options.by, where), summaries, where, options)
    else:
        _show_totals(summaries, where, as_json=options.json)
    return 0


def _summaries_of(options: Namespace) -> list[Summary]:
    from tachograph.analysis.case import Case  # It loads every rule, which the stored summaries do not need.

    return [Summary.of(Case(target.load())) for target in resolve(options.targets, options.db)]


def _told_apart(summaries: list[Summary], index: Index) -> list[Summary]:
    """Unrelated projects of one name go by their paths."""
    shared = namesakes(index)
    return [replace(one, project=one.repository) if one.project in shared else one for one in summaries]


def _overlaps(summary: Summary, where: Filter) -> bool:
    started, ended = summary.diagnosis.started, summary.diagnosis.ended
    is_early = where.since is not None and (ended is None or ended < where.since)
    return not (is_early or (where.until is not None and (started is None or started >= where.until)))


def _show_groups(groups: list[Group], summaries: list[Summary], where: Filter, options: Namespace) -> None:
    if options.json:
        for group in groups:
            emit(group)
        return
    whole = ["Total", f"{len(summaries):,}", *_spent(totals(summaries, where).usage, cache_savings(summaries, where))]
    rows = [[one.key, f"{one.sessions:,}", *_spent(one.usage, one.cache_saved_usd)] for one in groups]
    columns = [options.by.capitalize(), "Sessions", "Input", "Output", "Cost", "Cache saved"]
    if options.by in ("version", "user"):
        columns.insert(2, "MEDIUM or HIGH")
        flagged = [one.flagged_sessions for one in groups]
        for row, count in zip([*rows, whole], [*flagged, sum(flagged)], strict=True):
            row.insert(2, f"{count:,}")
    lines.show_figures(columns, [*rows, whole])
    if options.by == "version":
        for before, after in _compared(groups, summaries):
            print()
            compared = [list(map(lines.span, row)) for row in comparison(before, after)]
            lines.show_list(["", before.key, after.key, "Change"], compared)


def _compared(groups: list[Group], summaries: list[Summary]) -> list[tuple[Group, Group]]:
    """The two versions that were first seen last."""
    by_key = {group.key: group for group in groups}
    in_order = sorted(summaries, key=lambda one: one.diagnosis.started or 0)
    versions = list(dict.fromkeys(one.version for one in in_order if one.version in by_key))
    return list(pairwise(by_key[version] for version in versions[-2:] if version))


def _spent(usage: Spend, saved: float | None) -> list[str]:
    cost = "unknown" if usage.priced_usd is None else "≥ " * bool(usage.unpriced) + _dollars(usage.priced_usd)
    return [*map(phrases.tokens, (usage.input_tokens, usage.output_tokens)), cost, _dollars(saved) if saved else ""]


def _dollars(amount: float) -> str:
    return phrases.dollars(amount, cents=abs(amount) >= 0.01)


def _show_totals(summaries: list[Summary], where: Filter, *, as_json: bool) -> None:
    # The index has them in the order in which an import's processes happened to finish.
    in_order = sorted((one.diagnosis for one in summaries), key=lambda one: (one.started or 0, one.session))
    found, groups = totals(summaries, where), patterns(in_order)
    rules, saved = by_rule(summaries), cache_savings(summaries, where)
    if as_json:
        emit({**msgspec.to_builtins(found), "patterns": groups, "by_rule": rules, "cache_saved_usd": saved})
        return
    from tachograph.cli.totals import show_totals  # Its tables wrap, and so need Rich, which is slow to import.

    show_totals(found, groups, rules, saved)
