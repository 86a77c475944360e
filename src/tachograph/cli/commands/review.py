"""Give a short verdict, in Markdown, on the sessions behind a branch.

It says what was asked and changed, whether the checks ran on the final code, and which claims did not hold. It sends
nothing anywhere. It quotes your requests, so read it before you post it.

Examples:
  tachograph review
  tachograph review origin/main..HEAD --fail-on high
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tachograph.cli.indexed import indexed_store
from tachograph.cli.options import add_db
from tachograph.cli.output import warn
from tachograph.cli.targets import NOTHING_STORED
from tachograph.daily.repository import Repository
from tachograph.daily.review import review
from tachograph.daily.review_text import render
from tachograph.model.diagnosis import Severity
from tachograph.store.opening import scratch_store


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("range", nargs="?", metavar="BASE..HEAD", help="by default, from the main branch to HEAD")
    parser.add_argument(
        "--fail-on",
        type=str.upper,
        choices=[severity.value for severity in Severity],
        help="exit 1 if a finding is at least this grave, or a seal is broken",
    )
    add_db(parser)


def run(options: Namespace) -> int:
    store = indexed_store(options.db)
    found = review(store or scratch_store(), Repository(Path.cwd()), options.range)
    if store is None:
        warn(NOTHING_STORED)
    print(render(found), end="")
    return int(bool(options.fail_on) and found.fails(Severity(options.fail_on)))
