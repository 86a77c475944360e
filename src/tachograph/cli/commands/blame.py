"""Say which session wrote each line of a file, and on what request.

Lines are matched by their content, so rebases, squashes and renames make no difference.

Examples:
  tachograph blame src/cart.py
  tachograph blame src/cart.py:42
  tachograph blame src/cart.py:40-60 --json
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from tachograph.cli.indexed import indexed_store
from tachograph.cli.options import add_db, add_json
from tachograph.cli.output import emit, warn
from tachograph.cli.targets import NOTHING_STORED
from tachograph.daily.blame import BlamedLine, blame, file_and_lines, stretches
from tachograph.model.values import excerpt
from tachograph.report import lines, phrases
from tachograph.report.lines import Line, span
from tachograph.store.opening import scratch_store


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE[:LINE]", help="a file as it is now, with a line or a range if you like")
    add_db(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    file, wanted = file_and_lines(options.file, Path.cwd())
    store = indexed_store(options.db)
    blamed, damaged = blame(store or scratch_store(), file, wanted)
    for session in damaged:
        warn(f"session {session} was left out: the store's file is damaged there")
    if store is None:
        warn(NOTHING_STORED)
    if options.json:
        for line in blamed:
            emit(line)
    else:
        lines.show(part for stretch in stretches(blamed) for part in _shown(stretch))
    return int(bool(damaged))


def _shown(stretch: list[BlamedLine]) -> Iterator[Line]:
    if session := (first := stretch[0]).session:
        place = " ".join(filter(None, (phrases.handle(session), f"step {first.step}", phrases.local(first.time))))
        yield span(place, "warn"), span("  "), span(excerpt(first.request or "", 120), bold=True)
    else:
        yield [span("no recorded session", "quiet")]
    for line in stretch:
        yield span(f"{line.line:>6}  ", "quiet"), span(line.text, "plain" if session else "quiet")
