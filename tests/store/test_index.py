import json
import os
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.commands import bytes_under
from support.logs import FIXTURES, SAMPLES, sample
from tachograph import Forensics
from tachograph.analysis import diagnose
from tachograph.analysis.index import indexing, outlines
from tachograph.analysis.index.search import read_filter, search, terms
from tachograph.config.paths import home, key_path, store_path
from tachograph.ingest.importer import import_paths
from tachograph.model.errors import TachographError
from tachograph.model.payloads import ModelResponse
from tachograph.model.usage import Usage
from tachograph.store.index import EVERY
from tachograph.store.opening import open_store

PLUGIN = """from tachograph import BaseForensicAnalyzer
class Quiet(BaseForensicAnalyzer):
    def analyze(self, history, task_result=None): ...
"""


def index_file():
    return Path(f"{store_path()}-index")


def found(cli, *arguments):
    ran = cli("search", *arguments, "--json")
    assert ran.status == 0, ran.err
    return sorted(match for hit in ran.rows for match in hit["snippet"][1::2])


def test_a_stored_diagnosis_is_reused_only_while_it_holds(cli, monkeypatch):
    run = Forensics("pay")
    run.tool_call("send_payment", {"amount": 5}, {"status": "declined"})
    run.finish("The payment was sent.")
    fresh, calls, real = cli("analyze", "pay", "--json").row, [], diagnose.diagnose
    monkeypatch.setattr(diagnose, "diagnose", lambda *given, **more: calls.append(1) or real(*given, **more))

    def is_reused(*options):
        calls.clear()
        row = cli("analyze", "pay", "--json", *options).row
        assert [one["id"] for one in row["findings"]] == [one["id"] for one in fresh["findings"]] != []
        return not calls

    cli("work", "--once")
    assert is_reused()
    assert cli("analyze", "pay", "--json").row == fresh
    Path("checks.py").write_text(PLUGIN)
    assert not is_reused("--plugin", "checks.py")
    cli("rate", "pay", "down")
    assert not is_reused()
    for file, edit in (
        (index_file(), "UPDATE summaries SET summary = summary || ' '"),
        (store_path(), "UPDATE events SET recorded = 1"),
    ):
        cli("work", "--once")
        assert is_reused()
        with closing(sqlite3.connect(file)) as database, database:
            database.execute(edit)
        assert not is_reused()


@pytest.fixture
def recorded():
    first, second = Forensics("first", "billing"), Forensics("second", "support")
    first.user_message("Refund order 5512 to Zoë's account HF-77310.")
    first.tool_call("refund", {"order": 5512}, {"log": "filler " * 5000 + "\nPermission denied"})
    second.user_message("明日の東京の天気は? Was the permission for refunds denied?")
    return first, second


@pytest.mark.parametrize(
    ("query", "matches"),
    [
        ("REFUND", ["Refund", "refund"]),
        ("refund*", ["Refund", "refund", "refund"]),
        ("hf-77310", ["HF-77310"]),
        ("hf-773*", ["HF-773"]),
        ("5512", ["5512", "5512"]),
        ("ZOË", ["Zoë"]),
        ("東京", ["東京"]),
        ("京東", []),
        ("denied permission", ["Permission", "denied", "denied", "permission"]),
        ('"permission denied"', ["Permission denied"]),
        ("“permission denied”", ["Permission denied"]),
        ("refund OR nothing", []),
        ("text:refund", []),
        ("order:5512", ["order 5512", "order: 5512"]),
        ("usermessage", []),
    ],
)
def test_search(cli, recorded, query, matches):
    assert found(cli, query) == matches


def test_search_filters_and_follows_the_record(cli, recorded):
    assert found(cli, "permission", "--agent", "Support") == ["permission"]
    assert found(cli, "permission", "--kind", "user_message") == ["permission"]
    assert found(cli, "permission", "--session", "fir") == ["Permission"]
    assert found(cli, "permission", "--severity", "high") == found(cli, "permission", "--until", "2020/1/1") == []
    recorded[1].finish("\x1b[2J[bold]Permission[/bold] granted.")
    assert found(cli, "permission", "--agent", "support") == ["Permission", "permission"]
    shown = cli("search", "granted").out
    assert "[bold]Permission" in shown and "\x1b" not in shown
    limited = cli("search", "permission", "--limit", 1, "--json")
    assert len(limited.rows) == 1 and "more than 1" in limited.err


@pytest.mark.parametrize("arguments", [["?!"], ["a" * 2000], ["a", "--since", "03/04/2026"], ["a", "--limit", "0"]])
def test_a_bad_search_gets_a_sentence(cli, recorded, arguments):
    ran = cli("search", *arguments)
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)


def test_a_day_is_whole_however_it_is_spelt():
    for day in ("2026-03-04", " 2026/3/4 ", "2026.03.04", "20260304"):
        where = read_filter({"since": day, "until": day})
        assert (where.since, where.until) == (1772582400, 1772582400 + 86400)


def test_any_text_is_found_by_itself_and_breaks_no_query():
    forensics = Forensics("any", db_path=":memory:")
    store = forensics.recorder.writer.store

    @given(st.text(st.sampled_from("ab1_ \"'*-^:(){}+,\0éßİ東ย\u0301😀"), max_size=12))
    def check(text):
        event = forensics.user_message(text)
        indexing.refresh(store)
        try:
            assert event in [hit.event for hit in search(store.index, text, EVERY, 0, 1000)]
        except TachographError as error:
            assert "letter or digit" in str(error)

    check()


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE summaries SET summary = (SELECT min(summary) FROM summaries)",
        "UPDATE entries SET listing = replace(listing, 'HIGH', 'LOW')",
        "UPDATE entries SET labels = ''",
        "UPDATE entries SET suspicion = -suspicion",
        "DELETE FROM entries WHERE suspicion > 0.5",
        "DELETE FROM summaries",
    ],
)
def test_a_finding_cannot_be_hidden_by_editing_the_index(cli, edit):
    def seen():
        grave = cli("sessions", "--severity", "high", "--json").rows
        return grave, open_store().index.sessions(EVERY, 0, 50)

    cli("demo")
    before = seen()
    assert before[0]
    with closing(sqlite3.connect(index_file())) as database, database:
        assert database.execute(edit).rowcount
    assert seen() == before


def test_it_is_private_rebuilt_at_will_and_idle_when_nothing_changed(cli):
    cli("demo")
    before = cli("sessions", "--json").out
    assert index_file().stat().st_mode & 0o077 == 0 and indexing.outdated(open_store()) == []
    index_file().unlink()
    assert cli("sessions", "--json").out == before
    index_file().write_text("not a database" * 100)
    assert cli("sessions", "--json").out == before


def test_without_the_key_nothing_kept_is_trusted_or_written(cli, recorded):
    key_path().unlink()
    assert found(cli, "zoë") == ["Zoë"] and not index_file().exists()


def test_forgetting_leaves_no_byte_and_keeps_the_rest():
    secret, other = Forensics("secret"), Forensics("other")
    store = secret.recorder.writer.store
    for number in range(20):  # Each refresh makes another segment.
        secret.user_message(f"zzyzxqv {number}")
        other.user_message(f"kept {number}")
        indexing.refresh(store)
    epoch = store.index.epoch()
    store.index.forget([secret.recorder.writer.session])
    assert b"yzxqv" in bytes_under(home())
    assert b"yzxqv" not in b"".join(path.read_bytes() for path in home().glob("*-index*"))
    indexing.refresh(store)
    assert len(search(store.index, "kept", EVERY, 0, 100)) == 20
    assert not store.index.put([], epoch), "what was read before the erasure must be refused"


def test_an_erasure_unindexes_only_its_volume_and_changes_no_other_answer(cli, monkeypatch):
    def pages():
        return [hit.event for at in range(0, 18, 4) for hit in search(store.index, "kept", EVERY, at, 4)]

    monkeypatch.setattr("tachograph.store.sqlite.words._FULL", 6)
    said = {name: [Forensics(name).user_message(f"kept {name}yzxqv") for _ in range(3)] for name in "abcdef"}
    indexing.refresh(store := open_store())
    assert pages() == [event for events in said.values() for event in events][::-1]
    assert cli("erase", "c").status == 0
    assert [head.name for head in outlines.behind(store)][1:] == ["d"]
    assert b"cyzxqv" not in bytes_under(home())
    indexing.refresh(store)
    assert pages() == [event for name in "abdef" for event in said[name]][::-1]
    assert store.index.count(terms("kept"), EVERY, None) == 15


@pytest.mark.parametrize("together", [True, False])
def test_a_response_that_a_fork_repeats_is_billed_once(together):
    for name, responses in (("parent", "a"), ("fork", "ab")):
        forensics = Forensics(name)
        for id in responses:
            forensics.recorder.record(ModelResponse("m", response_id=id, usage=Usage(10, 1, cost_usd=1.0)))
        if not together:
            indexing.refresh(open_store())
    store = open_store()
    indexing.refresh(store)
    assert [(one.cost_usd, one.input_tokens) for one in store.index.measures(["model"], EVERY)] == [(2, 20)]


def test_phrase_matches_come_first_with_a_total_a_date_and_an_agent(cli):
    Forensics("old", "builder").user_message("Error: File has not been read yet.")
    for number in range(5):
        Forensics(f"new {number}").user_message("I have not read the file yet; it has been moved.")
    ran = cli("search", *["File", "has", "not", "been", "read", "yet"], "--limit", 3, "--json")
    assert [hit["snippet"][1] for hit in ran.rows] == ["File has not been read yet", "not", "not"]
    assert (ran.rows[0]["agent"], ran.rows[0]["time"] > 0, "6 in all" in ran.err) == ("builder", True, True)
    pages = [search(open_store().index, "file has not been", EVERY, offset, 2) for offset in (0, 2, 4, 6)]
    assert len({hit.event for page in pages for hit in page}) == sum(map(len, pages)) == 6


def test_search_and_the_list_do_not_wait_for_a_diagnosis(cli, recorded, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(indexing, "entry", None)
        patch.setattr("tachograph.cli.commands.sessions._EVENTS_AT_ONCE", 0)
        assert found(cli, "permission", "--agent", "support", "--since", "1h") == ["permission"]
        ran = cli("sessions")
        assert (ran.out.count("WAITING"), "2 sessions not diagnosed" in ran.err) == (2, True)
    assert "WAITING" not in cli("sessions").out


def test_an_index_that_was_extended_finds_what_one_built_afresh_does(cli, monkeypatch):
    def hits():
        return sorted((hit["event"], *hit["snippet"]) for hit in cli("search", "t*", "--limit", 999, "--json").rows)

    chance = random.Random(3)
    for name in (name for name in SAMPLES if name.endswith(".jsonl")):
        lines = (FIXTURES / name).read_text().splitlines(keepends=True)
        path = sample(name)
        for cut in (chance.randint(2, max(2, len(lines))), len(lines)):
            path.write_text("".join(lines[:cut]))
            cli("ingest", path)
    extended = cli("sessions", "--json").out, hits()
    for path in home().glob("*-index*"):
        path.unlink()
    assert (cli("sessions", "--json").out, hits()) == extended and len(extended[1]) > 20


def chat_log(name, *texts):
    lines = [
        {"type": "user", "sessionId": name, "uuid": f"u{at}", "parentUuid": None, "message": {"content": text}}
        for at, text in enumerate(texts)
    ]
    (path := Path(f"{name}.jsonl")).write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return path


@pytest.mark.parametrize("held", [1, 10**6])
def test_an_import_indexes_without_reading_back(cli, monkeypatch, held):
    monkeypatch.setattr("tachograph.ingest.feed._BATCH_EVENTS", 2)
    monkeypatch.setattr(outlines, "_HELD_SIZE", held)
    monkeypatch.setattr(outlines, "_part", None)
    for count in (5, 9):
        assert cli("ingest", chat_log("s", *(f"zebra {number}" for number in range(count)))).status == 0
        assert found(cli, "zebra") == ["zebra"] * count
    (listing,), _ = (store := open_store()).index.sessions(EVERY, 0, 9)
    assert (listing.events, listing.version) == (9, store.head("s").version)


@pytest.mark.parametrize(("held", "segment"), [(1, 1), (1, 10**6), (10**6, 1)])
@pytest.mark.parametrize("batch", [1, 2000])
def test_a_secret_that_is_recognised_late_in_an_import_is_not_indexed(cli, monkeypatch, batch, held, segment):
    monkeypatch.setattr("tachograph.ingest.feed._BATCH_EVENTS", batch)
    monkeypatch.setattr(outlines, "_HELD_SIZE", held)
    monkeypatch.setattr(outlines, "_SEGMENT_SIZE", segment)
    cli("ingest", chat_log("s", "try 9zq7xk2vw8yj", "zebra", "DB_PASSWORD=9zq7xk2vw8yj", "zebra"))
    assert b"q7xk2vw8yj" not in bytes_under(home())
    assert (found(cli, "zebra"), found(cli, "try")) == (["zebra"] * 2, ["try"])
    assert open_store().index.count(terms("9zq7xk2vw8yj"), EVERY, None) == 0


def test_what_is_erased_before_an_import_has_indexed_it_stays_out(cli):
    outliner = outlines.Outliner(store := open_store(create=True))
    import_paths(store, [chat_log("s", "zebra 9zq7xk2vw8yj")], outliner=outliner)
    assert cli("erase", "s").status == 0
    outliner.flush()
    assert b"q7xk2vw8yj" not in bytes_under(home())


def test_a_filtered_search_follows_what_any_process_adds(cli):
    store, where = open_store(create=True), read_filter({"format": "claude-code"})
    for number, index in enumerate([lambda: indexing.refresh(store), lambda: cli("work", "--once")] * 2):
        assert store.index.count(terms("zebra"), where, None) == number
        import_paths(store, [chat_log(f"s{number}", "zebra")])
        index()
    assert store.index.count(terms("zebra"), read_filter({"format": "codex"}), None) == 0


def test_every_core_gives_what_one_does(cli, monkeypatch):
    def result(*store):
        counts = cli("ingest", FIXTURES, "--json", *store).row
        return counts, sorted(cli("sessions", "--json", *store).out.splitlines()), cli("verify", *store).out

    alone = result("--db", "alone.db")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2}, raising=False)
    monkeypatch.setattr("tachograph.cli.commands.ingest._WORTH_SPREADING", 0)
    monkeypatch.setattr("tachograph.cli.indexed._WORTH_SPREADING", 0)
    assert result() == alone
