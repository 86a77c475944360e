"""Results go to stdout, and everything else to stderr."""

import json
import sys
from typing import TYPE_CHECKING

import msgspec

from tachograph.report.blocks import visible

if TYPE_CHECKING:
    from tachograph.ingest.imported import Imported

_MOST_WARNINGS = 20


def emit(value: object) -> None:
    """One JSON object on one line. It is ASCII, so that no reader finds a line break or an escape sequence in it."""
    print(json.dumps(msgspec.to_builtins(value)))


def warn(message: str) -> None:
    print(f"tachograph: {' '.join(visible(message).splitlines())}", file=sys.stderr)


def report_warnings(imported: "Imported") -> None:
    for warning in imported.warnings[:_MOST_WARNINGS]:
        warn(warning)
    if len(imported.warnings) > _MOST_WARNINGS:
        warn(f"and {len(imported.warnings) - _MOST_WARNINGS:,} more; {imported.skipped_lines:,} lines skipped in all")
