"""Import logs into the store, and seal them.

With no path, it imports every agent's logs that `tachograph detect` finds. The format is detected. Importing again
adds only what is new.

Examples:
  tachograph ingest
  tachograph ingest ~/.claude/projects
  tachograph ingest run.jsonl --mapping my-agent.yaml --db case.db
"""

import gc
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tachograph.cli.options import add_db, add_json
from tachograph.cli.output import emit, report_warnings
from tachograph.ingest.files import files_in
from tachograph.ingest.importer import Imported, Importer, import_paths
from tachograph.ingest.locations import find_logs
from tachograph.ingest.mapping import find_mapping
from tachograph.model.values import counted
from tachograph.store.opening import open_store
from tachograph.store.sqlite import SQLiteStore


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="a log file, a folder of logs or a bundle")
    parser.add_argument("--mapping", metavar="NAME", help="read only this format: its name, or a mapping file")
    add_db(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    mapping = find_mapping(options.mapping) if options.mapping else None
    if options.paths:
        files = [path for path, _ in files_in(options.paths)]
    else:
        files = [path for found in find_logs([mapping] if mapping else None) for path in found.files]
    imported = Imported()
    if options.paths or files:
        store = open_store(options.db, create=True)
        gc.set_threshold(100_000)  # A batch is many small objects with no cycles among them.
        with _progress(files) as advance:
            if options.paths:
                imported = import_paths(store, options.paths, advance, mapping)
            else:
                imported = Importer(store, mapping, advance).read(files)
        if isinstance(store, SQLiteStore):
            store.pack()
    report_warnings(imported)
    if options.json:
        counts = {"files": imported.files, "sessions": len(imported.sessions), "new_events": imported.events}
        emit({**counts, "skipped_lines": imported.skipped_lines, "other_files": imported.other_files})
    elif not files:
        print("No agent's logs were found in the usual places. Name them: `tachograph ingest PATH`.")
    else:
        print(_summary(imported))
    return 0


def _summary(imported: Imported) -> str:
    skipped = f" Skipped {counted(imported.skipped_lines, 'line')}." if imported.skipped_lines else ""
    others = f" Passed over {counted(imported.other_files, 'file')} in no known format." if imported.other_files else ""
    return (
        f"Read {counted(len(imported.sessions), 'session')} from {counted(imported.files, 'file')}: "
        f"{counted(imported.events, 'new event')}.{skipped}{others}\n`tachograph sessions` lists them."
    )


@contextmanager
def _progress(files: list[Path]) -> Iterator[Callable[[int], None]]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn  # Slow to import.

    from tachograph.report import terminal

    size = 0
    for path in files:
        with suppress(OSError):
            size += path.stat().st_size
    columns = ("Importing", BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=terminal.console(stderr=True), transient=True) as progress:
        task = progress.add_task("", total=size)
        yield lambda done: progress.advance(task, done)
