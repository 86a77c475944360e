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
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from tachograph.analysis.index import outlines
from tachograph.cli.cores import processes, spread
from tachograph.cli.indexed import diagnose, outline
from tachograph.cli.options import add_db, add_json
from tachograph.cli.output import emit, report_warnings
from tachograph.cli.progress import progress
from tachograph.ingest.files import files_in
from tachograph.ingest.importer import Imported, Importer, import_paths
from tachograph.ingest.locations import find_logs
from tachograph.ingest.mapping import Mapping, find_mapping
from tachograph.model.values import counted
from tachograph.store.opening import open_store
from tachograph.store.protocol import Store
from tachograph.store.sqlite import SQLiteStore

_WORTH_SPREADING = 8 * 2**20
_LARGEST_JOB = 32 * 2**20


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
        imported = _import(store, options, mapping, files)
        if isinstance(store, SQLiteStore):
            store.pack()
            outline(store)
    report_warnings(imported)
    if options.json:
        counts = {"files": imported.files, "sessions": len(imported.sessions), "new_events": imported.events}
        emit({**counts, "skipped_lines": imported.skipped_lines, "other_files": imported.other_files})
    elif not files:
        print("No agent's logs were found in the usual places. Name them: `tachograph ingest PATH`.")
    else:
        print(_summary(imported), flush=True)
        if sys.stderr.isatty() and isinstance(store, SQLiteStore):
            with suppress(KeyboardInterrupt):
                diagnose(store, "Diagnosing (Ctrl-C skips it)")
    return 0


def _import(store: Store, options: Namespace, mapping: Mapping | None, files: list[Path]) -> Imported:
    """Other processes first read the large logs that are new. This one then finds those done, and reads the rest."""
    importer, early = Importer(store, mapping), Imported()
    for path in filter(Path.is_file, options.paths):
        importer.check(path)  # Refuse before anything is stored.
    groups = importer.independent(files)
    jobs = _jobs(groups, processes(store, len(groups)))
    sizes = [sum(map(_size, job)) for job in jobs]
    with progress("Importing", sum(map(_size, files))) as advance:
        if sum(sizes) >= _WORTH_SPREADING and processes(store, len(jobs)) > 1:
            with spread(store, partial(_import_job, options.mapping), jobs) as results:
                for found, size in zip(results, sizes, strict=False):
                    early.add(found)
                    advance(size)
            advance = _after(sum(sizes), advance)
        outliner = outlines.Outliner(store)
        if options.paths:
            imported = import_paths(store, options.paths, advance, mapping, early, outliner)
        else:
            imported = Importer(store, mapping, advance, outliner=outliner).read(files, earlier=early)
        outliner.flush()
        return imported


def _jobs(groups: list[list[Path]], workers: int) -> list[list[Path]]:
    """Each adds a segment to the index, so they are large. The last are smaller, so that the workers end together."""
    sizes = [sum(map(_size, group)) for group in groups]
    jobs: list[list[Path]] = []
    left, room = sum(sizes), 0
    for group, size in zip(groups, sizes, strict=True):
        if room <= 0:
            room = min(max(left // (2 * workers), _WORTH_SPREADING // 2), _LARGEST_JOB)
            jobs.append([])
        jobs[-1] += group
        left, room = left - size, room - size
    return jobs


def _import_job(format: str | None, store: Store, files: list[Path]) -> Imported:
    outliner = outlines.Outliner(store)
    imported = Importer(store, find_mapping(format) if format else None, outliner=outliner).read(files, remark=False)
    outliner.flush()
    deque(outlines.catch_up(store, filter(None, map(store.head, imported.sessions))), 0)
    store.sync()
    return imported


def _after(skipped: int, advance: Callable[[int], None]) -> Callable[[int], None]:
    def advance_the_rest(size: int) -> None:
        nonlocal skipped
        advance(max(0, size - skipped))
        skipped = max(0, skipped - size)

    return advance_the_rest


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


def _summary(imported: Imported) -> str:
    skipped = f" Skipped {counted(imported.skipped_lines, 'line')}." if imported.skipped_lines else ""
    others = f" Passed over {counted(imported.other_files, 'file')} in no known format." if imported.other_files else ""
    return (
        f"Read {counted(len(imported.sessions), 'session')} from {counted(imported.files, 'file')}: "
        f"{counted(imported.events, 'new event')}.{skipped}{others}\n`tachograph sessions` lists them."
    )
