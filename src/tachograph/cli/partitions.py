"""How workers split the sessions among themselves, without a word between them."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable

from tachograph.model.event import stable_id


def add_share(parser: ArgumentParser) -> None:
    text = "diagnose only the Kth of N equal shares of the sessions (default: 1/1)"
    parser.add_argument("--share", type=share, default="1/1", metavar="K/N", help=text)


def share(text: str) -> Callable[[str], bool]:
    found = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise ArgumentTypeError(f"write it as 2/4 for the second of four, not {text!r}")
    number, shares = int(found[1]), int(found[2])
    return lambda session: int(stable_id(session), 16) % shares == number - 1
