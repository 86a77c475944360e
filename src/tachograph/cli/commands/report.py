"""Write a report as Markdown, HTML or PDF.

Examples:
  tachograph report order-123 -o incident.html
  tachograph report run.jsonl -o incident.md
  tachograph report order-123 -o draft.pdf --aware 2026-03-02
"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

from tachograph.cli.investigation import Investigator, add_investigation
from tachograph.cli.options import add_targets
from tachograph.cli.targets import resolve
from tachograph.report.files import save
from tachograph.report.outline import outline


def configure(parser: ArgumentParser) -> None:
    add_targets(parser)
    add_investigation(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="its ending chooses the form")
    text = "the day you learnt of the incident: adds a draft report with the EU AI Act's deadlines"
    parser.add_argument("--aware", type=_day, metavar="YYYY-MM-DD", help=text)


def run(options: Namespace) -> int:
    investigate, targets = Investigator.of(options), resolve(options.targets, options.db)
    found = map(investigate, targets)
    save((outline(one.case, one.diagnosis, one.seal, aware=options.aware) for one in found), options.output)
    print(f"Wrote {options.output}")
    return 0


def _day(text: str) -> date:
    """Any spelling that cannot be read in two ways."""
    with suppress(ValueError):
        return datetime.fromisoformat(text.strip()).date()
    for form in ("%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y"):
        with suppress(ValueError):
            return datetime.strptime(text.strip().replace(",", ""), form).date()
    raise ArgumentTypeError(f"{text!r} is not a date that can be read in only one way; write it as 2026-03-02")
