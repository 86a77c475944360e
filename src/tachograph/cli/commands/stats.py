"""Total the findings, tokens and cost of many sessions.

Failures that are alike are grouped across sessions. A model response that several sessions hold is billed once.

Examples:
  tachograph stats
  tachograph stats --since 7d --project .
  tachograph stats ~/.claude/projects --json
"""

from argparse import ArgumentParser, Namespace

import msgspec

from tachograph.analysis.case import Case
from tachograph.analysis.catalogue import CATALOGUE
from tachograph.analysis.index import indexing
from tachograph.analysis.index.patterns import patterns
from tachograph.analysis.index.summaries import Summary
from tachograph.analysis.index.totals import totals
from tachograph.cli.indexed import add_filters, chosen_filter, indexed_store, nothing_fits
from tachograph.cli.options import add_db, add_json
from tachograph.cli.output import emit
from tachograph.cli.targets import NOTHING_STORED, resolve
from tachograph.model.errors import TachographError
from tachograph.model.values import counted
from tachograph.report import phrases, terminal
from tachograph.report.findings import TONES
from tachograph.store.index import EVERY

MOST_PATTERNS = 15


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="logs or sessions; by default, the whole store")
    add_filters(parser)
    add_db(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    store = None if options.targets else indexed_store(options.db)
    where = chosen_filter(options, store)
    if options.targets and where != EVERY:
        raise TachographError("filters choose among the stored sessions; leave out either them or the targets")
    chosen = [Summary.of(Case(target.load())) for target in resolve(options.targets, options.db)]
    summaries = list(indexing.summaries(store, where)) if store else chosen
    found, groups = totals(summaries, where), patterns(summary.diagnosis for summary in summaries)
    if options.json:
        emit({**msgspec.to_builtins(found), "patterns": groups})
        return 0
    if not found.sessions:
        print(nothing_fits(store, where) if store and where != EVERY else NOTHING_STORED)
        return 0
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
    spends = [
        [model, phrases.tokens(spend.input_tokens), phrases.tokens(spend.output_tokens), phrases.cost(spend)]
        for model, spend in [*found.by_model.items(), ("Total", found.usage)]
    ]
    terminal.show(terminal.table(["Model", "Input tokens", "Output tokens", "Cost at list prices"], spends))
    return 0
