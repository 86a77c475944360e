import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from support import ROOT
from support.commands import bytes_under, write_lines
from support.logs import sample
from tachograph.config.paths import home
from tachograph.ingest import containers, importer
from tachograph.ingest.containers import Record
from tachograph.ingest.feed import Feed
from tachograph.ingest.importer import Importer
from tachograph.ingest.mapping import find_mapping
from tachograph.store import reading
from tachograph.store.opening import open_store, scratch_store

MAPPING = """\
name: my-agent
detect: record.run && record.event
session: record.run
time: record.at
first:
  - when: record.event == 'said'
    emit: reply
    fields: {text: record.text}
"""


def said(text, **fields):
    return {"run": "r1", "event": "said", "at": "2026-03-01T10:00:00Z", "text": text, **fields}


def mapping_file(text=MAPPING, name="mine.yaml"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def texts(store):
    return [event.payload.text for event in reading.load(store, "r1").events]


def test_a_mapping_in_the_home_folder_is_detected_like_any_other(cli):
    log = write_lines("run.jsonl", [said("Hello"), said("Bye")])
    assert cli("analyze", log).status == 2
    mapping_file(name=home() / "mappings/mine.yaml")
    assert cli("analyze", log, "--json").row["format"] == "my-agent"
    assert "my-agent" in cli("mapping").out


def test_records_that_no_rule_knows_are_kept_with_one_warning(cli):
    log = write_lines("run.jsonl", [said("Hello"), said("?", event="sang"), said("?", event="danced")])
    ran = cli("ingest", log, "--mapping", mapping_file(), "--json")
    assert (ran.row["new_events"], ran.err.count("\n"), "kept 2 records" in ran.err) == (3, 1, True)


def test_a_changed_mapping_reads_unchanged_files_again(cli):
    log = write_lines("run.jsonl", [said("Hello"), said("Bye")])
    for text, new in ((MAPPING, 2), (MAPPING, 0), (MAPPING.replace("record.text", "lower(record.text)"), 2)):
        assert cli("ingest", log, "--mapping", mapping_file(text), "--json").row["new_events"] == new


def test_trying_a_mapping_shows_what_it_left_and_stores_nothing(cli):
    secret = "ghp_" + "a1B2" * 9
    records = [said("Hello", mood="glad"), said([1]), *[{"run": "r1", "event": "ran", "with": secret}] * 2]
    ran = cli("mapping", mapping_file(), write_lines("run.jsonl", records), "--json")
    assert (ran.status, ran.row["events"]) == (1, {"unknown": 3, "reply": 1})
    assert [(one["count"], one["where"]) for one in ran.row["unmapped"]] == [(2, "line 3"), (1, "line 2")]
    assert "Expected `str`" in ran.row["unmapped"][1]["why"]
    assert ran.row["unused_fields"] == {"record.mood": 1}
    assert secret not in ran.out + cli("mapping", "mine.yaml", "run.jsonl").out
    assert cli("mapping", "mine.yaml", write_lines("good.jsonl", [said("Hi")])).status == 0
    assert not home().exists()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("emit: reply", "emit: replly", "did you mean 'reply'"),
        ("{text:", "{txt:", "did you mean 'text'"),
        ("session:", "sesion:", "did you mean 'session'"),
        ("record.text", "record..text", "column"),
        ("record.text", "upper(record.text)", "no function upper()"),
        ("record.at", "match(record.at, '(')", "regular expression"),
        ("time:", "reader: os\ntime:", "no reader 'os'"),
        ("time:", "session:", "'session' is given twice"),
        ("time: record.at", "let: &a {again: *a}", "aliases"),
        ("record.at", "!!python/object/apply:os.getcwd []", "constructor"),
        ("record.at", "[" * 60 + "]" * 60, "nested deeper than 50"),
        ("record.at", "(" * 5000 + "record" + ")" * 5000, "nested too deeply"),
        ("time:", "companions: /etc/*\ntime:", "relative"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_in_a_mapping_is_named(cli, old, new, cause):
    ran = cli("mapping", mapping_file(MAPPING.replace(old, new)))
    assert (ran.status, ran.err.count("\n")) == (2, 1)
    assert cause in ran.err


@pytest.mark.parametrize("sql", ["DELETE FROM sessions", "UPDATE sessions SET name = 1", "ATTACH 'made.db' AS other"])
def test_a_mappings_sql_can_only_read(cli, sql):
    database = sample("goose/ledger.sql")
    before = bytes_under("goose")
    mapping = mapping_file(f"name: x\ndetect: record.sqlite_tables\nsql: {{rows: {json.dumps(sql)}}}")
    assert cli("ingest", database, "--mapping", mapping).status == 2
    assert (bytes_under("goose"), Path("made.db").exists()) == (before, False)


def test_rows_that_are_still_in_the_journal_of_an_open_database_are_found(cli):
    path = sample("goose/ledger.sql")
    with closing(sqlite3.connect(path, isolation_level=None)) as goose:
        for _ in range(2):
            goose.execute("INSERT INTO usage_ledger VALUES ('20260301_2', 'gpt-5', 1000, 1)")
            cli("ingest", path)
    assert cli("sessions", "--json").row["usage"]["input_tokens"] == 2300


def test_a_parent_is_named_by_its_key_and_kind(cli):
    mapping = mapping_file(MAPPING + "key: record.id\nparent: concat(record.inside, '/reply')\n")
    cli("ingest", write_lines("run.jsonl", [said("a", id=1), said("b", id=2, inside=1)]), "--mapping", mapping)
    outer, inner = reading.load(open_store(), "r1").events
    assert (outer.parent, inner.parent) == (None, outer.id)


def test_two_rules_that_share_a_key_do_not_revise_each_other():
    rules = "all: [{emit: reply, fields: {text: record.text}}, {emit: reply, fields: {text: record.event}}]"
    store, mapping = scratch_store(), find_mapping(str(mapping_file(MAPPING.partition("first")[0] + rules)))
    Feed(store, "stream", mapping).push([Record(said("Hello"))])
    assert texts(store) == ["Hello", "said"]


def test_a_streams_bookmark_holds_no_secret():
    secret, store = "ghp_" + "a1B2" * 9, scratch_store()
    mapping = find_mapping(str(mapping_file(MAPPING + "carry: {last: record.text}")))
    Feed(store, "stream", mapping, bookmark="b").push([Record(said(secret))], 1)
    assert "last" in store.bookmark("b")
    assert secret not in store.bookmark("b")


def test_a_secret_met_in_one_file_of_a_session_is_redacted_in_the_next(cli):
    write_lines("logs/1.jsonl", [said("DB_PASSWORD=Zq8xT2mLp9vK")])
    write_lines("logs/2.jsonl", [said("I typed Zq8xT2mLp9vK in.")])
    assert cli("ingest", "logs", "--mapping", mapping_file(), "--json").row["new_events"] == 2
    assert b"Zq8xT2mLp9vK" not in bytes_under(home())


def test_a_followed_file_is_read_from_where_it_was_left_until_it_is_replaced(monkeypatch):
    store, opened = scratch_store(), []
    follower = Importer(store, find_mapping(str(mapping_file())), following=True)
    real = importer.open_log
    monkeypatch.setattr(importer, "open_log", lambda *given: opened.append(1) or real(*given))
    path, third = write_lines("run.jsonl", [said("één"), said("two")]), json.dumps(said("three")) + "\n"
    for piece, new in (("", 2), ("", 0), (third[:20], 0), (third[20:], 1)):
        with path.open("a") as file:
            file.write(piece)
        imported = follower.read([path])
        assert (imported.events, imported.warnings) == (new, [])
    assert (len(opened), reading.load(store, "r1").events[-1].origin.line) == (1, 3)
    write_lines(path, [said(f"anew {number}") for number in range(4)])
    assert follower.read([path]).events == 4
    assert texts(store)[2:4] == ["three", "anew 0"]


@pytest.mark.parametrize("restarted", [False, True])
def test_a_nameless_log_met_at_its_first_line_is_one_session_and_the_next_like_it_another(restarted):
    store = scratch_store()
    path, follower = Path("chat.jsonl"), Importer(store, following=True)

    def read(*said):
        path.write_text("".join(json.dumps({"role": "user", "content": text}) + "\n" for text in said))
        return (Importer(store) if restarted else follower).read([path])

    (first,) = read("hello").sessions
    assert read("hello", "one").sessions == {first: 1}
    follower = Importer(store, following=True)
    assert read("hello", "one", "two").sessions == {first: 1}
    assert read("hello").events == 0
    assert sorted(read("hello", "anew").sessions.values()) == [0, 2]


@pytest.mark.parametrize("ending", [".jsonl", ".ndjson"])
def test_a_rotated_log_is_not_a_second_session(cli, ending):
    path = sample("antigravity/transcript.jsonl")
    path = path.rename(path.with_suffix(ending))
    cli("ingest", path)
    assert cli("ingest", path.rename(f"{path}.1"), "--json").row["new_events"] == 0


@pytest.mark.parametrize("text", ['{"role": "user", "content": "%s"}', '[\n{"role": "user",\n"content": "%s"}\n]'])
def test_a_line_or_a_document_over_the_limit_is_refused(cli, monkeypatch, text):
    monkeypatch.setattr(containers, "MAX_RECORD_SIZE", 1000)
    Path("a.json").write_text(text % ("x" * 990))
    ran = cli("ingest", "a.json")
    assert (ran.status, "over the limit" in ran.err) == (2, True)


EVERYWHERE = {
    ".claude/projects/-app/cc-1.jsonl": "claude-code/transcript.jsonl",
    ".codex/sessions/2026/03/01/rollout-1.jsonl": "codex/fork.jsonl",
    ".gemini/tmp/p/chats/session-1.jsonl": "gemini-cli/journal.jsonl",
    ".gemini/antigravity-cli/brain/b/.system_generated/logs/transcript.jsonl": "antigravity/transcript.jsonl",
    ".copilot/session-state/cop-1/events.jsonl": "copilot-cli/events.jsonl",
    ".cline/data/sessions/cline-1/cline-1.messages.json": "cline/cline-1.messages.json",
    ".continue/sessions/con-1.json": "continue/session.json",
    ".cursor/projects/app/agent-transcripts/t/t.jsonl": "cursor-transcript/transcript.jsonl",
    ".openhands/conversations/c0ffee": "openhands/c0ffee",
    ".local/share/goose/sessions/sessions.db": "goose/ledger.sql",
    ".local/share/opencode/opencode.db": "opencode/database.sql",
    ".local/share/opencode/storage": "opencode/storage",
    "code/app/.aider.chat.history.md": "aider/history.md",
    "{settings}/Code/User/workspaceStorage/w/chatSessions/vs-1.jsonl": "copilot-vscode/journal.jsonl",
    "{settings}/Code/User/globalStorage/saoudrizwan.claude-dev/tasks": "cline-tasks/tasks",
    "{settings}/Cursor/User/globalStorage/state.vscdb": "cursor/state.sql",
    "{data}/amazon-q/data.sqlite3": "amazon-q/data.sql",
}


@pytest.mark.parametrize(
    ("system", "settings", "data"),
    [
        ("linux", ".config", ".local/share"),
        ("darwin", "Library/Application Support", "Library/Application Support"),
        ("win32", "AppData/Roaming", "AppData/Local"),
    ],
)
def test_ingest_with_no_path_imports_what_detect_finds(cli, monkeypatch, tmp_path, system, settings, data):
    monkeypatch.setenv("HOME", str(tmp_path / "a [home] of $mine"))
    monkeypatch.setenv("TACHOGRAPH_HOME", str(tmp_path / "store"))
    assert "No agent's logs" in cli("detect").out
    assert "No agent's logs" in cli("ingest").out
    for place, name in EVERYWHERE.items():
        sample(name, Path.home() / place.format(settings=settings, data=data))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        found, imported = cli("detect", "--json").rows, cli("ingest", "--json")
    assert {row["format"] for row in found} == {name.partition("/")[0] for name in EVERYWHERE.values()}
    assert (imported.row["sessions"], imported.row["other_files"], imported.err) == (len(EVERYWHERE), 0, "")
    assert {row["status"] for row in cli("sessions", "--json").rows} == {"completed"}


def test_an_agents_own_variable_moves_its_logs(cli, monkeypatch):
    sample("codex/fork.jsonl", "elsewhere/sessions/rollout-1.jsonl")
    monkeypatch.setenv("CODEX_HOME", str(Path("elsewhere").resolve()))
    assert cli("detect", "--json").row["format"] == "codex"


def test_the_example_in_the_docs_catches_a_false_claim(cli):
    manual = (ROOT / "docs/mappings.md").read_text()
    log, mapping = (manual.split(f"```{language}\n")[1].split("```")[0] for language in ("json", "yaml"))
    mapping_file(mapping, home() / "mappings/my-agent.yaml")
    mapping_file(log, Path.home() / ".my-agent/run.jsonl")
    assert cli("ingest", "--json").row["new_events"] == 4
    assert cli("analyze", "r1", "--fail-on", "medium").status == 1
