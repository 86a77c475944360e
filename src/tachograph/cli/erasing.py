"""What the commands that sign or erase the record share."""

import sys
from collections.abc import Sequence
from pathlib import Path

from tachograph.cli.output import emit, warn
from tachograph.model.errors import TachographError
from tachograph.model.values import counted
from tachograph.report.blocks import visible
from tachograph.store.erasure import Change, Unwanted, erase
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


def erase_everywhere(
    store: Store,
    sessions: Sequence[str] | None,
    value: Unwanted | None,
    reason: str | None,
    *,
    dry_run: bool = False,
    before: float | None = None,
) -> tuple[list[Change], bool]:
    """From the store and its sinks' files. It names what is out of reach, and says whether every file was done."""
    from tachograph.pipeline.erasing import outlets, register, sweep  # Slow to import.

    known, is_whole = outlets(store), True  # First, as the value may be in a path.
    changes = erase(store, sessions, value, reason, dry_run=dry_run, before=before)
    for outlet in () if dry_run else known:
        if value and not value.is_in(f"{outlet.label} {outlet.path}"):  # The list went whole if it held the value.
            register(store, outlet)
        try:
            sweep(store, outlet, sessions, value and Unwanted(value.text, store.keys.first))
        except (TachographError, OSError, ValueError) as error:
            warn(f"not erased from the sink {outlet.label}: {error}")
            is_whole = is_whole and not (outlet.path and Path(outlet.path).exists())
    return changes, is_whole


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
    if not as_json and not (changes and all(change.held for change in changes)):
        print(f"{'Would erase' if dry_run else 'Erased'} content from {extent(changes)}.")
        if changes and not dry_run:
            print("The original logs, and any backups, exports, reports, bundles and fixtures, are as they were.")
