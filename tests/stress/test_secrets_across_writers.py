"""A secret that one process has redacted by its name is known to the next, though the store does not hold it."""

from pathlib import Path

import pytest

from support.commands import bytes_under
from support.load import log_line
from tachograph.config.paths import home
from tachograph.evidence.redaction import FINGERPRINT
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import ToolCall, UserMessage
from tachograph.store.erasure import erase
from tachograph.store.opening import open_store
from tachograph.store.writer import Writer, clues_bookmark

SECRET = "plum-4711-orchard"


def write(writer, payload):
    writer.append([Draft(payload, Origin("test"))])


@pytest.mark.parametrize("secret", [SECRET, 'tr0ub"4dor&3', "correct horse battery staple", "grüße-aus-Köln"])
@pytest.mark.parametrize("setting", ["{}", "try\n{}.", "bo:{}@host", "('{}')"])
def test_earlier_and_later_writers_know_it(secret, setting):
    store = open_store(create=True)
    earlier = Writer(store, "s")
    write(earlier, UserMessage("hello"))
    write(Writer(store, "s"), ToolCall("login", {"password": secret}))
    for writer in (earlier, Writer(open_store(), "s")):
        write(writer, UserMessage(setting.format(secret)))
    marks = [FINGERPRINT.findall(event.content) for event in store.sealed("s")]
    assert marks[1] == marks[2] == marks[3] != []
    assert secret.encode() not in bytes_under(home())


def test_importing_again_adds_only_what_is_new(cli):
    """The first line is stored before the second shows what it is."""
    log = Path("log.jsonl")
    log.write_text(log_line(f"first {SECRET}", "1") + log_line(f"DB_PASSWORD={SECRET}", "2"))
    cli("ingest", log)
    log.write_text(log.read_text() + "\n")
    cli("ingest", log)
    Path("more.jsonl").write_text(log_line(f"again {SECRET}", "3"))
    cli("ingest", "more.jsonl")
    assert [SECRET in event.content for event in open_store().sealed("log")] == [False, False, False]


def test_clues_are_kept_only_of_secrets_that_turned_up_and_go_with_the_session():
    store = open_store(create=True)
    writer = Writer(store, "s", environment={"SHOP_TOKEN": SECRET})
    write(writer, UserMessage("hello"))
    assert not store.bookmark(clues_bookmark("s"))
    write(writer, UserMessage(SECRET))
    assert store.bookmark(clues_bookmark("s"))
    erase(store, ["s"])
    assert not store.bookmark(clues_bookmark("s"))
