"""Open the console in a browser, and take OpenTelemetry traces.

It serves this machine alone. The link that it prints carries the token that reading needs; set TACHOGRAPH_TOKEN to
choose the token yourself.

Examples:
  tachograph dashboard
  tachograph dashboard demo-payment
  tachograph dashboard --db case.db --port 4318 --no-open
"""

import gc
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tachograph.cli.options import add_db
from tachograph.cli.output import warn
from tachograph.config.paths import is_url, store_path
from tachograph.model.errors import TachographError
from tachograph.store import reading
from tachograph.store.opening import open_store
from tachograph.web.address import DEFAULT_PORT


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("session", nargs="?", metavar="SESSION", help="start at this stored session")
    parser.add_argument("--port", type=int, metavar="N", help=f"by default, the first free one from {DEFAULT_PORT}")
    parser.add_argument("--no-open", action="store_true", help="print the link, and open no browser")
    add_db(parser)


def run(options: Namespace) -> int:
    from tachograph.web.server import dashboard  # Slow to import, and `--help` does not need it.

    new = not is_url(options.db) and not store_path(options.db).exists()
    if options.session and Path(options.session).is_file():
        raise TachographError(f"the console shows stored sessions; `tachograph ingest {options.session}` stores these")
    store = open_store(options.db, create=not options.session)
    if new and options.db:
        warn(f"there was no store at {options.db}, so this is a new, empty one")
    session = options.session and reading.find(store, options.session).session
    gc.set_threshold(100_000)  # An open session is many objects with no cycles, which each collection would walk.
    dashboard(store, options.port, session, browse=not options.no_open, db=options.db)
    return 0
