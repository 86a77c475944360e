"""What every store must do. Each test runs on SQLite, on a cluster of two shards and on chdb."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest

from support.fleet import Machine, chain, say
from support.spans import otlp, payment, span, tool
from tachograph import Forensics
from tachograph.analysis.index import indexing
from tachograph.analysis.index.search import search
from tachograph.daily.spending import grouped
from tachograph.fleet import tokens
from tachograph.fleet.shipping import Shipper
from tachograph.ingest.importer import import_paths
from tachograph.ingest.spans import receiver
from tachograph.ingest.spans.envelopes import from_json
from tachograph.ingest.spans.receiver import Receiver
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import Identity, ModelResponse, Reply
from tachograph.model.usage import Usage
from tachograph.store import reading
from tachograph.store.adoption import adopt
from tachograph.store.checkpoints import check_growth, sign_checkpoint
from tachograph.store.contention import retried
from tachograph.store.erasure import Unwanted, erase, hold
from tachograph.store.index import EVERY, Filter
from tachograph.store.opening import open_store
from tachograph.store.writer import Writer
from tachograph.web import fleet

AWKWARD = ["it's \\' \\\\ $events", "'); DROP TABLE x --", "ab\0\r\n\t", "東京 😀 \u2028", "{x} %s ?1 \\N"]


def push_own(central):
    Shipper(open_store(), "central", lambda parts: adopt(central, parts)).push()


def found(store, query, where=EVERY, kind=None):
    return sorted(match for hit in search(store.index, query, where, 0, 50, kind) for match in hit.snippet[1::2])


def test_what_is_written_comes_back_exactly_and_in_order(store):
    times = [None, 0.1 + 0.2, 1767225599.9999998, 1e-300, -5.0]
    for text, time in zip(AWKWARD, times, strict=True):
        Writer(store, text, f"name {text}").append([Draft(Reply(text), Origin("log"), time=time)])
        store.last_position()
    say(store, AWKWARD[0], "more")
    assert [head.session for head in store.heads()] == AWKWARD
    for text, time in zip(AWKWARD, times, strict=True):
        event = reading.load(store, text).events[0]
        assert (event.payload.text, event.time) == (text, time)
        assert reading.find(store, f"name {text[:2]}").session == reading.find(store, text[:2]).session == text
    assert (str(reading.verify(store)), store.headless()) == ("Intact: the seal holds for 6 events in 5 sessions.", [])
    rows = store.since(0, 10)
    assert [event.session for _, event in rows] == [*AWKWARD, AWKWARD[0]]
    assert list(store.hashes()) == [event.hash for _, event in rows]
    assert store.since(rows[1][0], 2) == rows[2:4] and store.last_position() == rows[-1][0]
    assert store.grown(rows[3][0]) == {AWKWARD[4]: 0, AWKWARD[0]: 1}
    assert list(store.sealed(AWKWARD[0], 1)) == [rows[-1][1]]


def test_a_keyed_record_counts_once_and_a_failed_transaction_not_at_all(store):
    writer = Writer(store, "s")
    first, revised = ([Draft(Reply(text), Origin("log"), "k")] for text in ("a", "b"))
    with store.transaction():
        assert writer.append(first) == writer.append(first)
    checkpoint = sign_checkpoint(store)
    with suppress(KeyError), store.transaction():
        say(store, "other", "lost")
        store.set_bookmark("place", "lost")
        assert len(reading.load(store, "other").events) == 1 and store.bookmark("place") == "lost"
        raise KeyError
    assert writer.append([*first, *revised]) == writer.append([*first, *revised])
    assert [event.payload.text for event in reading.load(store, "s").events] == ["b"]
    assert (store.head("other"), store.bookmark("place"), reading.verify(store).events) == (None, None, 2)
    assert not list(check_growth(store, checkpoint))


def test_writers_with_a_store_each_make_one_chain(db, store):
    def write(number):
        own = open_store(db)
        for turn in range(4):
            draft = Draft(Reply("Hi"), Origin("log"), key=f"{number} {turn}")
            retried(Writer(own, "shared" if turn % 2 else f"own-{number}").append)([draft])

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write, range(3)))
    assert str(reading.verify(store)) == "Intact: the seal holds for 12 events in 4 sessions."


@pytest.mark.parametrize("db", ["cluster", "chdb"], indirect=True)
def test_a_session_that_is_erased_while_the_store_is_verified_is_read_again(db, store):
    say(store, "a", "one")
    with store.snapshot():
        assert len(store.heads()) == 1
        erase(open_store(db), ["a"])
        assert reading.verify(store).intact


def test_a_snapshot_is_not_disturbed_by_later_commits(db, store):
    say(store, "a", "one")
    with store.snapshot():
        assert len(store.heads()) == 1
        for session in "ab":
            say(open_store(db), session, "two")
        assert str(reading.verify(store)) == "Intact: the seal holds for 1 event in 1 session."


def test_spans_sent_again_to_another_server_count_once(db, store):
    spans = list(from_json(otlp(payment())["resourceSpans"]))
    Receiver(store, "app").receive(spans[:3])
    Receiver(open_store(db), "app").receive(spans)
    (head,) = store.heads()
    Receiver(store, "app").receive(spans)
    assert store.heads() == [head] and reading.verify(store).intact
    indexing.refresh(store)
    (listing,), _ = store.index.sessions(EVERY, 0, 5)
    assert (listing.tool_calls, listing.failed_tool_calls, listing.usage.input_tokens) == (2, 1, 300)


def test_a_root_that_another_server_gets_takes_its_trace_to_the_conversation(db, store):
    *children, root = from_json(otlp(payment())["resourceSpans"])
    root.attributes["session.id"] = "order-7"
    Receiver(store, "app").receive(children)
    Receiver(open_store(db), "app").receive([root])
    calls = {head.name: len(reading.load(store, head.session).calls) for head in store.heads()}
    assert (calls, reading.verify(store).intact) == ({root.trace: 0, "order-7": 2}, True)


def test_a_trace_s_session_is_remembered_for_a_week_or_two(store, kept_bytes, monkeypatch):
    def send(days, name, trace="long", **attributes):
        with monkeypatch.context() as patch:
            patch.setattr(receiver, "time", SimpleNamespace(time=lambda: days * 86400))
            spans = [span(name, 0, 1, tool(name, {}, f"day {days}") | attributes, trace=trace)]
            Receiver(store).receive(from_json(otlp(spans)["resourceSpans"]))

    named = {"session.id": "order-7"}
    send(706, "first", **named)
    send(713, "late")
    assert b"otlp/000100/" in kept_bytes().replace(b"\\", b"")
    send(714, "first", **named)
    (head,) = store.heads()
    assert [call.output for call in reading.load(store, head.session).calls] == ["day 706", "day 713"]
    store.scrub([])
    assert b"otlp/000100/" not in kept_bytes().replace(b"\\", b"")


def test_diagnoses_lists_and_totals_are_those_of_the_machine(cli, db, store):
    def figures(store, where):
        text = msgspec.json.encode(fleet.figures(store.index, where))
        return json.loads(text, parse_float=lambda number: round(float(number), 9))

    cli("demo")
    push_own(store)
    local = open_store()
    for command in (["sessions"], ["stats"], ["analyze", *(head.session for head in local.heads())]):
        here, there = cli(*command, "--json"), cli(*command, "--json", "--db", db)
        assert here.rows and sorted(here.out.splitlines()) == sorted(there.out.splitlines())
    middle = local.index.sessions(EVERY, 0, 5, newest=True)[0][1].started - 1e-5
    for where in (EVERY, Filter({"severity": "high"}), Filter({"agent": "Coding-Agent"}), Filter(since=middle)):
        assert 0 < len(store.index.stamps(where)) == len(local.index.stamps(where))
        assert figures(store, where) == figures(local, where)
        for newest in (True, False):
            assert store.index.sessions(where, 1, 2, newest) == local.index.sessions(where, 1, 2, newest)
    assert store.index.sessions(Filter(until=0), 0, 5) == ([], 0) and indexing.outdated(store) == []


def test_a_period_is_summed_by_the_database_and_cut_at_its_ends(store):
    def spent():
        found = fleet.figures(store.index, Filter(since=1e9 + 2.5 * 3600, until=1e9 + 5.5 * 3600))
        calls = [one for one in found.series if one.key == "model_calls"]
        return [sum(one.cost_usd for one in rows) for rows in (calls, found.by["model"], found.by["agent"])]

    hours = {"early": (1, 2, 3), "fork": (1, 2, 3, 4, 7), "inside": (5,), "long": (0, 4.5, 8), "late": (9,)}
    for session, times in hours.items():
        responses = {hour: ModelResponse("m", response_id=f"{hour}", usage=Usage(cost_usd=2**hour)) for hour in times}
        Writer(store, session).append(
            [Draft(one, Origin("log"), time=1e9 + 3600 * at) for at, one in responses.items()]
        )
    indexing.refresh(store)
    within = pytest.approx([2**3 + 2**4 + 2**4.5 + 2**5] * 3)
    assert spent() == within


def test_any_filter_bills_forks_as_stats_does_and_reads_no_other_summary(store, monkeypatch):
    chance, start = random.Random(16), 10**9 // 3600 * 3600

    def record(session, hours):
        drafts = [Draft(Identity(chance.choice("ab")), Origin("log"))]
        for hour in hours:  # A copy may have only the start of a response.
            usage = Usage(10, tokens := chance.randint(1, 3), cost_usd=tokens * 0.1)
            response = ModelResponse(f"m{hour % 2}", response_id=f"{hour}", usage=usage)
            drafts.append(Draft(response, Origin("log"), time=start + 3600 * hour + 1000))
        Writer(store, session).append(drafts)

    def check(where):
        due = grouped(list(indexing.summaries(store, where)), "model", where)
        with monkeypatch.context() as patch:
            read, summaries = [], store.index.summaries
            patch.setattr(store.index, "summaries", lambda some: read.extend(found := list(summaries(some))) or found)
            drawn = fleet.figures(store.index, where)
        assert read and not any("lone" in text for text in read)
        billed = {
            one.key: (one.count, one.output_tokens, round(one.cost_usd, 6)) for one in drawn.by["model"] if one.count
        }
        assert billed == {
            one.key: (one.responses, one.usage.output_tokens, round(one.usage.cost_usd, 6)) for one in due
        }
        charted = sum(one.cost_usd for one in drawn.series if one.key == "model_calls")
        assert charted == pytest.approx(sum(one.usage.cost_usd for one in due))

    for number in range(10):
        record(f"fork-{number}", sorted(chance.sample(range(8), 4)))
        record(f"lone-{number}", [10 + number])
    for labels in ({}, {"user": "a"}, {"user": "b"}):
        for period in ((), (start + 2 * 3600,), (start + 3 * 3600, start + 5.5 * 3600)):
            check(Filter(labels, *period))
    erase(store, ["fork-0"])
    check(EVERY)


def test_a_token_that_is_written_into_the_database_opens_nothing(cli, db, store):
    token = tokens.issue(store, "ana", "send")
    (real,) = json.loads(store.tokens())
    made_up = real | {"name": "eve", "digest": sha256(b"made up").hexdigest()}
    store.set_tokens(json.dumps([real | {"right": "read"}, made_up, made_up | {"mac": ""}, real]))
    tokens.issue(store, "bo", "read")
    held = tokens.grants(store)
    assert tokens.find(held, "made up") is None and tokens.find(held, token).right == "send"
    listed = cli("token", "list", "--db", db, "--json")
    assert [row["name"] for row in listed.rows] == ["ana", "bo"] and "does not vouch for ana, eve" in listed.err
    assert cli("token", "revoke", "eve", "--db", db).status == 0 and "eve" not in store.tokens()


def test_search_and_totals_follow_a_session_that_grows(store):
    first, second = Forensics("first", "billing"), Forensics("second", "support")
    first.user_message("Refund order 5512 to Zoë's account HF-77310.")
    first.tool_call("refund", {"order": 5512}, {"log": "Permission denied"})
    second.user_message("明日の東京の天気は? Was the permission for refunds denied?")
    for forensics, responses in ((first, "a"), (second, "ab"), (second, "c")):
        for id in responses:  # As a fork repeats its parent's.
            forensics.recorder.record(ModelResponse("m", response_id=id, usage=Usage(10, 1, cost_usd=1.0)))
        push_own(store)
        indexing.refresh(store)
    assert [(one.cost_usd, one.input_tokens) for one in store.index.measures(["model"], EVERY)] == [(3, 30)]
    for query, matches in {
        "REFUND": ["Refund", "refund"],
        "refund*": ["Refund", "refund", "refund"],
        "hf-773*": ["HF-773"],
        "ZOË": ["Zoë"],
        "東京": ["東京"],
        "京東": [],
        "denied permission": ["Permission", "denied", "denied", "permission"],
        '"permission denied"': ["Permission denied"],
        "x') OR 1 --": [],
    }.items():
        assert found(store, query) == matches, query
    assert found(store, "permission", Filter({"agent": "support"})) == ["permission"]
    assert found(store, "permission", kind="tool_result") == ["Permission"]
    pages = [search(store.index, "permission", EVERY, offset, 1) for offset in range(3)]
    assert len({hit.event for page in pages for hit in page}) == 2 and pages[2] == []


def test_erasure_reaches_all_that_is_kept_and_the_machine_can_go_on(store, kept_bytes):
    machine, secret = Machine("laptop"), "zzyzxqv"
    machine.say("pushed", f"about {secret}", "harmless", name=f"for {secret}")
    machine.say("held", f"{secret} again")
    machine.push(store)
    say(store, "own", f"also {secret}")
    store.keep_conclusion("own", "judge", f"it said {secret}")
    store.set_bookmark(f"file/{secret}", "7")
    store.set_bookmark("other", "8")
    token = tokens.issue(store, "ana", "read")
    hold(store, "held", reason=f"dispute with {secret}")
    indexing.refresh(store)
    checkpoint, epoch = sign_checkpoint(store), store.index.epoch()
    assert secret.encode() in kept_bytes()

    changes = erase(store, ["pushed", "held"], Unwanted(secret), dry_run=True)
    assert [(change.session, change.held) for change in changes] == [("pushed", False), ("held", True)]
    hold(store, "held", active=False)
    erase(store, ["pushed", "held", "own"], Unwanted(secret), "request 88")
    assert secret.encode() not in kept_bytes() and not store.index.put([], epoch)

    machine.say("pushed", "later")
    assert machine.push(store, again=True).added == 1
    indexing.refresh(store)
    assert secret.encode() not in kept_bytes()
    kinds = [getattr(event.payload, "text", event.kind) for event in reading.load(store, "pushed").events]
    assert kinds == ["about [erased]", "harmless", "erasure", "later"]
    assert (
        found(store, "harmless") == ["harmless"]
        and store.bookmark("other") == "8"
        and tokens.find(tokens.grants(store), token)
    )
    seal = reading.verify(store)
    assert (seal.intact, seal.erased) == (True, 3) and not list(check_growth(store, checkpoint))


def test_a_secret_that_is_recognised_late_leaves_earlier_events_and_the_index(store, kept_bytes):
    say(store, "s", "try Zq8xT2mLp9vK")
    indexing.refresh(store)
    say(store, "s", "DB_PASSWORD=Zq8xT2mLp9vK")
    assert b"q8xt2mlp9vk" not in kept_bytes().lower() and reading.verify(store).intact


def test_an_erasure_on_the_machine_follows_its_session(store, kept_bytes):
    machine = Machine("laptop")
    machine.say("s", "keep", "zzyzxqv", name="zzyzxqv")
    machine.push(store)
    indexing.refresh(store)
    erase(machine.store, ["s"], Unwanted("zzyzxqv"))
    assert machine.push(store).added == 1
    assert chain(store, "s") == chain(machine.store, "s") and reading.verify(store).intact
    assert b"zzyzxqv" not in kept_bytes()


@pytest.mark.parametrize("where", ["machine", "centre"])
def test_an_id_is_erased_on_either_side_and_the_session_goes_on(store, kept_bytes, where):
    machine, sessions = Machine("laptop"), ["first", "for-zzyzxqv", "next", "zzyzxqv"]
    for session in sessions:
        machine.say(session, "one")
    machine.push(store)
    indexing.refresh(store)
    checkpoint = sign_checkpoint(store)
    machine.say("zzyzxqv", "two")
    erase(machine.store if where == "machine" else store, sessions, Unwanted("zzyzxqv"))
    machine.say("zzyzxqv", "three")
    assert not machine.push(store).refused
    indexing.refresh(store)
    assert b"zzyzxqv" not in kept_bytes() and len(store.heads()) == len(store.index.stamps(EVERY)) == 4
    assert [event.payload.text for event in reading.load(store, "zzyzxqv").of(Reply)] == ["one", "two", "three"]
    assert reading.verify(store).intact and not list(check_growth(store, checkpoint))


def test_commands_work_on_the_store_that_the_config_names(cli, db, store, monkeypatch):
    machine = Machine("laptop")
    for session, time in (("old", 1e9), ("new", None)):
        Writer(machine.store, session).append([Draft(Reply(f"{session} words"), Origin("log"), time=time)])
    machine.push(store)
    monkeypatch.setenv(*(("TACHOGRAPH_STORE__URL", db) if "://" in db else ("TACHOGRAPH_DB", db)))
    assert cli("prune", "--days", 365, "--json").row == {"session": "old", "events": 1, "held": False}
    shares = [cli("work", "--once", "--share", f"{number}/2").out for number in (1, 2, 2)]
    assert sum(int(said.split()[1]) for said in shares) == 2 and indexing.outdated(store) == []
    assert [hit["session"] for hit in cli("search", "words", "--json").rows] == ["new"]
    assert cli("status", "--json").row["store"]["sessions"] == 2
    assert cli("bundle", "new", "-o", "new.zip").status == cli("verify", "new.zip").status == 0
    assert "bundle it there" in cli("bundle", "old", "-o", "old.zip").err
    Path("machines.pub").write_text("\n".join(machine.public_keys))
    assert cli("verify", "--key", "machines.pub").status == 0
    stranger = cli("verify", "--key", Machine("other").public_keys[0])
    assert stranger.status == 1 and "session new: is signed by" in stranger.out
    say(store, "new", "added by the holder of the central key")
    assert "1 event after those that its machine signed" in cli("verify", "--key", "machines.pub").out


@pytest.mark.parametrize(
    ("table", "condition", "problem"),
    [
        ("events", "session = 'b' AND sequence = 1", "session b, after step 1: 1 event deleted here"),
        ("heads", "'b'", "session b: was removed"),
    ],
)
def test_removal_is_named(store, delete, table, condition, problem):
    machine = Machine("laptop")
    for session in "abc":
        machine.say(session, "one", "two", "three")
    machine.push(store)
    delete(table, condition)
    assert problem in map(str, reading.verify(store).problems)


def test_a_trimmed_file_of_spans_adds_nothing_and_an_erased_id_stays_out(store, kept_bytes):
    def imported(*numbers):
        call = {"run_type": "tool", "trace_id": "t", "name": "pay", "start_time": 1e9, "end_time": 1e9 + 1}
        runs = [call | {"id": f"r{number}", "outputs": {"output": number}} for number in numbers]
        runs[0] |= {"extra": {"metadata": {"thread_id": "zebedee"}}} if 0 in numbers else {}
        Path("runs.jsonl").write_text("".join(json.dumps(run) + "\n" for run in runs))
        return import_paths(store, [Path("runs.jsonl")]).events

    assert (imported(0, 1, 2), imported(1, 2), imported(2, 3)) == (6, 0, 2)
    erase(store, None, Unwanted("zebedee"))
    assert imported(0, 1, 2, 3) == 0
    assert len(store.heads()) == 1
    assert b"zebedee" not in kept_bytes()
