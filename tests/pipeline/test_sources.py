import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from support.pipelines import (
    LOG,
    OUT,
    append,
    as_lines,
    configure,
    fixing_a_bug,
    numbers_in,
    rows_of,
    said,
    serving,
    until,
    watching,
)
from tachograph import Pipeline, Recorder
from tachograph.model.payloads import UserMessage


@pytest.fixture
def once(cli):
    """Runs the config's pipelines once, and gives the numbers that have reached out.jsonl so far."""

    def run():
        ran = cli("watch", "--once", "--config", "tachograph.yaml")
        assert ran.status == 0, ran.err
        return numbers_in(rows_of())

    return run


def test_start_at_end_sends_only_what_comes_later_even_while_it_is_stopped(once, cli):
    append("log.jsonl", said(1, 2))
    configure({**LOG, "start_at": "end"})
    assert once() == []
    append("log.jsonl", said(3))
    assert cli("ingest", "log.jsonl").status == 0
    assert once() == [3]
    assert once() == [3]


def test_a_log_that_was_imported_before_is_still_sent_and_other_sessions_are_not(once, cli):
    append("log.jsonl", said(1, 2))
    append("other.jsonl", said(8, 9, session="private"))
    cli("ingest", "log.jsonl", "other.jsonl")
    configure()
    assert once() == [1, 2]
    append("other.jsonl", said(10, session="private"))
    cli("ingest", "other.jsonl")
    assert once() == [1, 2]


def test_two_pipelines_on_one_file_each_keep_their_own_start(once):
    append("log.jsonl", said(1, 2))
    late = {"name": "late", "source": {**LOG, "start_at": "end"}, "sinks": [{**OUT, "path": "late.jsonl"}]}
    Path("tachograph.yaml").write_text(json.dumps({"pipelines": [{"name": "a", "source": LOG, "sinks": [OUT]}, late]}))
    once()
    append("log.jsonl", said(3))
    assert (once(), numbers_in(rows_of("late.jsonl"))) == ([1, 2, 3], [3])


@pytest.mark.parametrize("kind", [{"type": "file_watch"}, {"type": "file_poll", "interval": 0.05}])
def test_a_live_file_through_half_lines_truncation_and_rotation(kind):
    def arrive(*numbers):
        until(lambda: len(rows_of()) >= len(numbers))
        assert numbers_in(rows_of()) == list(numbers)

    with Pipeline.create(source={**kind, "path": "logs/log.jsonl"}, sinks=[OUT]).start():
        line = as_lines(said(3))
        append("logs/log.jsonl", as_lines(said(1, 2)) + line[:40])
        arrive(1, 2)
        append("logs/log.jsonl", line[40:])
        arrive(1, 2, 3)
        Path("logs/log.jsonl").write_text(as_lines(said(4)))
        arrive(1, 2, 3, 4)
        append("logs/log.jsonl", said(5))
        Path("logs/log.jsonl").rename("logs/log.jsonl.1")
        append("logs/log.jsonl", said(6))
        arrive(1, 2, 3, 4, 5, 6)


@pytest.mark.parametrize("rotate", [shutil.move, shutil.copy])
def test_lines_written_just_before_a_rotation_are_not_lost(once, rotate):
    append("log.jsonl", said(1, 2))
    configure()
    once()
    append("log.jsonl", said(3))
    rotate("log.jsonl", "log.jsonl.1")
    Path("log.jsonl").write_text(as_lines(said(4)))
    assert once() == [1, 2, 3, 4]


@pytest.mark.parametrize("rotate", [shutil.move, shutil.copy])
@pytest.mark.parametrize("pattern", ["*", "*.jsonl"])
def test_a_log_that_is_rotated_in_a_folder_is_read_whole_and_in_order(once, rotate, pattern):
    append("logs/log.jsonl", said(1, 2))
    configure({**LOG, "path": "logs", "pattern": pattern})
    once()
    append("logs/log.jsonl", said(3))
    rotate("logs/log.jsonl", "logs/log.jsonl.1")
    Path("logs/log.jsonl").write_text(as_lines(said(4)))
    assert once() == [1, 2, 3, 4]


def test_a_document_that_is_rewritten_adds_only_what_is_new(once):
    def write(count):
        messages = [{"role": "user", "content": f"message {number}"} for number in range(count)]
        Path("chat.json").write_text(json.dumps({"id": "chat", "messages": messages}, indent=2))

    configure({"type": "file_watch", "path": "chat.json"})
    write(2)
    assert once() == [0, 1]
    write(3)
    assert once() == [0, 1, 2]


def test_a_watched_folder_may_hold_the_store_and_the_output():
    append("a/one.jsonl", said(1, 2))
    with Pipeline.create(source={**LOG, "path": "."}, sinks=[OUT], db_path="store.db").start() as pipeline:
        until(rows_of)
        append("b/c/two.jsonl", said(3, 4, session="s2"))
        until(lambda: len(rows_of()) == 4)
        assert pipeline.faults() == []
    assert numbers_in(rows_of()) == [1, 2, 3, 4]


def test_a_kill_at_any_moment_neither_loses_nor_repeats(once, cli):
    options = configure(sinks=[{**OUT, "batch_size": 7}, {"type": "sqlite", "path": "copy.db"}])
    for start in (0, 600, 1200):
        append("log.jsonl", said(*range(start, start + 600)))
        before = len(rows_of())
        with watching(*options):
            until(lambda: len(rows_of()) > before + 20)  # noqa: B023
    assert once() == list(range(1800))
    assert "1,800 events" in cli("verify", "--db", "copy.db").out


def test_a_running_pipeline_shows_in_status_refuses_a_twin_and_stops_on_a_signal(cli):
    append("log.jsonl", said(1, 2))
    options = configure()
    with watching(*options) as process:
        until(rows_of)
        assert cli("status", "--json").row["pipelines"][0]["pid"] == process.pid
        assert "already running" in cli("watch", "--once").err
        process.terminate()
        assert process.wait(20) == 0
    (pipeline,) = cli("status", "--json").row["pipelines"]
    assert (pipeline["pid"], pipeline["sinks"][0]["sent"], pipeline["sinks"][0]["waiting"]) == (None, 2, 0)


def test_with_no_config_it_follows_the_agents_on_the_machine():
    log = Path.home() / ".claude/projects/shop/s0.jsonl"
    append(log, said(1, 2, session="s0"))
    with watching() as process:
        append(log.with_name("s1.jsonl"), fixing_a_bug())
        assert "Fix the login bug" in process.stdout.readline()
        assert any("turn summary" in line and "the last check failed" in line for line in process.stdout)


def test_the_store_as_a_source_sends_what_was_recorded_live(once):
    Recorder("early").record(UserMessage("message 1"))
    configure({"type": "store"})
    assert once() == []
    Recorder("late").record(UserMessage("message 2"))
    assert once() == [2]


def test_stdin_with_a_byte_order_mark_blank_lines_and_no_last_break():
    configure({"type": "stdin"})
    text = "\ufeff" + as_lines(said(1, 2, 3)).replace("\n", "\r\n\r\n").rstrip()
    subprocess.run([sys.executable, "-m", "tachograph", "watch"], input=text.encode(), check=True, timeout=60)
    assert numbers_in(rows_of()) == [1, 2, 3]


def test_rows_of_a_database_are_read_from_the_cursor(once, cli):
    def insert(*numbers):
        with closing(sqlite3.connect("app.db")) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS log (id INTEGER PRIMARY KEY, body TEXT)")
            database.executemany("INSERT INTO log VALUES (NULL, ?)", [(json.dumps(each),) for each in said(*numbers)])

    source = {"type": "sqlite", "path": "app.db", "query": "SELECT * FROM log;", "column": "body"}
    configure(source)
    insert(1, 2)
    assert once() == [1, 2]
    insert(3)
    assert once() == [1, 2, 3]
    assert [row["metadata"]["origin"]["position"] for row in rows_of()] == [0, 1, 2]
    configure({**source, "column": "text"})
    assert "no column 'text'" in cli("watch", "--once").err


def test_polling_a_whole_log_uses_its_etag():
    log, asked = said(1, 2), []

    def answer(request):
        asked.append(request.headers["if-none-match"])
        return (304,) if asked[-1] == str(len(log)) else (200, as_lines(log), {"etag": str(len(log))})

    with serving(answer) as url:
        source = {"type": "http_poll", "url": url, "interval": 0.02}
        with Pipeline.create(source=source, sinks=[OUT]).start():
            until(lambda: "2" in asked)
            log += said(3)
            until(lambda: "3" in asked)
    assert numbers_in(rows_of()) == [1, 2, 3]


def test_polling_with_a_cursor_pages_and_resumes(once, monkeypatch):
    log, asked = said(1, 2, 3), []

    def answer(request):
        assert request.headers["authorization"] == "Bearer made-up"
        query = parse_qs(urlsplit(request.path).query)
        assert query["team"] == ["a"]
        asked.append(after := int(query.get("after", [0])[0]))
        page = log[after : after + 2]
        return 200, json.dumps({"items": page, "next": after + len(page)})

    monkeypatch.setenv("FEED_TOKEN", "made-up")
    with serving(answer) as url:
        paging = {"records": "items", "cursor": "next", "cursor_param": "after"}
        configure(
            {"type": "http_poll", "url": f"{url}?team=a", "headers": {"authorization": "Bearer ${FEED_TOKEN}"}} | paging
        )
        assert once() == [1, 2, 3]
        log += said(4)
        assert once() == [1, 2, 3, 4]
    assert asked == [0, 2, 3, 3, 4]


def test_an_event_stream_resumes_after_a_drop_and_after_a_restart(once):
    log, asked = said(1, 2, 3), []

    def answer(request):
        asked.append(after := int(request.headers.get("last-event-id", 0)))
        events = [f"id: {n}\ndata: {json.dumps(each)}\n\n" for n, each in enumerate(log, 1)][after : after + 2]
        return (
            200,
            f'retry: 10\n: hello\n\n{"".join(events)}id: 99\ndata: {{"cut',
            {"content-type": "text/event-stream"},
        )

    with serving(answer) as url:
        configure({"type": "sse", "url": url})
        with Pipeline.from_config("tachograph.yaml").start():
            until(lambda: 3 in asked)
        log += said(4)
        assert once() == [1, 2, 3, 4]
    assert sorted(set(asked)) == [0, 2, 3]


def test_a_file_in_another_format_is_named_as_the_fault(cli):
    append("log.jsonl", said(1, 2))
    configure(adapter={"mapping": "chat"})
    ran = cli("watch", "--once")
    assert (ran.status, "not in the format chat" in ran.err) == (2, True)
    assert "FAILING" in cli("status").out
