"""Diagnose a fleet's new and changed sessions, for its lists, search and totals.

Workers split the sessions by a hash of their ids. Run one for each share.

Examples:
  tachograph work --share 1/4
  tachograph work --once
"""

import threading
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from tachograph.analysis.index import indexing
from tachograph.cli.cores import processes
from tachograph.cli.erasing import open_with_key
from tachograph.cli.indexed import diagnose
from tachograph.cli.options import add_db
from tachograph.cli.partitions import add_share
from tachograph.model.values import counted
from tachograph.web.indexer import Indexer


def configure(parser: ArgumentParser) -> None:
    add_share(parser)
    parser.add_argument("--once", action="store_true", help="stop when the sessions stored by now are done")
    add_db(parser)


def run(options: Namespace) -> int:
    store = open_with_key(options.db)
    if options.once:
        heads = [head for head in indexing.outdated(store) if options.share(head.session)]
        if processes(store, len(heads)) > 1:
            diagnose(store, heads=heads)
        else:
            list(indexing.update(store, heads, indexing.FLEET_BATCH_SECONDS))
        print(f"Diagnosed {counted(len(heads), 'session')}.")
    else:
        with Indexer(store, options.share, indexing.FLEET_BATCH_SECONDS).running(), suppress(KeyboardInterrupt):
            print("Diagnosing sessions as they come. Press Ctrl-C to stop.", flush=True)
            threading.Event().wait()
    return 0
