"""Write sessions' events as JSONL, CSV, Parquet or OTLP.

The form follows the file's ending. With no TARGET, every stored session is written.

Examples:
  tachograph export > events.jsonl
  tachograph export order-123 -o events.csv
  tachograph export ~/.claude/projects -o events.parquet
  tachograph export order-123 --format otlp -o spans.jsonl
"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from tachograph.cli.options import add_db, add_json
from tachograph.cli.targets import NOTHING_STORED, Target, existing_store, readable, resolve
from tachograph.model.errors import TachographError
from tachograph.model.session import Session
from tachograph.model.values import counted
from tachograph.pipeline import encodings
from tachograph.pipeline.enricher import Enricher, SessionEvent
from tachograph.store.files import replacing

_FORMATS = ("jsonl", "csv", "parquet", "otlp", "otlp-proto")
_ENDINGS = {
    **dict.fromkeys((".otlp.json", ".otlp.jsonl", ".otlp"), "otlp"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    ".csv": "csv",
    ".parquet": "parquet",
    ".pb": "otlp-proto",
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "targets", nargs="*", metavar="TARGET", help="a log, a folder, or a stored session's id or name"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="instead of stdout")
    parser.add_argument("--format", type=str.lower, choices=_FORMATS, help="the default on stdout is jsonl")
    parser.add_argument("--workspace-root", metavar="FOLDER", help="give file targets relative to this")
    add_db(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    output: Path | None = options.output
    form = options.format or (_form_of(output) if output else "jsonl")
    if output is None and form in ("parquet", "otlp-proto") and sys.stdout.isatty():
        raise TachographError(f"{form} is not text; name a file with -o")
    if output and output.resolve() in (Path(target).resolve() for target in options.targets):
        raise TachographError(f"{output} is what is being exported; name another file")
    if output and (output.is_dir() or not output.absolute().parent.is_dir()):
        raise TachographError(f"{output} is a folder" if output.is_dir() else f"there is no folder {output.parent}")
    targets = resolve(options.targets, options.db) if options.targets else _stored(options.db)
    unread: list[str] = []
    sessions, enricher = readable(targets, unread), Enricher(options.workspace_root)
    if output is None:
        _write(form, sessions, enricher, sys.stdout.buffer)
        return int(bool(unread))
    with replacing(output) as file:
        _write(form, sessions, enricher, file)
    print(f"Wrote {counted(len(targets) - len(unread), 'session')} to {output}.", file=sys.stderr)
    return int(bool(unread))


def _form_of(path: Path) -> str:
    form = next((form for ending, form in _ENDINGS.items() if path.name.lower().endswith(ending)), None)
    if form is None:
        raise TachographError(f"cannot tell the form from {path.name}: give --format, or end it {', '.join(_ENDINGS)}")
    return form


def _stored(db: str | None) -> list[Target]:
    store = existing_store(db)
    if store is None:
        raise TachographError(NOTHING_STORED)
    return [Target(store, head.session, stored=True) for head in store.heads()]


def _write(form: str, sessions: Iterable[Session], enricher: Enricher, file: BinaryIO) -> None:
    if form.startswith("otlp"):
        from tachograph.ingest.spans.encode import otlp_json, to_otlp

        for session in sessions:  # Protobuf messages that are written one after another read as one.
            request = to_otlp(session.events, {session.id: session.name})
            file.write(encodings.json_line(otlp_json(request)) if form == "otlp" else request.SerializeToString())
    elif form == "jsonl":
        file.writelines(map(encodings.json_line, _enriched(sessions, enricher)))
    else:
        (encodings.write_csv if form == "csv" else encodings.write_parquet)(_enriched(sessions, enricher), file)


def _enriched(sessions: Iterable[Session], enricher: Enricher) -> Iterator[SessionEvent]:
    for session in sessions:
        yield from map(enricher.process, session.events)
        enricher.forget(session.id)
