"""Give a session a score, such as a thumbs-down.

It is sealed into the session like any event. Under each name, a rater's latest score stands.

Examples:
  tachograph rate order-123 down --reason "it never paid"
  tachograph rate order-123 0.8 --name helpfulness --by nightly-eval
"""

from argparse import ArgumentParser, Namespace

from tachograph.cli.options import add_db
from tachograph.report.blocks import visible
from tachograph.store.users import rate

_THUMBS = {"up": True, "true": True, "down": False, "false": False}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("session", metavar="SESSION")
    parser.add_argument("value", metavar="VALUE", type=_value, help="up, down, a number or a word")
    parser.add_argument("--name", default="feedback", help="what is rated (default: feedback)")
    parser.add_argument("--reason")
    parser.add_argument("--by", metavar="WHO")
    add_db(parser)


def _value(text: str) -> bool | float | str:
    try:
        return float(text)
    except ValueError:
        return _THUMBS.get(text.strip().lower(), text)


def run(options: Namespace) -> int:
    rate(options.session, options.value, name=options.name, reason=options.reason, by=options.by, db_path=options.db)
    print(visible(f"Rated {options.session}."))
    return 0
