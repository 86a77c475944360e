"""What a sink is spared, what it refuses, and when it is told of a rate."""

import re
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from msgspec.structs import replace

from support.commands import bytes_under
from support.pipelines import OUT, append, configure, fixing_a_bug, numbers_in, record, rows_of, said, serving
from tachograph import Pipeline
from tachograph.config.paths import home
from tachograph.pipeline import refusals
from tachograph.store.opening import open_store

CARD = "4111 1111 1111 1111"


def personal(options):
    with Path(options[1]).open("a") as config:
        config.write("redaction: {personal: true}\n")
    return options


def test_a_named_config_has_personal_data_redacted_before_it_is_stored(cli):
    append("log.jsonl", [record(1, "user", f"My card is {CARD}")])
    ran = cli("watch", "--once", *personal(configure(path="team.yaml")))
    assert (ran.status, "ignored" in ran.err) == (0, False)
    assert rows_of()[0]["payload"]["text"].startswith("My card is [personal:")
    assert CARD.encode() not in bytes_under(home())


def test_a_session_s_id_is_redacted_too(cli):
    options = personal(configure(path="team.yaml"))
    for number in (1, 2):
        append("log.jsonl", said(number, session="ann@example.com"))
        assert cli("watch", "--once", *options).status == 0
    assert numbers_in(rows_of()) == [1, 2] and b"ann@" not in bytes_under(home())
    assert "message 2" in cli("show", "ann@example.com").out and cli("verify").status == 0


def test_personal_data_that_was_stored_by_others_reaches_no_sink(cli):
    bodies = []
    append("log.jsonl", [record(9, "user", f"My card is {CARD}"), *fixing_a_bug()])
    cli("ingest", "log.jsonl")
    with serving(lambda request: bodies.append(request.body) or (200,)) as url:
        sinks = [{**OUT, "send": ["events", "turn_summaries", "findings"]}, {"type": "otel", "url": url}]
        options = configure({"type": "store", "start_at": "beginning"}, sinks, "team.yaml")
        assert cli("watch", "--once", *personal(options)).status == 0
    assert {row["record"] for row in rows_of()} == {"event", "turn_summary", "finding"}
    for sent in (Path("out.jsonl").read_bytes(), b"".join(bodies)):
        assert b"[personal:" in sent and CARD.encode() not in sent


COPY = {"type": "sqlite", "path": "copy.db"}
EVERYTHING = {"type": "store", "start_at": "beginning"}


def in_copy():
    with closing(open_store("copy.db")) as copy:
        heads = copy.heads()
        return repr([heads, *(list(copy.sealed(head.session)) for head in heads)])


def stored_by_another(cli, session="s1"):
    append("log.jsonl", [record(9, "user", f"Card {CARD}, dog Biscuit", session), *fixing_a_bug(session)])
    cli("ingest", "log.jsonl")
    return personal(configure(EVERYTHING, [COPY], "team.yaml"))


@pytest.mark.parametrize("session", ["s1", "ann@example.com"])
def test_a_copy_of_the_store_is_spared_personal_data_and_verifies(cli, session):
    options = stored_by_another(cli, session)
    assert cli("watch", "--once", *options).status == 0
    append("log.jsonl", [record(20, "user", f"Again: {CARD}", session)])
    cli("ingest", "log.jsonl")
    assert cli("watch", "--once", *options).status == 0
    assert in_copy().count("[personal:") >= 2 and CARD not in in_copy() and "ann@" not in in_copy()
    assert cli("verify", "--db", "copy.db").status == 0
    assert "FALSE_SUCCESS" in cli("sessions", "--db", "copy.db", "--json").out


@pytest.mark.parametrize(
    "erasure", [("--value", "Biscuit"), ("s1",), ("--value", "Biscuit", "--db", "copy.db"), ("s1", "--db", "copy.db")]
)
def test_an_erasure_brings_no_personal_data_into_that_copy(cli, erasure):
    cli("watch", "--once", *stored_by_another(cli))
    assert cli("erase", *erasure).status == 0
    assert CARD not in in_copy() and "Biscuit" not in in_copy()
    assert cli("verify", "--db", "copy.db").status == 0


def test_erasing_a_session_finds_its_rows_though_they_were_spared_its_id(cli):
    append("log.jsonl", said(1, session="ann@example.com"))
    cli("ingest", "log.jsonl")
    cli("watch", "--once", *personal(configure(path="team.yaml")))
    assert rows_of() and "ann@" not in str(rows_of())
    cli("erase", "ann@example.com")
    assert not rows_of()


def test_an_erased_value_goes_from_a_summary_that_breaks_off_inside_it(cli):
    value = "Biscuit-" + "of-the-harbour-" * 40 + "end"
    append("log.jsonl", [record(1, "user", f"Call {value}"), record(2, "assistant", "Done.")])
    cli("watch", "--once", *configure(sinks=[{**OUT, "send": "turn_summaries"}]))
    assert "Biscuit" in str(rows_of()) and value not in str(rows_of())
    cli("erase", "--value", value)
    assert "[erased]" in str(rows_of()) and "Biscuit" not in str(rows_of())


def test_a_sink_is_not_held_up_by_a_session_whose_id_was_erased(cli):
    append("logs/a.jsonl", said(1, session="biscuit"))
    append("logs/b.jsonl", said(2))
    source = {"type": "file_watch", "path": "logs"}
    cli("watch", "--once", *configure(source, []))
    cli("erase", "--value", "biscuit")
    cli("watch", "--once", *configure(source))
    assert 2 in numbers_in(rows_of())


def test_erasing_a_word_of_one_sink_s_path_does_not_forget_the_others(cli):
    append("log.jsonl", said(1))
    cli("watch", "--once", *configure(sinks=[OUT, {"type": "jsonl", "path": "biscuit.jsonl"}]))
    cli("erase", "--value", "biscuit")
    cli("erase", "s1")
    assert not rows_of()


def test_sparing_an_altered_event_does_not_make_it_verify(cli):
    options = stored_by_another(cli)
    with closing(open_store(create=True)) as store, store.transaction():
        event = next(event for event in store.sealed("s1") if CARD in event.content)
        store.rewrite("s1", [replace(event, content=event.content.replace("Biscuit", "Rex"))])
    cli("watch", "--once", *options)
    assert CARD not in in_copy() and "ALTERED" in cli("verify", "--db", "copy.db").out


@pytest.mark.parametrize("status", [401, 404, 500])
def test_what_otlp_refuses_for_a_fault_of_its_own_is_sent_later(cli, status):
    statuses, taken = [status, status], []

    def answer(request):
        return (statuses.pop(),) if statuses else taken.append(request.body) or (200,)

    append("log.jsonl", said(1, 2, 3))
    with serving(answer) as url:
        options = configure(sinks=[{"type": "otel", "url": url, "batch_size": 1}])
        assert (cli("watch", "--once", *options).status, len(taken)) == (2, 1)
        cli("erase", "--value", "message 2")
        assert [cli("watch", "--once", *options).status for _ in range(2)] == [0, 0]
    assert [sum(b"message %d" % number in body for body in taken) for number in (1, 2, 3)] == [1, 0, 1]
    assert "refused" not in cli("status").out


def test_a_batch_that_is_too_large_is_sent_in_parts_while_the_pipeline_runs(monkeypatch):
    monkeypatch.setattr(refusals, "_FIRST_PAUSE", 0)
    taken = set()

    def answer(request):
        numbers = set(re.findall(rb"message (\d)", request.body))
        return (413,) if len(numbers) > 2 else taken.update(numbers) or (200,)

    with serving(answer) as url, Pipeline.create(sinks=[{"type": "otel", "url": url}]) as pipeline:
        pipeline.push(*said(*range(8)))
        pipeline.flush()
        pipeline.flush()
        assert (len(taken), pipeline.faults()) == (8, [])


def test_a_batch_that_otlp_refuses_is_counted_and_blocks_nothing(cli):
    statuses = [400, 200, 200]
    append("log.jsonl", said(1, 2, 3))
    with serving(lambda _: (statuses.pop(0),)) as url:
        options = configure(sinks=[{"type": "otel", "url": url, "batch_size": 1}])
        ran = cli("watch", "--once", *options)
        assert (ran.status, "refused 1 record: the server answered 400" in ran.err, statuses) == (2, True, [])
        assert cli("watch", "--once", *options).status == 0
    assert "2 sent, 0 waiting, 1 refused" in " ".join(cli("status").out.split())


@pytest.mark.parametrize("kind", ["otel", "webhook"])
def test_retry_after_is_kept_to_even_by_the_next_run(cli, monkeypatch, kind):
    answers = [(429, b"", {"Retry-After": "30"}), (200,)]
    append("log.jsonl", said(1))
    with serving(lambda _: answers.pop(0)) as url:
        options = configure(sinks=[{"type": kind, "url": url}])
        assert [cli("watch", "--once", *options).status for _ in range(2)] == [2, 2]
        assert len(answers) == 1
        clock = time.time
        monkeypatch.setattr(time, "time", lambda: clock() + 31)
        assert (cli("watch", "--once", *options).status, answers) == (0, [])


def recent(records, ago=0):
    moment = datetime.fromtimestamp(time.time() - ago, UTC).isoformat()
    return [{**each, "timestamp": moment} for each in records]


def alerts_after(cli, rate, *logs):
    for log in logs:
        append("log.jsonl", log)
    assert cli("watch", "--once", *configure(sinks=[{**OUT, "send": "rates", "rates": [rate]}])).status == 0
    return [row["text"] for row in rows_of()]


def test_a_rate_of_findings_alerts_once_until_it_has_fallen(cli, monkeypatch):
    rate = {"measure": "findings", "type": "false_success", "above": 1, "minutes": 10}
    assert not alerts_after(cli, rate, recent(fixing_a_bug("old"), ago=3600), recent(fixing_a_bug("a")))
    assert not alerts_after(cli, rate, recent(said(50, session="a")))
    first = ["2 FALSE_SUCCESS findings in 10 minutes, over the limit of 1"]
    assert alerts_after(cli, rate, recent(fixing_a_bug("b"))) == first
    assert alerts_after(cli, rate, recent(fixing_a_bug("c"))) == first
    clock = time.time
    monkeypatch.setattr(time, "time", lambda: clock() + 900)
    assert alerts_after(cli, rate) == first
    assert alerts_after(cli, rate, recent(fixing_a_bug("d")), recent(fixing_a_bug("e"))) == first * 2


def test_a_share_of_sessions(cli):
    rate = {"measure": "share", "above": 0.2, "min_sessions": 4}
    assert not alerts_after(cli, rate, recent(fixing_a_bug("a")))
    assert alerts_after(cli, rate, *(recent(said(1, session=name)) for name in "bcd")) == [
        "1 of 4 sessions with a finding in 60 minutes, over the limit of 20%"
    ]


def test_a_rate_of_spend(cli):
    def answer(number):
        line = record(number, "assistant", [{"type": "text", "text": "Hello"}])
        line["message"] |= {"model": "gpt-4o", "usage": {"input_tokens": 0, "output_tokens": 100_000}}
        return recent([line])

    rate = {"measure": "usd", "above": 1.5}
    assert not alerts_after(cli, rate, recent(said(0)), answer(1))
    assert alerts_after(cli, rate, answer(2)) == ["$2.00 spent in 60 minutes, over the limit of $1.50"]


@pytest.mark.parametrize(
    ("sink", "message"),
    [
        ({"rates": [{"measure": "usd", "above": 1}]}, "needs `send: rates`"),
        ({"send": "rates", "rates": [{"measure": "share", "above": 10}]}, "write 0.1"),
        ({"send": "rates", "rates": [{"measure": "findings", "above": 1, "type": "FALSE_SUCESS"}]}, "no type"),
    ],
)
def test_a_rate_that_could_never_alert_is_refused(cli, sink, message):
    assert message in cli("watch", "--once", *configure(sinks=[OUT | sink])).err
