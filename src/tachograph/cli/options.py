"""Options that several commands share."""

from argparse import ArgumentParser


def add_db(parser: ArgumentParser, *, local: bool = False) -> None:
    """A command that is about this machine's own recording is `local`, and ignores `store.url` in the config."""
    if local:
        parser.add_argument("--db", metavar="FILE", help="use this store instead of the one in the data folder")
    else:
        text = "use this file or clickhouse:// URL instead of the usual store"
        parser.add_argument("--db", metavar="STORE", default="", type=_chosen_store, help=text)


def _chosen_store(named: str) -> str | None:
    from tachograph.config.central import configured_url

    return named or configured_url()


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object a line, and nothing else")


def add_targets(parser: ArgumentParser) -> None:
    text = "a log file, a folder of logs, or a stored session's id or name (or the start of one)"
    parser.add_argument("targets", nargs="+", metavar="TARGET", help=text)
    add_db(parser)
