import io
import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from unicodedata import normalize
from urllib.parse import quote

import pytest

from support.commands import bytes_under, write_lines
from tachograph import Forensics
from tachograph.config.paths import home, store_path
from tachograph.evidence.personal import FINGERPRINT
from tachograph.pipeline.erasing import Outlet, register
from tachograph.store.opening import open_store

ADDRESS = "zoë.k@example.com"


def chat(name, text="Hello", days_ago=0):
    message = {"role": "user", "content": text, "timestamp": time.time() // 1 - days_ago * 86400}
    return write_lines(f"{name}.jsonl", [{"id": name, "messages": [message]}])


def test_a_value_is_in_no_byte_of_any_file_afterwards(cli):
    live = Forensics(f"ticket {ADDRESS}", agent=ADDRESS)
    for step in range(60):
        live.user_message(f"Write to {ADDRESS.upper()} about part {step}")
        live.tool_call(
            "send", {ADDRESS: json.dumps(ADDRESS), "url": "?to=zo%C3%AB.k%40example.com"}, f"{ADDRESS} " * 200
        )
    log = chat("imported", f"I am {ADDRESS}")
    for command in (["ingest", log], ["sessions"], ["search", "example"]):
        cli(*command)
    assert b"example.com" in bytes_under(home())
    assert cli("erase", "--value", ADDRESS).status == 0
    assert b"example" not in bytes_under(home()).lower()
    assert live.events()[0].input_data == {"text": "Write to [erased] about part 0"}
    assert "Content was erased from 181 events" in cli("verify").out
    assert cli("ingest", log, "--json").row["new_events"] == 0
    assert b"example" not in bytes_under(home()).lower()


def test_a_name_is_erased_in_capitals_and_with_its_accents_apart(cli):
    name = "Jürgen Müßig"
    Forensics("s").decision("greet", [name, name.upper(), normalize("NFD", name), quote(normalize("NFD", name))])
    cli("erase", "--value", name)
    assert Forensics("s").events()[0].input_data == ["[erased]"] * 4


def test_an_erased_session_verifies_and_shows_the_erasure(cli):
    shared = "shared text " * 200
    Forensics("gone").tool_call("look", shared, "private text " * 200)
    Forensics("kept").decision("look", shared)
    id = cli("analyze", "gone", "--json").row["session"]
    assert cli("erase", "gone", "--reason", "request 88").out.startswith("Erased content from 2 events in 1 session.")
    assert b"private" not in bytes_under(home())
    assert Forensics("kept").events()[0].input_data == shared
    assert cli("verify", "--json").row["erased"] == 2
    assert [event["kind"] for event in cli("show", id, "--json").rows] == ["erased", "erased", "erasure"]
    shown = cli("show", id).out
    assert "request 88" in shown
    assert "No fault" not in shown
    assert "0 events" in cli("erase", id).out


def test_erasures_follow_one_another(cli, monkeypatch):
    forensics = Forensics("s")
    forensics.decision("reply", {"phone": 5551234, "text": "alpha beta"})
    cli("erase", "--value", "alpha", "--reason", "alpha asked, as did beta")
    for value in ("beta", "5551234", "text"):
        monkeypatch.setattr("sys.stdin", io.StringIO(value + "\r\n"))
        assert cli("erase", "--value", "-").status == cli("verify").status == 0
    assert forensics.events()[0].input_data == {"phone": "[erased]", "[erased]": "[erased] [erased]"}
    assert b"alpha" not in bytes_under(home())
    assert cli("erase", "s").status == cli("verify").status == 0


@pytest.mark.parametrize("what", [["s"], ["--value", "alpha"]])
def test_a_row_that_was_doubled_is_erased_twice(cli, what):
    Forensics("s").decision("pay 250 to alpha")
    with closing(sqlite3.connect(store_path())) as database, database:
        database.execute("CREATE TEMP TABLE copies AS SELECT * FROM events")
        database.execute("UPDATE copies SET position = NULL")
        database.execute("INSERT INTO events SELECT * FROM copies")
    assert cli("erase", *what).status == 0
    assert b"alpha" not in bytes_under(home())
    assert cli("verify").status == 1


def test_erasing_does_not_launder_an_edit(cli):
    Forensics("s").decision("pay 250 to alpha")
    with closing(sqlite3.connect(store_path())) as database, database:
        database.execute("UPDATE events SET content = replace(content, '250', '25')")
    cli("erase", "--value", "alpha")
    assert cli("verify").status == 1


def test_a_value_is_erased_from_a_session_s_id(cli):
    logs = [chat(name) for name in ("first", "ticket-ana@example.com", "next", "ana@example.com")]
    for command in (["ingest", *logs], ["sessions"], ["checkpoint", "-o", "before.txt"]):
        cli(*command)
    erased = cli("erase", "--value", "ana@example.com", "--json")
    ids = [row["session"] for row in erased.rows]
    assert (erased.status, [id[:5] for id in ids]) == (0, ["anon-", "anon-"])
    assert cli("ingest", *logs, "--json").row["new_events"] == 0
    assert sorted(row["session"] for row in cli("sessions", "--json").rows) == sorted([*ids, "first", "next"])
    assert b"example" not in bytes_under(home())
    assert cli("verify", "--checkpoint", "before.txt").status == 0
    assert cli("show", ids[1], "--json").rows == cli("show", "ana@example.com", "--json").rows != []
    assert cli("bundle", ids[0], "-o", "b.zip").status == cli("verify", "b.zip").status == 0


def test_erasing_an_id_does_not_launder_the_seals_that_name_it(cli):
    cli("ingest", chat("ana@example.com"), chat("next"))
    with closing(sqlite3.connect(store_path())) as database, database:
        database.execute("UPDATE sessions SET name = 'forged' WHERE session = 'next'")
    cli("erase", "--value", "ana@example.com")
    assert "session next: its seal was changed" in cli("verify").out


def test_too_little_to_go_by_is_refused(cli):
    cli("ingest", chat("s"))
    assert cli("erase", "--value", "a").status == cli("erase").status == 2


def test_a_dry_run_and_a_hold_erase_nothing(cli):
    cli("ingest", chat("s", "precious"))
    assert "Would erase content from 1 event" in cli("erase", "s", "--dry-run").out
    cli("hold", "s")
    assert cli("erase", "s").status == cli("erase", "--value", "precious").status == 1
    assert "precious" in cli("show", "s").out
    cli("hold", "s", "--release")
    assert cli("erase", "s").status == cli("verify").status == 0


def test_prune_follows_the_setting_and_respects_holds(cli):
    cli("ingest", *(chat(name, f"words-{name}", days) for name, days in [("old", 400), ("held", 400), ("new", 30)]))
    cli("hold", "held")
    assert cli("prune").status == 2
    (home() / "tachograph.yaml").write_text("retention: {days: 365}")
    assert cli("prune").status == cli("verify").status == 0
    assert [f"words-{name}".encode() in bytes_under(home()) for name in ("old", "held", "new")] == [False, True, True]
    assert "six months" in cli("prune", "--days", 7).err
    assert b"words-new" in bytes_under(home())
    cli("prune", "--days", 7, "--yes")
    assert b"words-new" not in bytes_under(home())


@pytest.mark.parametrize(
    ("value", "redacted"),
    [
        ("mail ana@example.com or call +44 20 7946 0958", "mail X or call X"),
        ("card 4111 1111 1111 1111, IBAN GB82WEST12345698765432, SSN 123-45-6789", "card X, IBAN X, SSN X"),
        (
            {"first_name": "Ana", "billingAddress": {"city": "Leeds"}},
            {"first_name": "X", "billingAddress": {"city": "X"}},
        ),
        ('{"last_name": "Kim", "order": "4111111111111112"}', '{"last_name": "X", "order": "4111111111111112"}'),
        ("?to=ana%40example.com josé@exämple.de 020 7946 0958", "?to=X X X"),
        ({"card": 4111111111111111, "order": 4111111111111112}, {"card": "X", "order": 4111111111111112}),
        ("git@example.com:a/b at 2026-01-02 10:00", "git@example.com:a/b at 2026-01-02 10:00"),
    ],
)
def test_personal_data_is_redacted_before_storage_by_a_setting(monkeypatch, value, redacted):
    Forensics("default").decision("x", value)
    monkeypatch.setenv("TACHOGRAPH_REDACTION__PERSONAL", "true")
    Forensics("private").decision("x", value)
    assert Forensics("default").events()[0].input_data == value
    assert json.loads(FINGERPRINT.sub("X", json.dumps(Forensics("private").events()[0].input_data))) == redacted


@pytest.mark.parametrize("value", ["ana@example.com", "Jürgen Müßig", "Иван Петров", "山田太郎さん", 'say "hi" to Bo'])
def test_an_erased_value_is_kept_out_of_what_comes_later_until_it_is_allowed_again(cli, value):
    cli("ingest", chat("first", f"I am {value}"))
    cli("erase", "--value", value)
    forms = [f"To:\n{value.upper()}, hello", json.dumps({"to": value}), f"?to={quote('to ' + value)}&a"]
    Forensics("later").decision("write", forms)
    cli("ingest", chat(value, f"I am {value}"))
    assert Forensics("later").events()[0].input_data == [
        "To:\n[erased], hello",
        '{"to": "[erased]"}',
        "?to=to%20[erased]&a",
    ]
    assert value.encode() not in bytes_under(home())
    assert cli("verify").status == cli("erase", "--value", value, "--allow-again").status == 0
    Forensics("allowed").decision("write", value)
    assert Forensics("allowed").events()[0].input_data == value


def test_only_whole_words_are_erased(cli):
    texts = ["benchmark", "Markdown", "Mark's", "to_mark", json.dumps("Dear\nMark")]
    Forensics("s").decision("write", texts)
    cli("erase", "--value", "Mark")
    Forensics("s").decision("write", texts)
    left = ["benchmark", "Markdown", "[erased]'s", "to_[erased]", json.dumps("Dear\n[erased]")]
    assert [event.input_data for event in Forensics("s").events() if event.action == "write"] == [left, left]


def test_a_numbered_listing_and_a_partly_redacted_copy_are_erased(cli):
    address, dsn = "Ana Okafor\n12 Elm Road\nLeeds", "postgres://okafor:Zq8xT2mLp9vK@db.okafor.example/shop"
    listings = [
        "     1→Ana Okafor\n     2→12 Elm Road\n     3→Leeds",
        "a.txt:7:Ana Okafor\r\na.txt-8-12 Elm Road\r\n9\tLeeds",
    ]
    Forensics("s").decision("read", [*listings, address, f"url: {dsn}"])
    for value in (address, dsn):
        assert cli("erase", "--value", value).status == 0
    assert b"okafor" not in bytes_under(home()).lower()


def test_erasure_reaches_the_files_of_sinks_and_names_the_other_sinks(cli):
    parquet = pytest.importorskip("pyarrow.parquet")
    Path("logs").mkdir()
    for log in (chat("one", "I am ana@example.com"), chat("two", "private words"), chat("three", "the rest")):
        log.rename(f"logs/{log}")
    sinks = [{"type": "jsonl", "path": "out/events.jsonl", "send": ["events", "turn_summaries"]}]
    sinks += [{"type": "parquet", "path": "out/parts"}, {"type": "sqlite", "path": "out/copy.db"}]
    Path("flow.yaml").write_text(
        json.dumps({"pipelines": [{"name": "p", "source": {"type": "replay", "path": "logs"}, "sinks": sinks}]})
    )
    assert cli("watch", "--config", "flow.yaml", "--once").status == 0
    register(open_store(), Outlet("webhook", "webhook https://hooks.example"))

    def kept():
        return bytes_under("out") + str(parquet.read_table("out/parts").to_pylist()).encode()

    assert kept().count(b"ana@example.com") > 3
    for what in (["--value", "ana@example.com"], ["two"]):
        ran = cli("erase", *what)
        assert (ran.status, "not erased from the sink webhook" in ran.err) == (0, True)
    assert (b"ana@" in kept(), b"private" in kept(), kept().count(b"the rest") > 3) == (False, False, True)
    assert cli("verify", "--db", "out/copy.db").status == 0


def test_a_secret_that_is_named_later_is_taken_out_of_earlier_events(cli):
    secret = "Zq8xT2mLp9vK"
    Forensics("s").tool_call("run", "cat notes", f"{secret} " + "and more " * 1000)
    Forensics("s").decision("try", secret)
    assert cli("search", secret, "--json").rows and cli("checkpoint", "-o", "before.txt").status == 0
    Forensics("s").decision("set", f"DB_PASSWORD={secret}")
    assert secret.lower().encode()[1:] not in bytes_under(home()).lower()
    assert cli("verify", "--checkpoint", "before.txt").status == 0
    assert len(cli("search", "more", "--json").rows) == 1
    assert "erasure" not in cli("show", "s", "--json").out, "it must not make the record count as incomplete"
