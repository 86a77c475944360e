"""Compare two sessions: steps, findings, model settings and cost.

The steps are aligned, so one inserted step is one difference.

Examples:
  tachograph diff order-123 fork-of-order-123
  tachograph diff good.jsonl bad.jsonl --json
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence

import msgspec
from rich.text import Text

from tachograph.analysis.case import Case
from tachograph.cli import comparisons
from tachograph.cli.investigation import Investigated, Investigator
from tachograph.cli.options import add_db, add_json
from tachograph.cli.output import emit
from tachograph.cli.targets import resolve
from tachograph.model.errors import TachographError
from tachograph.model.values import Json, counted
from tachograph.report.steps import describe
from tachograph.report.terminal import show, text
from tachograph.rerun.diff import Pair, align, compare, differences
from tachograph.rerun.matching import Matcher

_MOST_SHOWN = 50


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", help="a log file, or a stored session's id or name")
    parser.add_argument("second", metavar="B")
    parser.add_argument("--exit-code", action="store_true", help="exit 1 if steps, findings or settings differ")
    add_db(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    (first, before, *_), (second, after, *_) = (_found(text, options.db) for text in (options.first, options.second))
    pairs = differences(align(first.session, second.session))
    comparison = compare(first.session, second.session, (before, after))
    same = not (pairs or comparison.findings_gone or comparison.findings_new or comparison.settings)
    if options.json:
        steps = [_row(first, second, pair) for pair in pairs]
        head = {"session": first.session.id, "other": second.session.id, "matching": same, "differences": steps}
        emit(head | msgspec.to_builtins(comparison))
    else:
        verdict = counted(len(pairs), "difference") if pairs else "the same steps"
        lines = [text(f"- {first.session.name}, + {second.session.name}: {verdict}", bold=True)]
        for title, section in {
            "Steps": [*_steps(first, second, pairs)],
            "Findings": [*comparisons.findings(comparison)] or [text("  the same")],
            "Model settings": [*comparisons.settings(comparison)] or [text("  the same")],
            "Cost": [*comparisons.cost(comparison)],
        }.items():
            lines += [Text(), text(title, bold=True), *section] if section else []
        show(*lines)
    return int(options.exit_code and not same)


def _found(target: str, db: str | None) -> Investigated:
    found = resolve([target], db)
    if len(found) != 1:
        raise TachographError(f"{target} holds {counted(len(found), 'session')}; ingest it, and name one")
    return Investigator()(found[0])


def _row(first: Case, second: Case, pair: Pair) -> dict[str, Json]:
    sides = {
        name: event and {"step": case.session.step(event), "event": event.id, **msgspec.to_builtins(event.payload)}
        for name, case, event in (("a", first, pair.first), ("b", second, pair.second))
    }
    return {"type": "changed" if pair.first and pair.second else "removed" if pair.first else "inserted", **sides}


def _steps(first: Case, second: Case, pairs: Sequence[Pair]) -> Iterator[Text]:
    for pair in pairs[:_MOST_SHOWN]:
        summaries = []
        for sign, case, event in (("-", first, pair.first), ("+", second, pair.second)):
            if event:
                label, summary, _ = describe(case, event)
                summaries.append(summary)
                yield text(
                    f"  {sign} {case.session.step(event):>3} {label}: {summary}", "bad" if sign == "-" else "good"
                )
        if pair.first and pair.second and summaries[0] == summaries[1]:  # They part beyond the summary's end.
            one, other = (msgspec.to_builtins(event.payload) for event in (pair.first, pair.second))
            for difference in Matcher(["field:seconds", "field:via"]).differences(one, other, 1):
                yield from (text(f"        {line}", "quiet") for line in difference.lines())
    if len(pairs) > _MOST_SHOWN:
        yield text(f"  and {len(pairs) - _MOST_SHOWN:,} more; --json lists all", "quiet")
