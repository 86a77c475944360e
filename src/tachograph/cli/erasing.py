"""What the commands that sign or erase the record share."""

import sys
from collections.abc import Sequence
from pathlib import Path

from tachograph.cli.output import emit, warn
from tachograph.model.errors import TachographError
from tachograph.model.values import counted
from tachograph.report.blocks import visible
from tachograph.store.erasure import Change
from tachograph.store.opening import open_store
from tachograph.store.protocol import Store


def open_with_key(db: str | None) -> Store:
    """A store that must already exist, and whose key must be here."""
    open_store(db).close()
    return open_store(db, create=True)


def read_text(path: Path) -> str:
    """A checkpoint or a key, however it was saved or pasted."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return "".join(f"{line.rstrip()}\n" for line in file.read(2**20).strip().split("\n"))


def confirm(question: str) -> None:
    if not sys.stdin.isatty():
        raise TachographError(f"{question} Add --yes to confirm")
    print(f"{visible(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise TachographError("nothing was erased")


def extent(changes: Sequence[Change]) -> str:
    free = [change for change in changes if not change.held]
    return f"{counted(sum(change.events for change in free), 'event')} in {counted(len(free), 'session')}"


def report_changes(changes: Sequence[Change], *, dry_run: bool, as_json: bool) -> None:
    for change in changes:
        if as_json:
            emit({"session": change.session, "events": change.events, "held": change.held})
        elif change.held:
            warn(f"session {change.session} is on hold and was left as it is (`tachograph hold --release` lifts that)")
        elif dry_run:
            print(visible(f"{change.session}  {change.name}  {counted(change.events, 'event')}"))
    if not as_json:
        print(f"{'Would erase' if dry_run else 'Erased'} content from {extent(changes)}.")
