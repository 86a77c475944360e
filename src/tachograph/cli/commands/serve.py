"""Serve a fleet: take pushed sessions and OpenTelemetry traces, and show the console.

Sending and reading each need a token from `tachograph token`. A server keeps no state of its own, so several can share
one store and its key file.

Examples:
  tachograph serve
  tachograph serve --host 0.0.0.0 --port 443 --tls cert.pem key.pem
  tachograph serve --db "clickhouse://ch1,ch2/tachograph?cluster=fleet" --share 1/2
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tachograph.cli.options import add_db
from tachograph.cli.partitions import add_share
from tachograph.store.opening import open_store


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument("--port", type=int, default=4318, metavar="N", help="(default: 4318, as for OpenTelemetry)")
    parser.add_argument("--tls", nargs=2, type=Path, metavar=("CERT", "KEY"), help="speak HTTPS, with these PEM files")
    add_share(parser)
    parser.add_argument("--no-work", action="store_true", help="leave diagnosis to `tachograph work`")
    add_db(parser)


def run(options: Namespace) -> int:
    from tachograph.web.central import serve  # Slow to import, and `--help` does not need it.

    store = open_store(options.db, create=True)
    serve(store, options.host, options.port, None if options.no_work else options.share, options.tls)
    return 0
