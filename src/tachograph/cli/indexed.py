"""What the commands that read the index share."""

from argparse import ArgumentParser

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from tachograph.analysis import indexing
from tachograph.cli.targets import existing_store
from tachograph.report import terminal
from tachograph.store.protocol import Store


def indexed_store(db: str | None) -> Store | None:
    """The store, if there is one, with its index up to date. After a large import that takes a while."""
    if store := existing_store(db):
        heads, console = indexing.outdated(store), terminal.console(stderr=True)
        columns = ("Diagnosing", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
            task = progress.add_task("", total=len(heads))
            for left in indexing.update(store, heads):
                progress.update(task, completed=len(heads) - left)
    return store


def add_filters(parser: ArgumentParser) -> None:
    """`analysis.search.read_filter` reads them."""
    group = parser.add_argument_group("which sessions")
    group.add_argument("--agent", metavar="NAME", help="an agent's name, or the format of its log if it has none")
    group.add_argument("--model", metavar="NAME")
    group.add_argument("--finding", metavar="TYPE", help="with a finding of this type")
    group.add_argument("--severity", metavar="LEVEL", help="with a finding at least this grave: low, medium or high")
    group.add_argument("--status", type=str.lower, choices=["completed", "failed", "interrupted", "running", "unknown"])
    group.add_argument("--format", metavar="NAME")
    group.add_argument("--project", metavar="FOLDER")
    group.add_argument("--since", metavar="DATE", help="such as 2026-03-14, 2026-03-14T09:30 (UTC) or 7d")
    group.add_argument("--until", metavar="DATE", help="a day is included")
