"""Make, list and revoke the tokens that `tachograph serve` asks for.

A token may either send or read. It is shown once, as the store keeps only its hash. Revoking takes effect at once.

Examples:
  tachograph token add build-7 --send
  tachograph token add ana --read
  tachograph token revoke build-7
"""

from argparse import ArgumentParser, Namespace
from datetime import UTC, datetime

from tachograph.cli.options import add_db, add_json
from tachograph.cli.output import emit, warn
from tachograph.fleet import tokens
from tachograph.model.errors import TachographError
from tachograph.report.blocks import visible
from tachograph.store.opening import open_store
from tachograph.store.protocol import Store


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", default="list", choices=("list", "add", "revoke"))
    parser.add_argument("name", nargs="?", metavar="NAME", help="the machine or person that it is for")
    rights = parser.add_mutually_exclusive_group()
    rights.add_argument("--send", dest="right", action="store_const", const="send", help="it may push and send traces")
    rights.add_argument("--read", dest="right", action="store_const", const="read", help="it may use the console")
    add_db(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    if options.action == "list":
        _list(open_store(options.db), as_json=options.json)
    elif not options.name:
        raise TachographError(f"name the token to {options.action}")
    elif options.action == "revoke":
        tokens.revoke(open_store(options.db), options.name)
        emit({"name": options.name, "revoked": True}) if options.json else print(f"Revoked {options.name}.")
    elif not options.right:
        raise TachographError("say what the token may do, with --send or --read")
    else:
        store = open_store(options.db, create=True)
        token = tokens.issue(store, options.name, options.right)
        _name_strangers(store)
        emit({"name": options.name, "right": options.right, "token": token}) if options.json else print(token)
    return 0


def _list(store: Store, *, as_json: bool) -> None:
    for grant in tokens.grants(store):
        line = f"{grant.right}  {datetime.fromtimestamp(grant.created, UTC):%Y-%m-%d}  {visible(grant.name)}"
        emit({"name": grant.name, "right": grant.right, "created": grant.created}) if as_json else print(line)
    _name_strangers(store)
    if not tokens.listed(store):
        warn("there is no token yet; make one with `tachograph token add NAME --send` or `--read`")


def _name_strangers(store: Store) -> None:
    if names := [visible(grant.name) for grant in tokens.listed(store) if not grant.holds(store.keys)]:
        warn(f"this key does not vouch for {', '.join(names)}; use the server's key file, or else revoke them")
