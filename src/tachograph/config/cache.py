"""What a hook would otherwise work out at each start."""

import marshal
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tachograph.model.values import Json


def cached(file: Path, source: Json, make: Callable[[], Json]) -> Json:
    """What `make` returned when `source` was last the same."""
    with suppress(OSError, ValueError, EOFError, TypeError):
        kept_source, value = marshal.loads(file.read_bytes())
        if kept_source == source:
            return value
    value = make()
    with suppress(OSError, ValueError):
        for folder in (file.parents[1], file.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = file.with_suffix(f".{os.getpid()}")
        try:
            draft.write_bytes(marshal.dumps((source, value)))
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)  # On a full disk, each start would leave one.
    return value
