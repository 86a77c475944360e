"""What the gate could not record at the time, kept beside the store until it can be entered there as a gap.

A note holds no arguments and no results, as nothing could redact or erase them here.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tachograph.config.paths import home, store_path
from tachograph.model.event import stable_id

if TYPE_CHECKING:
    from tachograph.store.protocol import Store

_AT_ONCE = 200


class Missed(NamedTuple):
    folder: str
    session: str
    what: str


def note(missed: Missed) -> None:
    with suppress(OSError):
        place = Path(missed.folder)
        for each in (place.parents[1], place.parent, place):
            each.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = place / f"{time.time_ns()}-{os.getpid()}"
        with draft.open("w") as file:
            json.dump([missed.session, missed.what, time.time()], file)
            file.flush()
            os.fsync(file.fileno())
        draft.rename(draft.with_suffix(".json"))


def waiting() -> list[Path]:
    return sorted(folder().glob("*.json"))


def enter(store: "Store") -> None:
    """Call it outside a transaction. A note that is entered twice counts once."""
    from tachograph.model.event import Draft, Origin
    from tachograph.model.payloads import Gap
    from tachograph.model.routes import HOOK
    from tachograph.store.writer import Writer

    if not (files := waiting()[:_AT_ONCE]):
        return
    with store.transaction():
        for name, session, what, when in _read(files):
            gap = Gap(1, f"the gate could not record {what}, as the store was locked or unusable")
            Writer(store, session).append([Draft(gap, Origin(HOOK), f"missed/{name}", when)])
    store.sync()
    for file in files:
        file.unlink(missing_ok=True)


def _read(files: list[Path]) -> Iterator[tuple[str, str, str, float]]:
    for file in files:
        with suppress(OSError, ValueError, TypeError):
            session, what, when = json.loads(file.read_bytes())
            yield file.stem, session, what, when


def folder() -> Path:
    return home() / "gate" / f"missed-{stable_id(store_path())[:8]}"
