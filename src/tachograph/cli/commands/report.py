"""Write a report as Markdown or HTML.

Examples:
  tachograph report order-123 -o incident.html
  tachograph report run.jsonl -o incident.md
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tachograph.cli.options import add_targets
from tachograph.cli.targets import resolve
from tachograph.report.files import save
from tachograph.report.outline import report_on


def configure(parser: ArgumentParser) -> None:
    add_targets(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="its ending chooses the form")


def run(options: Namespace) -> int:
    targets = resolve(options.targets, options.db)
    save((report_on(target.load(), target.verify()) for target in targets), options.output)
    print(f"Wrote {options.output}")
    return 0
