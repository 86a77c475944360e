"""What the commands that rerun a session share."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from tachograph.capture.recorder.program import is_of_the_same_run
from tachograph.cli.options import add_db
from tachograph.config.paths import store_path
from tachograph.model.errors import TachographError
from tachograph.store import reading
from tachograph.store.opening import open_store


def add_rerun(parser: ArgumentParser) -> None:
    text = "what may differ in a request: times, ids, field:NAME or a regular expression; may be repeated"
    parser.add_argument("--ignore", action="append", default=[], metavar="RULE", help=text)
    text = "go ahead although tools that were not tracked will really run, and let any connection through"
    parser.add_argument("--allow-untracked", action="store_true", help=text)
    text = "let this tool really run; * is a wildcard; may be repeated"
    parser.add_argument("--allow-tool", action="append", default=[], metavar="NAME", help=text)
    text = "let the program really contact this HOST or HOST:PORT; * is a wildcard; may be repeated"
    parser.add_argument("--allow-host", action="append", default=[], metavar="HOST", help=text)
    add_db(parser, local=True)
    parser.usage = "%(prog)s SESSION [options] -- COMMAND"
    _take_command(parser)


def _take_command(parser: ArgumentParser) -> None:
    """argparse cannot have options between one positional argument and a remainder."""
    parse = parser.parse_args

    def parse_with_command(arguments: list[str]) -> Namespace:
        split = arguments.index("--") if "--" in arguments else len(arguments)
        options = parse(arguments[:split], Namespace(command=arguments[split + 1 :]))
        if not options.command:
            raise TachographError("name the command to run after `--`, as in `-- python agent.py`")
        return options

    parser.parse_args = parse_with_command  # type: ignore[method-assign, assignment]


def whole_run(sessions: list[str], db: str | None) -> list[str]:
    """A command does all that the program did, so a run's first session stands for its other conversations too."""
    if len(sessions) > 1 or os.path.isfile(sessions[0]) or not store_path(db).exists():  # noqa: PTH113 (any length)
        return sessions
    store = open_store(db)
    first = reading.find(store, sessions[0])
    return [*sessions, *(one.session for one in store.heads(first.name) if is_of_the_same_run(one.name, first.name))]


def rules_of(options: Namespace) -> dict[str, Any]:
    return {
        "ignore": options.ignore,
        "allow_untracked": options.allow_untracked,
        "allow_tools": options.allow_tool,
        "allow_hosts": options.allow_host,
    }


def given_text(given: str) -> str:
    """`@FILE` is that file's text."""
    if not given.startswith("@"):
        return given
    return Path(given[1:]).expanduser().read_text(encoding="utf-8-sig", errors="replace").removesuffix("\n")
