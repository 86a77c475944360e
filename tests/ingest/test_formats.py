"""Every fixture tells one story, through its format's traps: two calls, of which one fails, for 300 + 30 tokens."""

import gzip
import json
import random
import re
import shutil
import sqlite3
import sys
from contextlib import closing
from importlib import import_module
from pathlib import Path

import pytest

from support.commands import bytes_under, write_lines
from support.logs import FIXTURES, SAMPLES, sample, sessions_in
from tachograph.analysis.cost import charges, total
from tachograph.ingest.containers import file_records
from tachograph.ingest.feed import Feed
from tachograph.ingest.mapping import find_mapping, load_mapping, mapping_files, mappings
from tachograph.model.errors import TachographError
from tachograph.model.payloads import Reply, UserMessage
from tachograph.store import reading
from tachograph.store.opening import scratch_store

STORY = {"calls": 2, "failed": 1, "tokens": (300, 30), "asked": ["Run the tests."], "said": ["One test fails."]}
NO_TOKENS = {"tokens": (None, None)}
# Made with the real libraries, by the scripts beside them.
PAYMENT = {"tokens": (240, 60), "asked": ["Pay acc_2 $250."], "said": ["The payment of $250 was sent successfully."]}
DIFFERENCES = {
    "agent-forensics": {**NO_TOKENS, "asked": []},
    "aider-analytics": {"calls": 0, "failed": 0, "asked": [], "said": []},
    "amazon-q": NO_TOKENS,
    "antigravity": NO_TOKENS,
    "codex/earliest.jsonl": NO_TOKENS,
    "codex-exec": {"asked": []},
    "cursor-transcript": {**NO_TOKENS, "failed": 0},
    "langchain": PAYMENT,
    "langgraph/updates.jsonl": {**PAYMENT, "asked": []},
    "langgraph/values.jsonl": PAYMENT,
    "microsoft-agents": NO_TOKENS,
    "mini-swe-agent/earliest.traj.json": NO_TOKENS,
    "opencode/kilo.sql": {"asked": ['"Run the tests."']},
    "opencode/version-2.sql": {"asked": ['"Run the tests."']},
    "opencode/run.jsonl": {"asked": []},
    "semantic-kernel": PAYMENT,
}
LINE_BASED = [name for name in SAMPLES if name.endswith(".jsonl")]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_fixture_tells_its_story(cli, name):
    path, format = sample(name), name.partition("/")[0]
    row = cli("analyze", path, "--json").row
    (session,) = sessions_in(path)
    assert {
        "calls": row["counts"]["tool_calls"],
        "failed": row["counts"]["failed_tool_calls"],
        "tokens": (row["usage"]["input_tokens"], row["usage"]["output_tokens"]),
        "asked": [event.payload.text for event in session.of(UserMessage)],
        "said": [event.payload.text.strip() for event in session.of(Reply)][-1:],
    } == STORY | DIFFERENCES.get(name, DIFFERENCES.get(format, {}))
    assert (row["format"], row["status"], row["counts"]["unknown_records"]) == (format, "completed", 0)
    assert all(call.end for call in session.calls) or format == "cursor-transcript"
    assert cli("ingest", path, "--json").row["new_events"] > 0
    for file in [path, *path.rglob("*")]:
        file.touch()
    assert cli("ingest", path, "--json").row["new_events"] == 0


def test_a_database_that_opencode_2_took_over_counts_its_earlier_messages_once():
    (session,) = sessions_in(sample("_upgraded/opencode.sql"))
    assert (len(session.calls), len(session.of(UserMessage)), total(charges(session)).input_tokens) == (2, 2, 400)


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("gemini-cli/" + next(FIXTURES.glob("gemini-cli/*.jsonl")).name, ".cache/.gemini/tmp/app/chats/session.jsonl"),
        ("opencode/kilo.sql", ".local/share/kilo/kilo.db"),
        ("opencode/version-2.sql", ".local/share/opencode/opencode.db"),
        ("qwen-code/chat.jsonl", ".qwen/projects/app/chats/chat.jsonl"),
        ("pi/session.jsonl", ".pi/agent/sessions/app/session.jsonl"),
        ("droid/project", ".factory/sessions/app"),
    ],
)
def test_a_log_is_found_where_its_agent_keeps_it(cli, name, place):
    sample(name, Path.home() / place)
    cli("ingest")
    assert cli("stats", "--json").row["usage"]["input_tokens"] == 300


def test_every_mapping_is_valid_and_has_a_fixture_and_says_how_it_was_checked():
    for path in mapping_files():
        mapping = load_mapping(Path(shutil.copy(path, ".")))  # Only a user's file is checked as it is loaded.
        assert (FIXTURES / mapping.name).is_dir() or list(FIXTURES.parent.glob(f"spans/fixtures/{mapping.name}.*"))
        assert mapping.about.reads and mapping.about.checked.startswith(("Real", "Made", "No"))


def facts(session):
    return [(event.payload, event.time, event.call_id) for event in session.events]


@pytest.mark.parametrize("name", [name for name in LINE_BASED if not find_mapping(name.partition("/")[0]).reader])
def test_a_stream_that_restarts_after_every_record_gives_the_same_events(name):
    path, store = sample(name).resolve(), scratch_store()
    records = list(file_records(path))
    for end in range(1, len(records) + 1):
        feed = Feed(store, str(path), bookmark="stream")
        feed.push(records[feed.position or 0 : end], end)
    (whole,) = sessions_in(path)
    assert [head.session for head in store.heads()] == [whole.id]
    assert facts(reading.load(store, whole.id)) == facts(whole)


@pytest.mark.parametrize("name", [name for name in LINE_BASED if not name.startswith("copilot-vscode")])
def test_a_log_that_has_grown_adds_to_its_session(cli, name):
    path = sample(name)
    (whole,), lines = sessions_in(path), path.read_text().splitlines(keepends=True)
    for end in (len(lines) // 2 + 1, len(lines)):
        path.write_text("".join(lines[:end]))
        cli("ingest", path)
    assert [row["kind"] for row in cli("show", whole.id, "--json").rows] == [event.kind for event in whole.events]


@pytest.mark.parametrize(
    ("name", "list_name"),
    [
        ("gemini-cli/session.json", "messages"),
        ("cline/cline-1.messages.json", "messages"),
        ("continue/session.json", "history"),
        ("swe-agent/task.traj", "trajectory"),
        ("mini-swe-agent/task.traj.json", "messages"),
        ("semantic-kernel/history.json", "messages"),
    ],
)
def test_a_document_that_is_rewritten_stays_one_session(cli, name, list_name):
    path = sample(name)
    expected, document = cli("analyze", path, "--json").row, json.loads(path.read_text())
    for state in ({**document, list_name: document[list_name][:-1], "info": {}}, document):
        write_lines(path, [state])
        cli("ingest", path)
    row = cli("analyze", cli("sessions", "--json").row["session"], "--json").row
    assert [row[key] for key in ("counts", "usage", "status")] == [expected[k] for k in ("counts", "usage", "status")]


@pytest.mark.parametrize("name", [name for name in SAMPLES if name.endswith(".sql")])
def test_another_programs_database_is_left_as_it_was(cli, name):
    path = sample(name)
    before = (bytes_under(path.parent), path.stat().st_mtime_ns)
    assert cli("ingest", path).status == 0
    assert (bytes_under(path.parent), path.stat().st_mtime_ns) == before
    assert list(path.parent.iterdir()) == [path]


def test_a_codex_fork_is_told_from_its_copy_without_turn_ids_or_without_a_burst(cli):
    path = sample("codex/fork.jsonl")
    lines = path.read_text().splitlines(keepends=True)
    copy, own = "".join(lines[:7]), "".join(lines[7:])
    slow_copy = "".join([*lines[:4], *(line.replace("T10:", "T11:") for line in lines[4:7]), own])
    for text in (slow_copy, (copy + own.replace("T10:", "T11:")).replace("turn_id", "other")):
        path.write_text(text)
        row = cli("analyze", path, "--json").row
        assert (row["counts"]["tool_calls"], row["usage"]["input_tokens"]) == (2, 300)


def test_a_codex_script_that_was_interrupted_stays_so_when_its_command_dies(cli):
    path = sample("codex/script.jsonl")
    *opening, ran = [record.value for record in file_records(path)][:6]
    output = {"type": "response_item", "payload": {"type": "custom_tool_call_output", "call_id": "a", "output": "…"}}
    aborted = {"type": "event_msg", "payload": {"type": "turn_aborted", "turn_id": "t"}}
    write_lines(path, [*opening, output, aborted, ran])
    row = cli("analyze", path, "--json").row
    assert (row["status"], row["counts"]["failed_tool_calls"]) == ("interrupted", 1)


def test_copilot_totals_that_go_on_after_a_resume_are_not_counted_twice(cli):
    path = sample("copilot-cli/events.jsonl")
    path.write_text(path.read_text().replace('200, "outputTokens": 20', '300, "outputTokens": 30'))
    usage = cli("analyze", path, "--json").row["usage"]
    assert (usage["input_tokens"], usage["output_tokens"]) == (300, 30)


def test_a_copilot_session_that_was_killed_has_its_output_and_no_input(cli):
    path = sample("copilot-cli/events.jsonl")
    write_lines(path, [one.value for one in list(file_records(path)) if one.value["type"] != "session.shutdown"])
    usage = cli("analyze", path, "--json").row["usage"]
    assert (usage["input_tokens"], usage["output_tokens"], usage["cost_usd"]) == (None, 30, None)


def test_a_copilot_subagents_prompt_is_no_change_of_its_parents():
    (session,) = sessions_in(sample("copilot-cli/subagent.jsonl"))
    assert (session.drifts, list(session.delegations), session.actors) == ((), ["a"], ("a",))


def test_a_claude_transcript_may_open_with_any_number_of_summaries():
    path = sample("claude-code/transcript.jsonl")
    (plain,) = sessions_in(path)
    path.write_text('{"type": "summary", "summary": "Earlier work", "leafUuid": "x"}\n' * 150 + path.read_text())
    assert [(session.id, len(session.calls)) for session in sessions_in(path)] == [(plain.id, 2)]


def test_a_gemini_journal_is_named_by_its_header():
    assert [session.id for session in sessions_in(sample("gemini-cli/journal.jsonl"))] == ["gem-2"]


@pytest.mark.parametrize(
    ("full", "abridged", "ids"),
    [
        ("claude-code/transcript.jsonl", "claude-code/stream.jsonl", ("cc-1", "cc-2")),
        ("codex/script.jsonl", "codex-exec/output.jsonl", ("codex-2", "exec-1")),
        ("gemini-cli/journal.jsonl", "gemini-stream/output.jsonl", ("gem-2", "gem-3")),
    ],
)
def test_what_an_agent_printed_adds_nothing_to_its_own_log(full, abridged, ids):
    log, printed = sample(full), sample(abridged)
    printed.write_text(printed.read_text().replace(ids[1], ids[0]))
    for paths in ((log, printed), (printed, log)):
        assert facts(*sessions_in(*paths)) == facts(*sessions_in(log))


def test_a_cursor_chat_in_both_of_its_forms_is_one_session():
    id, database = "0b5d1c1e-7a54-4d0c-9d57-3f6f0c1d2e3a", Path("state.vscdb")
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript((FIXTURES / "cursor/state.sql").read_text().replace("cur-1", id))
    transcript = sample("cursor-transcript/transcript.jsonl", f"{id}/{id}.jsonl")
    assert facts(*sessions_in(transcript, database)) == facts(*sessions_in(database))


def test_an_opencode_fork_is_not_billed_again_for_its_copy():
    path = sample("opencode/export.json")
    Path("fork.json").write_text(re.sub(r'"(ses_\d|[mp]\d)"', r'"\1f"', path.read_text()))
    parent, fork = sessions_in(path, Path("fork.json"))
    assert total([*charges(parent), *charges(fork)]).input_tokens == total(charges(fork)).input_tokens == 300


def test_a_call_that_openhands_refused_has_its_result():
    folder = sample("openhands/c0ffee")
    file = next(path for path in sorted(folder.glob("events/*")) if "ObservationEvent" in path.read_text())
    refusal = {"kind": "UserRejectObservation", "rejection_reason": "Not that"}
    write_lines(file, [json.loads(file.read_text()) | refusal])
    assert "Not that" in [call.output for call in sessions_in(folder)[0].calls]


def test_what_crewai_embeds_in_its_events_is_not_taken():
    (session,) = sessions_in(sample("crewai/events.jsonl"))
    assert "api_key" not in str(session.events)


def test_aiders_history_means_the_same_without_its_trailing_spaces_or_with_crlf():
    path = sample("aider/history.md")
    text = path.read_text().replace("#### Not the user\n> Applied edit to nothing.py\n", "")
    for variant in (text, text.replace("\n", "\r\n"), text.replace("  \n", "\n")):
        path.write_text(variant + variant.replace("10:00:00", "11:00:00"), newline="")
        assert [[call.result.is_error for call in one.calls] for one in sessions_in(path)] == [[True, False]] * 2


@pytest.mark.parametrize("ending", [".gz", ".zst"])
def test_a_compressed_log_is_read_and_a_damaged_one_is_refused(cli, ending):
    zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
    plain, packed = sample("codex/fork.jsonl"), Path(f"fork.jsonl{ending}")
    data = (gzip if ending == ".gz" else zstd).compress(plain.read_bytes())
    packed.write_bytes(data)
    assert facts(*sessions_in(packed)) == facts(*sessions_in(plain))
    for damaged in (data[:40], b"not packed at all"):
        packed.write_bytes(damaged)
        ran = cli("analyze", packed)
        assert (ran.status, "is damaged" in ran.err) == (2, True)


ODD = [None, True, 0, -1, 1e308, 10**30, "", "x", "\ud800", "{", [], [None], [[]], {}, {"type": []}, float("nan")]


@pytest.mark.parametrize("name", [name for name in SAMPLES if name.endswith((".json", ".jsonl"))])
def test_token_counts_that_are_stored_as_text_still_count(name):
    def tokens():
        spent = total([charge for session in sessions_in(path) for charge in charges(session)])
        return spent.input_tokens, spent.output_tokens

    path = sample(name)
    expected = tokens()
    path.write_text(re.sub(r'(?i)("\w*tokens\w*": ?)(\d+)', r'\1"\2"', path.read_text()))
    assert tokens() == expected


def test_a_goose_message_of_an_unknown_role_is_not_taken_for_a_reply(cli):
    path = sample("goose/export.json")
    path.write_text(path.read_text().replace('"role": "user"', '"role": "User"', 1))
    assert "1 record that no rule knows" in cli("analyze", path).err


def mutated(value, choose):
    """One value, at any depth, is swapped for an odd one."""
    if not (isinstance(value, dict | list) and value) or choose.random() < 0.08:
        return choose.choice(ODD)
    copy = value.copy()
    place = choose.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy[place] = mutated(value[place], choose)
    return copy


@pytest.mark.parametrize("name", [name for name in SAMPLES if (FIXTURES / name).is_file() and ".sql" not in name])
def test_odd_values_and_damaged_bytes_crash_nothing(cli, name, rounds=4):
    path, choose = sample(name), random.Random(name)
    data, records = path.read_bytes(), [record.value for record in file_records(path)]
    for _ in range(rounds):
        odd = records
        for _ in range(choose.randint(1, 6)):
            odd = mutated(odd, choose) if isinstance(odd, list) and odd else records
        start = choose.randrange(len(data))
        damaged = data[:start] + choose.randbytes(choose.randint(0, 3)) + data[start + choose.randint(0, 40) :]
        lines = odd if isinstance(odd, list) else records
        for content in ("".join(json.dumps(record) + "\n" for record in lines).encode(), damaged):
            path.write_bytes(content)
            ran = cli("analyze", path, "--json")
            assert ran.status in (0, 2)


@pytest.mark.parametrize("mapping", mappings(), ids=lambda mapping: mapping.name)
def test_a_mapping_survives_the_records_of_every_other(mapping):
    for name in LINE_BASED:
        try:
            Feed(scratch_store(), name, mapping).push(file_records(FIXTURES / name), last=True)
        except TachographError as error:
            assert name in str(error)
