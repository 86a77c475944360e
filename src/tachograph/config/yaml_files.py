"""Reading files of rules quickly, for a process that starts afresh on every call."""

import marshal
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tachograph.model.event import stable_id
from tachograph.model.values import Json


def parsed(path: Path, parse: Callable[[Path], Json], cache: Path | None) -> Json:
    """With a cache folder, a text is parsed only once: YAML would take half of a hook's time."""
    if cache is None:
        return parse(path)
    kept, text = cache / stable_id(path), path.read_bytes()
    with suppress(OSError, ValueError, EOFError, TypeError):
        source, value = marshal.loads(kept.read_bytes())
        if source == text:
            return value
    value = parse(path)
    with suppress(OSError, ValueError):
        for folder in (cache.parent, cache):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = kept.with_suffix(f".{os.getpid()}")
        draft.write_bytes(marshal.dumps((text, value)))
        draft.replace(kept)
    return value


def shipped_yaml(path: Path) -> Json:
    """One of our own files. A user's needs the limits that `settings` sets."""
    import yaml

    return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
