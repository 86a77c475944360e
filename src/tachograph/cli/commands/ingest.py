"""Import logs into the store, and seal them.

The format is detected. Importing again adds only what is new.

Examples:
  tachograph ingest ~/.claude/projects
  tachograph ingest run.jsonl --db case.db
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

from tachograph.cli.options import add_db, add_json
from tachograph.cli.output import emit
from tachograph.cli.targets import report_warnings
from tachograph.ingest.files import files_in
from tachograph.ingest.importer import import_paths
from tachograph.model.values import counted
from tachograph.report import terminal
from tachograph.store.home import open_store


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a log file or a folder of logs")
    add_db(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    size = sum(path.stat().st_size for path, _ in files_in(options.paths))
    store, console = open_store(options.db, create=True), terminal.console(stderr=True)
    columns = ("Importing", BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("", total=size)
        imported = import_paths(store, options.paths, lambda done: progress.advance(task, done))
    report_warnings(imported)
    if options.json:
        counts = {"files": imported.files, "sessions": len(imported.sessions), "new_events": imported.events}
        emit({**counts, "skipped_lines": imported.skipped_lines, "other_files": imported.other_files})
        return 0
    skipped = f" Skipped {counted(imported.skipped_lines, 'line')}." if imported.skipped_lines else ""
    others = f" Passed over {counted(imported.other_files, 'file')} in no known format." if imported.other_files else ""
    print(
        f"Read {counted(len(imported.sessions), 'session')} from {counted(imported.files, 'file')}: "
        f"{counted(imported.events, 'new event')}.{skipped}{others}\n`tachograph sessions` lists them."
    )
    return 0
