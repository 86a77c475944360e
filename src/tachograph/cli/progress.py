"""A progress bar on stderr, for a person who is watching."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress(doing: str, total: int) -> Iterator[Callable[[int], None]]:
    """Tell what it gives how much more has been done."""
    if not (total and sys.stderr.isatty()):
        yield lambda _: None
        return
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn  # Slow to import.

    from tachograph.report import terminal

    columns = (doing, BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    # With no thread of its own to refresh it, as the work may fork.
    with Progress(*columns, console=terminal.console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task("", total=total)
        yield lambda done: bar.update(task, advance=done, refresh=done * 2000 > total or not bar.tasks[0].completed)
