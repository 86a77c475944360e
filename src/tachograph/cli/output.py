"""Results go to stdout, and everything else to stderr."""

import json
import sys

import msgspec

from tachograph.report.blocks import visible


def emit(value: object) -> None:
    """One JSON object on one line. It is ASCII, so that no reader finds a line break or an escape sequence in it."""
    print(json.dumps(msgspec.to_builtins(value)))


def warn(message: str) -> None:
    print(f"tachograph: {' '.join(visible(message).splitlines())}", file=sys.stderr)
