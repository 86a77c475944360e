"""Each folder in `formats` holds one record as that format wrote it. The key was made for it. Never change one."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from tachograph.config.paths import home, key_path, store_path
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import Reply
from tachograph.store.opening import open_store
from tachograph.store.sqlite.schema import MIGRATIONS
from tachograph.store.writer import Writer

FORMATS = Path(__file__).parent / "formats"


def holds(value, then):
    """Whether all that was there is still there. A later format may add fields."""
    if isinstance(then, dict):
        return isinstance(value, dict) and all(name in value and holds(value[name], then[name]) for name in then)
    return value == then


@pytest.mark.parametrize("format", range(1, len(MIGRATIONS) + 1))
def test_a_store_of_every_format_opens_whole_verifies_and_grows(cli, format):
    folder = FORMATS / "1"
    home().mkdir(parents=True)
    shutil.copy(folder / "key", key_path())
    with closing(sqlite3.connect(store_path())) as database:
        database.executescript((FORMATS / str(format) / "store.sql").read_text(encoding="utf-8"))

    store = open_store()
    events = [sealed.event() for head in store.heads() for sealed in store.sealed(head.session)]
    for event, line in zip(events, (folder / "events.jsonl").read_bytes().splitlines(), strict=True):
        assert holds(json.loads(msgspec.json.encode(event)), json.loads(line))
    Writer(store, "every-kind").append([Draft(Reply("Later"), Origin("recorder"))])
    assert cli("verify", "--checkpoint", folder / "checkpoint.txt").status == 0
    assert cli("verify", folder / "bundle.zip").status == 0
    assert len(cli("sessions", "--json").rows) == 2
