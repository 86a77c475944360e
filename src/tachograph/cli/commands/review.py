"""Give a short verdict, in Markdown, on the sessions behind a branch.

It says what was asked and changed, whether the checks ran on the final code, and which claims did not hold. It sends
nothing anywhere. It quotes your requests, so read it before you post it.

A branch that people wrote by hand passes --fail-on. If no session of the project is stored at all, it cannot be told
from one whose sessions were not imported, and the command exits 2 unless you give --allow-empty.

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
from tachograph.model.errors import TachographError
from tachograph.store.opening import scratch_store


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("range", nargs="?", metavar="BASE..HEAD", help="by default, from the main branch to HEAD")
    parser.add_argument(
        "--fail-on",
        type=str.upper,
        choices=[severity.value for severity in Severity],
        help="exit 1 if a finding is at least this grave, or the record is altered or missing",
    )
    parser.add_argument("--allow-empty", action="store_true", help="pass even if no session of the project is stored")
    add_db(parser)


def run(options: Namespace) -> int:
    store = indexed_store(options.db)
    found = review(store or scratch_store(), Repository(Path.cwd()), options.range)
    if store is None:
        warn(NOTHING_STORED)
    print(render(found), end="")
    if not options.fail_on or not found.commits:
        return 0
    if found.fails(Severity(options.fail_on)):
        return 1
    if not (found.is_recorded_here or options.allow_empty):
        raise TachographError(
            "no session of this project is stored, so --fail-on had nothing to check; `tachograph ingest` its logs or "
            "bundles first, or add --allow-empty if people wrote the branch by hand"
        )
    return 0
