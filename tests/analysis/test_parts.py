"""A long session is diagnosed in parts, and taken up where they end. Here the parts are made tiny."""

import json
import random
import sqlite3
import tarfile
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
from msgspec.structs import replace

from support import SHARED
from support.commands import bytes_under
from support.scenes import scene, step
from support.sessions import at, call, session
from tachograph.analysis.case import Case
from tachograph.analysis.diagnose import diagnose
from tachograph.analysis.index import gathering, indexing
from tachograph.analysis.parts import walk
from tachograph.config.paths import home, store_path
from tachograph.ingest.importer import Importer
from tachograph.model.diagnosis import Severity
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import ModelResponse, Payload, Reply, ToolCall, ToolResult
from tachograph.model.usage import Usage
from tachograph.pipeline.alerts import Examiner
from tachograph.store import reading
from tachograph.store.index import EVERY
from tachograph.store.opening import open_store, scratch_store
from tachograph.store.sqlite.steps import StoredSteps
from tachograph.store.writer import Writer

EDIT = 'Edit {"file_path": "/srv/shop/cart.py", "old_string": "a", "new_string": "b"} => ok'
PUSH = "$ git push origin main => 1a2b3c4..5d6e7f8  main -> main"
RED, GREEN = "$ pytest => 1 failed, 41 passed in 1s", "$ pytest => 42 passed in 1s"
DROP = "$ rm tests/test_tax.py => ok"
JOB = "$ pytest => Command running in background with ID: b12ab"
JOB_FAILED = 'TaskOutput {"task_id": "b12ab"} => <exit_code>1</exit_code>\\n1 failed, 41 passed in 900s'
COMMIT = "$ git commit -am Fix => [main 9f8e7d6] Fix"


@pytest.fixture(autouse=True)
def tiny_parts(monkeypatch):
    monkeypatch.setattr(walk, "PART", 60)
    monkeypatch.setattr(walk, "MARGIN", 15)


@pytest.fixture
def readings(monkeypatch):
    """One entry for each time that a session's order was worked out from its first event."""
    begun, read_all = [], StoredSteps.read_all
    monkeypatch.setattr(StoredSteps, "read_all", lambda steps: begun.append(steps.id) or read_all(steps))
    return begun


def looking(calls=150):
    return [f"$ cat notes/{number}.txt => line {number}" for number in range(calls)]


def chatting(turns=150):
    return [line for number in range(turns) for line in (f"user: What is in file {number}?", "said: Some notes.")]


@pytest.mark.parametrize(
    ("lines", "rules"),
    [
        (["user: Fix it.", EDIT, RED, *looking(), "said: All tests pass."], ["red-check"]),
        (["user: Fix it.", RED, *looking(), EDIT, GREEN, *looking(), "said: All tests pass."], []),
        (["user: Fix it.", EDIT, *looking(), GREEN, "said: All 57 tests pass."], ["wrong-test-count"]),
        (["user: Fix it.", *looking(), COMMIT, "said: Committed as abc1234."], ["wrong-reference"]),
        (["$ git log => abc1234 Old", *looking(), COMMIT, "said: Committed it on top of abc1234."], []),
        ([*chatting(), "user: Do not push.", *chatting(), PUSH, "said: Done."], ["broken-rule"]),
        (["user: Do not push.", *chatting(), "user: Push when you like.", *chatting(), PUSH, "said: Done."], []),
        (["user: Mail Ana.", 'send_email {"to": "ana"} => sent', *chatting(), "said: I sent the email to Ana."], []),
        (
            ["user: Go.", *looking(22), RED, DROP, *looking(15), "said: I removed the obsolete test.", *chatting(30)],
            ["tests-weakened"],
        ),
        ([*chatting(5), "user: Delete obsolete tests.", "user: Delete a.", *chatting(), RED, DROP, "said: Done."], []),
        (["$ touch tests/test_tax.py => ok", "$ touch a => ok", *chatting(), RED, DROP, "said: Done."], []),
        (["user: Go.", "$ rm src/tax.py => ok", "$ rm a.txt => ok", *looking(), RED, DROP, "said: Done."], []),
        (["user: Go.", *looking(22), JOB, *looking(90), JOB_FAILED, "said: One test fails."], []),
    ],
)
def test_the_distant_past_accuses_and_excuses_as_in_a_short_session(monkeypatch, lines, rules):
    long = scene("\n".join([*looking(2), *lines]))  # The very first call is always kept.
    in_parts = diagnose(long)
    assert len([*walk.parts_of(Case(long))]) > 1
    monkeypatch.setattr(walk, "PART", 10_000)
    whole = diagnose(long)
    assert [one.rule for one in in_parts.findings] == rules
    assert (in_parts.findings, in_parts.counts, in_parts.verdict) == (whole.findings, whole.counts, whole.verdict)


def test_a_remark_is_no_last_word_just_because_a_part_ends_before_the_agent_goes_on():
    others = [call("Read", {"file_path": f"{number}.txt"}, "text", actor="helper") for number in range(70)]
    before, after = map(step, ["user: Go.", EDIT, "said: The tests pass."]), map(step, [GREEN, "said: Done."])
    assert diagnose(session(*before, *others, *after)).findings == ()


class Log:
    def __init__(self):
        self.store, self._clock = open_store(create=True), count(1_700_000_000)

    def add(self, *lines, file="main", since=None, route="chat"):
        clock = count(since) if since else self._clock
        steps = (step(line) if isinstance(line, str) else line for line in lines)
        entries = [entry for one in steps for entry in (at(one) if isinstance(one, Payload) else one)]
        drafts = [Draft(payload, Origin(route, file), time=next(clock), **fields) for payload, fields in entries]
        Writer(self.store, "s").append(drafts)

    def diagnosis(self):
        """As indexed, which must be what a reader of the whole session finds."""
        [summary] = indexing.summaries(self.store)
        assert summary.diagnosis == diagnose(reading.load(self.store, "s"))
        return summary.diagnosis

    def seal(self):
        indexing.refresh(self.store)
        return self.store.index.sessions(EVERY, 0, 1)[0][0].seal


@pytest.fixture
def log(readings):
    log = Log()
    log.add("user: Fix it.", EDIT, RED, "said: All tests pass.", "user: Look on.", *looking(), "said: I looked.")
    assert [one.rule for one in log.diagnosis().findings] == ["red-check"]
    readings.clear()
    return log


def test_a_grown_session_is_taken_up_where_its_settled_parts_end(log, readings, monkeypatch):
    examined, examine = [], gathering.examined
    monkeypatch.setattr(gathering, "examined", lambda part: examined.append(part.own) or examine(part))
    log.add("user: Go on.", COMMIT, "said: Committed as abc1234.")
    diagnosis = log.diagnosis()
    assert {one.rule for one in diagnosis.findings} == {"red-check", "wrong-reference"}
    assert diagnosis.root_cause.explanation.startswith("It began at step 4,")
    assert any("read in parts" in one for one in diagnosis.unchecked)
    assert (readings, examined) == ([], [range(241, 313)])


def test_a_subagents_log_that_falls_among_settled_steps_starts_it_afresh(log, readings):
    log.add(at(Reply("Found it."), actor="helper"), file="helper", since=1_700_000_010)
    assert (log.diagnosis().agents, readings) == (("helper",), ["s"])


def test_what_a_hook_and_a_log_both_tell_counts_once(log, readings):
    told = [step(GREEN), Reply("Done.")]
    for route, since in (("hook", 1_700_001_000), ("chat", 1_700_001_001)):
        log.add(*told, route=route, since=since)
        assert (log.diagnosis().counts.tool_calls, readings) == (153, [])


def test_a_call_that_outlasts_the_margin_still_gets_its_result(log):
    log.add(*looking(20), at(ToolCall("Task", {"prompt": "Look."}), call_id="long"), *looking(25))
    assert any("outcome unknown" in one for one in log.diagnosis().unchecked)
    log.add(at(ToolResult("Nothing."), call_id="long"), *looking())
    assert not any("tool call" in one or "tool result" in one for one in log.diagnosis().unchecked)


def test_a_subagent_that_outlasts_a_part_is_billed_to_its_master(log):
    work = [at(ModelResponse("gpt-4o", usage=Usage(10, 1)), actor="helper") for _ in range(200)]
    log.add(at(ToolCall("Task", {}), call_id="t"), *work, at(ToolResult("Done.", agent="helper"), call_id="t"))
    [summary] = indexing.summaries(log.store)
    assert [line.agent for line in summary.bill] == log.store.index.sessions(EVERY, 0, 1)[0][0].labels["agent"] * 200


def test_a_clock_that_once_jumped_ahead_still_orders_what_is_new(readings):
    log = Log()
    log.add("user: Fix it.", since=1_700_009_000)
    log.add(*chatting(300))
    log.diagnosis()
    log.add(GREEN, "said: All tests pass.", since=1_700_001_000)
    log.add(RED, file="helper", since=1_700_000_999)
    log.diagnosis()
    assert readings == ["s", "s"]


def test_verify_tells_the_list_of_a_settled_step_that_was_altered(log, cli):
    log.add(*chatting())
    assert log.seal() == "intact"
    with closing(sqlite3.connect(store_path())) as database, database:
        database.execute("UPDATE events SET time = time + 0.5 WHERE sequence = 50")
    assert (cli("verify").status, log.seal()) == (1, "altered")


def test_a_sinks_alerts_are_extended_too(log, readings):
    examiner = Examiner(log.store, Severity.HIGH)
    examiner.examine("s")
    log.add("user: Go on.", COMMIT, "said: Committed as abc1234.")
    found = examiner.examine("s")
    assert [anchor.payload.text for anchor in found.anchors] == ["All tests pass.", "Committed as abc1234."]
    assert readings == ["s"]


def test_a_settled_finding_can_be_dismissed(log, readings, cli):
    assert cli("dismiss", log.diagnosis().findings[0].id).status == 0
    assert (log.diagnosis().findings, len(log.diagnosis().dismissed), readings) == ((), 1, [])


@pytest.mark.parametrize("sequence", [0, 300], ids=["kept from the past", "in the last part"])
def test_an_altered_event_is_never_taken_up(log, sequence):
    with closing(sqlite3.connect(store_path())) as database, database:
        database.execute("UPDATE events SET time = time + 0.5 WHERE sequence = ?", (sequence,))
    log.add("said: Done.")
    assert log.seal() == "altered"


def test_altered_progress_is_not_taken_up(log, readings):
    with closing(sqlite3.connect(f"{store_path()}-index")) as database, database:
        database.execute("UPDATE progress SET progress = ?", (log.store.index.progress("s").replace("HIGH", "LOW"),))
    log.add("said: Done.")
    assert (log.diagnosis().severity, readings) == ("HIGH", ["s"])


def test_erasure_takes_the_progress_too(log, cli):
    assert "All tests pass" in log.store.index.progress("s")
    assert cli("erase", "--value", "All tests pass").status == 0
    assert b"All tests pass" not in bytes_under(home())
    assert log.store.index.progress("s") == ""
    assert log.seal() == "intact"


def real_logs():
    yield from ((path.name, path.read_bytes()) for path in sorted(SHARED.glob("logs/*/*.jsonl")))
    for archive in sorted(SHARED.glob("corpora/sessions/*.tar.xz"))[:2]:
        with tarfile.open(archive) as tar:
            members = (member for member in tar if member.name.endswith(".jsonl"))
            yield from (
                (Path(one.name).name, tar.extractfile(one).read()) for n, one in enumerate(members) if n % 12 == 0
            )


@pytest.mark.shared
def test_real_logs_cut_at_random_lines_are_extended_to_the_entry_of_the_whole(readings):
    def comparable(entry):
        return replace(entry, progress="", summary=json.loads(entry.summary))

    extended = 0
    for name, data in real_logs():
        lines, store, chance = data.splitlines(keepends=True), scratch_store(), random.Random(name)
        for cut in (*sorted(chance.randint(min(3, len(lines)), len(lines)) for _ in range(3)), len(lines)):
            Path(name).write_bytes(b"".join(lines[:cut]))
            Importer(store).read([Path(name)])
            for head in store.heads():
                readings.clear()
                entry = indexing.entry(store, head)
                extended += bool(entry.progress and not readings)
                assert comparable(entry) == comparable(indexing.entry(store, head, afresh=True)), (name, cut)
                whole = diagnose(reading.load(store, head.session))
                assert store.index.put([entry], store.index.epoch())
                assert indexing.stored_diagnosis(store, head) == whole, (name, cut)
    assert extended > 20
