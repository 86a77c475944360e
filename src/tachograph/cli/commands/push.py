"""Ship this machine's record to a fleet's server, under its own seal.

It sends only what the server has not acknowledged, so it can be stopped and run again at any time. The token comes from
TACHOGRAPH_STORE__TOKEN or `store.token` in the config. Exits 1 if a session was refused.

Examples:
  tachograph push https://tachograph.example.com
  tachograph push --follow
"""

import random
import time
from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress

from tachograph.cli.options import add_db, add_json
from tachograph.cli.output import emit, warn
from tachograph.config import central
from tachograph.fleet.sender import Rejected, Sender
from tachograph.fleet.shipping import Shipper
from tachograph.model.errors import TachographError
from tachograph.model.values import counted
from tachograph.store.opening import open_store

_LONGEST_WAIT = 30
_REFUSAL_SECONDS = 300


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("url", nargs="?", metavar="URL", help="the server, if not `store.push_url` in the config")
    parser.add_argument("-f", "--follow", action="store_true", help="go on, and wait out any outage")
    parser.add_argument("--every", type=float, default=5, metavar="SECONDS", help="with --follow (default: 5)")
    parser.add_argument("--all", action="store_true", help="offer everything again, as after the server's restore")
    parser.add_argument("--insecure", action="store_true", help="allow plain http:// beyond this machine")
    add_db(parser, local=True)
    add_json(parser)


def run(options: Namespace) -> int:
    settings = central.configured()
    if not (url := options.url or settings.push_url):
        raise TachographError("name the server, here or as `store.push_url` in the config")
    if not 0 < options.every <= 86400:
        raise TachographError("--every must be more than 0 seconds, and at most a day")
    with closing(Sender(url, settings.token or "", insecure=options.insecure)) as sender:
        store = open_store(options.db, create=options.follow)  # A follower may start before any agent has.
        shipper = Shipper(store, sender.url, sender.send, again=options.all)
        if options.follow:
            with suppress(KeyboardInterrupt):
                _follow(shipper, options.every)
        else:
            shipper.push()
            _report(shipper.refused)
    if options.json:
        emit({"added": shipper.added, "refused": shipper.refused})
    else:
        print(f"Pushed {counted(shipper.added, 'new event')} to {sender.url}.")
    return int(bool(shipper.refused))


def _follow(shipper: Shipper, every: float) -> None:
    wait, complaint, retry_at = every, "", time.monotonic() + _REFUSAL_SECONDS
    reported: dict[str, str] = {}
    while True:
        if time.monotonic() > retry_at:  # A hold may have been lifted.
            shipper.refused.clear()
            retry_at = time.monotonic() + _REFUSAL_SECONDS
        try:
            shipper.push()
            wait, complaint = every, ""
        except Rejected:
            raise
        except TachographError as error:  # The server is away, or either store is busy.
            wait = max(every, min(2 * wait, _LONGEST_WAIT))
            if complaint != (complaint := str(error)):
                warn(f"{complaint}; nothing is lost, and it will be sent again")
        _report(dict(shipper.refused.items() - reported.items()))
        reported |= shipper.refused
        time.sleep(wait * random.uniform(0.8, 1.2))  # Machines that start together drift apart.


def _report(refused: dict[str, str]) -> None:
    for session, reason in refused.items():
        warn(f"session {session} was not pushed: {reason}")
