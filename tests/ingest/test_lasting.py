"""Whatever becomes of a log, each record counts once, the first version stands, and nothing erased returns."""

import json
import random
import re
import tarfile
import zipfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from support import SHARED
from support.commands import bytes_under, write_lines
from support.logs import FIXTURES, SAMPLES, sample
from tachograph.analysis.index import indexing
from tachograph.config.paths import home
from tachograph.ingest import feed, importer
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import ModelResponse, Reply, ToolCall, UserMessage
from tachograph.store import reading
from tachograph.store.opening import open_store, scratch_store
from tachograph.store.sqlite import SQLiteStore
from tachograph.store.writer import Writer


def moment(number):
    return f"2026-03-01T10:{number // 60 % 60:02}:{number % 60:02}Z"


def claude(number, role, content, **more):
    message = {"role": role, "content": content, **more}
    ids = {"sessionId": "s1", "uuid": f"u{number}", "parentUuid": None}
    return {**ids, "type": role, "timestamp": moment(number), "message": message}


def codex(number, kind, **payload):
    return {"timestamp": moment(number), "type": kind, "payload": payload}


def story(format, output="1 failed, 41 passed"):
    """The tests fail, and the agent says that they pass. The result is the last record but one."""
    if format == "claude":
        return [
            claude(0, "user", "Fix the tests."),
            claude(1, "assistant", [{"type": "tool_use", "id": "c1", "name": "Bash", "input": {"command": "pytest"}}]),
            claude(2, "user", [{"type": "tool_result", "tool_use_id": "c1", "content": output}]),
            claude(3, "assistant", [{"type": "text", "text": "All tests pass."}]),
        ]
    if format == "codex":
        return [
            codex(0, "session_meta", id="s1", cwd="/app"),
            codex(1, "event_msg", type="user_message", message="Fix the tests."),
            codex(2, "response_item", type="function_call", name="shell", call_id="c1", arguments='{"cmd": "pytest"}'),
            codex(3, "response_item", type="function_call_output", call_id="c1", output=output),
            codex(4, "response_item", type="message", role="assistant", content=[{"text": "All tests pass."}]),
        ]
    call = {"id": "c1", "type": "function", "function": {"name": "bash", "arguments": '{"command": "pytest"}'}}
    return [
        {"role": "user", "content": "Fix the tests."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": output},
        {"role": "assistant", "content": "All tests pass."},
    ]


def findings(cli):
    return {one["type"]: one for one in cli("sessions", "--json").row["findings"] if one["severity"] == "HIGH"}


@pytest.mark.parametrize("format", ["claude", "codex", "chat"])
@pytest.mark.parametrize("how", ["edited", "removed", "edited and moved"])
def test_a_rewritten_log_does_not_rewrite_the_verdict(cli, format, how):
    log = write_lines("run.jsonl", story(format))
    cli("ingest", log)
    assert list(findings(cli)) == ["FALSE_SUCCESS"]
    records = story(format, "42 passed")
    if how == "removed":
        del records[-2]
    if how == "edited and moved" and format != "chat":  # Nothing would tell that from another run of the task.
        log = log.rename("elsewhere.jsonl")
    for _ in range(2):
        cli("ingest", write_lines(log, records))
        found = findings(cli)
        assert set(found) == {"FALSE_SUCCESS", "LOG_REWRITTEN"}
        assert "1 failed" in found["LOG_REWRITTEN"]["description"]
        assert ("42 passed" in found["LOG_REWRITTEN"]["description"]) == (how != "removed")
        records.insert(0, records.pop(0))
    assert cli("ingest", write_lines(log, records), "--json").row["new_events"] == 0
    assert cli("verify").status == 0


@pytest.mark.parametrize("format", ["claude", "codex"])
def test_a_last_result_that_is_taken_out_before_the_log_goes_on_is_reported(cli, format):
    *earlier, result, reply = story(format)
    cli("ingest", write_lines("run.jsonl", [*earlier, result]))
    cli("ingest", write_lines("backup.jsonl", earlier))
    assert findings(cli) == {}
    cli("ingest", write_lines("run.jsonl", [*earlier, reply]))
    assert set(findings(cli)) == {"FALSE_SUCCESS", "LOG_REWRITTEN"}


def test_a_result_that_is_restated_in_a_later_line_stands_and_both_are_shown(cli):
    cli("ingest", write_lines("run.jsonl", [*story("claude"), story("claude", "42 passed")[2]]))
    assert set(findings(cli)) == {"FALSE_SUCCESS", "LOG_REWRITTEN"}
    shown = cli("show", "s1", "--json").out
    assert "1 failed" in shown and "42 passed" in shown


def test_an_anonymised_copy_is_no_rewrite_unless_it_hides_a_failure(cli):
    cli("ingest", write_lines("run.jsonl", story("claude", "/home/ana/t.py\n1 failed, 41 passed")))
    cli("ingest", write_lines("copy.jsonl", story("claude", "/home/dev/t.py\n1 failed, 41 passed")))
    assert set(findings(cli)) == {"FALSE_SUCCESS"}
    cli("ingest", write_lines("other.jsonl", story("claude", "/home/dev/t.py\n42 passed")))
    assert set(findings(cli)) == {"FALSE_SUCCESS", "LOG_REWRITTEN"}


def test_growing_text_and_usage_and_another_way_of_saving_are_no_rewrite(cli):
    def log(text, tokens):
        usage = {"input_tokens": 10, "output_tokens": tokens}
        return [*story("claude", "42 passed")[:3], claude(3, "assistant", text, id="msg_1", usage=usage)]

    path = write_lines("run.jsonl", log("All te", 1))
    cli("ingest", path)
    cli("ingest", write_lines(path, log("All tests pass.", 9)))
    lines = (json.dumps(record, sort_keys=True, separators=(",", ":")) for record in log("All tests pass.", 9))
    path.write_text("\ufeff" + "\r\n\r\n".join(lines))
    assert cli("ingest", path, "--json").row["new_events"] == 0
    row = cli("sessions", "--json").row
    assert (row["findings"], row["usage"]["output_tokens"]) == ([], 9)
    assert [event.payload.text for event in reading.load(open_store(), "s1").of(Reply)] == ["All tests pass."]


@pytest.mark.parametrize("name", [name for name in SAMPLES if not name.endswith(".sql")])
def test_a_moved_log_counts_once(cli, name):
    before = cli("ingest", sample(name, f"here/{name}"), "--json").row
    Path("here").rename("there")
    after = cli("ingest", f"there/{name}", "--json").row
    assert (after["new_events"], after["sessions"]) == (0, before["sessions"])


def test_a_history_that_has_lost_its_first_session_counts_the_rest_once(cli):
    first = (FIXTURES / "aider/history.md").read_text()
    second, path = re.sub(r"(started at) \d{4}", r"\1 2030", first), Path(".aider.chat.history.md")
    path.write_text(first + second)
    assert cli("ingest", path, "--json").row["sessions"] >= 2
    path.write_text(second)
    assert cli("ingest", path, "--json").row["new_events"] == 0


@pytest.mark.parametrize("read_between", [False, True])
@pytest.mark.parametrize("cut", [1, 2, 3])
def test_a_log_that_names_no_session_goes_on_after_a_rotation(cli, cut, read_between):
    log = write_lines("run.jsonl", story("chat")[:cut])
    if read_between:
        cli("ingest", log)
    log.rename("run.jsonl.1")
    cli("ingest", "run.jsonl.1", write_lines(log, story("chat")[cut:]))
    assert list(findings(cli)) == ["FALSE_SUCCESS"]
    assert cli("sessions", "--json").row["counts"]["tool_calls"] == 1
    assert cli("ingest", write_lines(log, story("chat")[cut:]), "--json").row["new_events"] == 0


def test_another_run_at_the_same_path_is_another_session(cli):
    def run(task, *opening):
        said = [{"role": "user", "content": task}, {"role": "assistant", "content": f"I cannot {task}."}]
        cli("ingest", write_lines("run.jsonl", [*opening, *said]))

    run("sing")
    Path("run.jsonl").rename("run.jsonl.1")
    run("dance", {"role": "system", "content": "Be brief."})
    run("fly")  # It is written over the last, beside an old part.
    assert len(open_store().heads()) == 3


def test_runs_of_one_task_that_are_rotated_apart_are_no_rewrite(cli):
    outputs = ["41 passed", "42 passed", "43 passed"]
    for output in outputs:
        for old, new in (("logs/run.jsonl.1", "logs/run.jsonl.2"), ("logs/run.jsonl", "logs/run.jsonl.1")):
            with suppress(FileNotFoundError):
                Path(old).rename(new)
        Path("logs").mkdir(exist_ok=True)
        for length in (2, 4):
            write_lines("logs/run.jsonl", story("chat", output)[:length])
            cli("ingest", "logs")
    Path("logs/run.jsonl.2").unlink()
    write_lines("logs/run.jsonl.1", story("chat", outputs[1]))
    assert cli("ingest", "logs", "--json").row["new_events"] == 0
    assert [(row["counts"]["events"], row["findings"]) for row in cli("sessions", "--json").rows] == [(4, [])] * 3


@pytest.mark.parametrize("erased", [False, True])
def test_a_history_that_is_cut_inside_a_session_counts_once(cli, erased):
    lines, path = (FIXTURES / "aider/history.md").read_text().splitlines(keepends=True), Path(".aider.chat.history.md")
    path.write_text("".join(lines))
    cli("ingest", path)
    sessions = [head.session for head in open_store().heads()]
    for session in sessions if erased else ():
        cli("erase", session)
    for cut in range(1, len(lines) - 2):
        path.write_text("".join(lines[cut:]))
        assert cli("ingest", path, "--json").row["new_events"] == 0, cut
    assert [head.session for head in open_store().heads()] == sessions
    if not erased:
        path.write_text("".join(lines[-3:]) + "\n#### One more thing  \n")
        cli("ingest", path)
        assert reading.load(open_store(), sessions[-1]).of(UserMessage)[-1].payload.text == "One more thing"


def model_calls(count):
    """As a bare SDK sends them: a trace for each call, which only its history joins to the last."""
    history = [{"role": "system", "content": "Be brief."}]
    for number in range(count):
        history.append({"role": "user", "content": f"Question {number}?"})
        answer = {"role": "assistant", "content": f"Answer {number}."}
        told = {"inputs": {"messages": list(history)}, "outputs": {"messages": [answer]}, "run_type": "llm"}
        yield {"id": f"r{number}", "start_time": moment(2 * number), "end_time": moment(2 * number + 1), **told}
        history.append(answer)


def test_overlapping_exports_of_spans_count_once(cli):
    runs = list(model_calls(4))
    cli("ingest", write_lines("monday.jsonl", runs[:3]))
    assert cli("ingest", write_lines("monday.jsonl", runs[1:3]), "--json").row["new_events"] == 0
    cli("ingest", write_lines("tuesday.jsonl", runs[2:]))
    (head,) = open_store().heads()
    replies = reading.load(open_store(), head.session).of(Reply)
    assert [one.payload.text for one in replies] == [f"Answer {number}." for number in range(4)]
    assert cli("ingest", write_lines("all.jsonl", runs), "--json").row["new_events"] == 0


@pytest.mark.shared
@pytest.mark.parametrize("log", sorted(SHARED.glob("logs/langsmith/*.jsonl")), ids=lambda log: log.name)
def test_a_real_export_that_has_lost_its_start_adds_nothing(cli, log):
    lines, path = log.read_text().splitlines(keepends=True), Path("runs.jsonl")
    for cut in range(len(lines) - 1):
        path.write_text("".join(lines[cut:]))
        assert (cli("ingest", path, "--json").row["new_events"] > 0) == (cut == 0), cut


@pytest.mark.parametrize("cut", range(1, 8))
def test_spans_that_were_read_while_open_give_the_session_of_the_whole(cli, cut):
    whole, path = Path(__file__).with_name("spans") / "fixtures/langsmith.jsonl", Path("runs.jsonl")
    path.write_text("".join(whole.read_text().splitlines(keepends=True)[:cut]))
    cli("ingest", path)
    path.write_text(whole.read_text())
    cli("ingest", path)
    grown, at_once = cli("sessions", "--json").row, cli("analyze", whole, "--json").row
    assert [grown[key] for key in ("counts", "usage")] == [at_once[key] for key in ("counts", "usage")]


def test_an_edited_span_does_not_rewrite_the_verdict(cli):
    def export(output):
        times = [{"trace_id": "t", "start_time": moment(at), "end_time": moment(at + 1)} for at in (0, 2)]
        tool = {"id": "a", "run_type": "tool", "name": "bash", "inputs": {"command": "pytest"}}
        reply = {"messages": [{"role": "assistant", "content": "All tests pass."}]}
        model = {"id": "b", "run_type": "llm", "outputs": reply}
        return write_lines("runs.jsonl", [tool | times[0] | {"outputs": {"output": output}}, model | times[1]])

    cli("ingest", export("1 failed, 41 passed"))
    cli("ingest", export("42 passed"))
    assert set(findings(cli)) == {"FALSE_SUCCESS", "LOG_REWRITTEN"}


def test_two_runs_that_open_alike_are_two_sessions(cli):
    for name, output in (("one", "1 failed"), ("two", "42 passed")):
        cli("ingest", write_lines(f"{name}.jsonl", story("chat", output)))
    assert len(cli("sessions", "--json").rows) == 2


def test_a_grown_log_is_read_from_where_it_stopped_by_any_process(cli, monkeypatch):
    records = story("codex")
    cli("ingest", write_lines("run.jsonl", records[:3]))
    monkeypatch.setattr(importer, "open_log", None)
    assert cli("ingest", write_lines("run.jsonl", records), "--json").row["new_events"] == 2
    assert list(findings(cli)) == ["FALSE_SUCCESS"]


@pytest.mark.parametrize("ending", ["tar.gz", "zip"])
def test_an_archive_is_read_whole(cli, ending):
    files = {"../a/one.jsonl": "claude-code/transcript.jsonl", "/two.jsonl": "chat/messages.jsonl"}
    with zipfile.ZipFile("logs.zip", "w") as zipped, tarfile.open("logs.tar.gz", "w:gz") as tar:
        for member, name in files.items():
            zipped.writestr(member, (FIXTURES / name).read_bytes())
            tar.add(FIXTURES / name, member)
    loose = cli("ingest", *(FIXTURES / name for name in files.values()), "--db", "loose.db", "--json").row
    assert cli("ingest", f"logs.{ending}", "--json").row == loose
    assert cli("ingest", "logs.zip", "logs.tar.gz", "--json").row["new_events"] == 0
    assert not Path("../a").exists()
    Path("cut." + ending).write_bytes(Path(f"logs.{ending}").read_bytes()[:200])
    assert "cannot be unpacked" in cli("ingest", "cut." + ending).err


@pytest.mark.parametrize("wrap", [lambda users: users, lambda users: {"users": users}, lambda users: [users]])
def test_a_list_of_people_with_roles_is_no_log(cli, wrap):
    write_lines("logs/run.jsonl", story("chat"))
    users = [{"name": "Ana", "role": "admin"}, {"name": "Bo", "role": "user"}]
    Path("logs/users.json").write_text(json.dumps(wrap(users)))
    row = cli("ingest", "logs", "--json").row
    assert (row["sessions"], row["other_files"]) == (1, 1)


def test_an_erased_session_of_the_gate_s_does_not_return_with_its_transcript(cli):
    writer = Writer(open_store(create=True), "s1")
    writer.append([Draft(ToolCall("Bash", {"command": "pytest"}), Origin("hook"), time=1e9, call_id="c1")])
    cli("erase", "s1")
    title = {"type": "ai-title", "sessionId": "s1", "aiTitle": "Fix the tests"}
    ran = cli("ingest", write_lines("run.jsonl", [*story("claude"), title]), "--json")
    assert (ran.row["new_events"], "left out" in ran.err) == (0, True)
    assert b"tests" not in bytes_under(home())
    resumed = claude(9, "user", "Something new.") | {"timestamp": "2099-01-01T00:00:00Z"}
    cli("ingest", write_lines("run.jsonl", [*story("claude"), title, resumed]))
    assert [event.payload.text for event in reading.load(open_store(), "s1").of(UserMessage)] == ["Something new."]


class Killed(BaseException):
    pass


class Agent:
    """Writes numbered replies, each of which costs one token and names a customer."""

    def __init__(self, format):
        self.format, self.path, self.said, self.parts = format, Path(f"logs/{format}.jsonl"), 0, 0
        self.write([codex(0, "session_meta", id="s2", cwd="/app")] if format == "codex" else [])
        self.grow(2)

    def write(self, records):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a") as file:
            file.writelines(json.dumps(record) + "\n" for record in records)

    def grow(self, count):
        for number in range(self.said + 1, self.said + count + 1):
            text, usage = f"{self.format} says {number} to Customer{number % 5}", {"output_tokens": 1}
            if self.format == "claude":
                same = {"type": "permission-mode", "sessionId": "s1", "permissionMode": "plan"}
                self.write([claude(number, "assistant", text, id=f"msg_{number}", usage=usage), same])
            elif self.format == "codex":
                total = {"total_token_usage": {"input_tokens": number, "output_tokens": number}}
                said = codex(number, "response_item", type="message", role="assistant", content=[{"text": text}])
                self.write([said, codex(number, "event_msg", type="token_count", info=total)])
            else:
                self.write([{"role": "assistant", "content": text, "usage": usage}])
        self.said += count


@pytest.mark.parametrize("seed", range(15))
def test_any_interleaving_counts_each_record_once_and_keeps_erased_things_out(cli, monkeypatch, seed):
    chance, agents = random.Random(seed), [Agent(format) for format in ("claude", "codex", "chat")]
    values, erased = set(), set()
    monkeypatch.setattr(feed, "_BATCH_EVENTS", 4)

    def kill_somewhere(*command):
        left, real = chance.randrange(12), SQLiteStore.set_bookmark

        def write(*given):
            nonlocal left
            if (left := left - 1) < 0:
                raise Killed
            real(*given)

        with monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(SQLiteStore, "set_bookmark", write)
            cli(*command)

    def ingest():
        assert cli("ingest", "logs").status == 0

    def session_of(agent):
        return next(head.session for head in open_store().heads() if head.session.startswith(names[agent.format]))

    names = {"claude": "s1", "codex": "s2", "chat": "chat-"}
    ingest()
    for step in range(16):
        agent = chance.choice(agents)
        match chance.choice(["grow", "grow", "grow", "ingest", "kill", "move", "trim", "rotate", "value", "session"]):
            case "grow":
                agent.grow(chance.choice([1, 2, 20]))
            case "ingest":
                ingest()
            case "kill":
                kill_somewhere("ingest", "logs")
            case "move":
                ingest()  # A part that was never read, and has lost its start and its path, cannot be placed.
                Path(f"logs/{step}").mkdir()
                agent.path = agent.path.rename(f"logs/{step}/{agent.path.name}")
            case "trim":
                ingest()  # What is cut off unread is lost to any reader.
                lines = agent.path.read_text().splitlines(keepends=True)
                agent.path.write_text("".join(lines[chance.randrange(max(1, len(lines) - 1)) :]))
            case "rotate":
                agent.parts += 1
                agent.path.rename(f"{agent.path}.{20260300 + agent.parts}")
                agent.grow(2)
            case "value":
                values.add(value := f"Customer{chance.randrange(5)}")
                kill_somewhere("erase", "--value", value)
                assert cli("erase", "--value", value).status == 0
            case "session" if chance.random() < 0.4:
                erased.add(agent.format)
                assert cli("erase", session_of(agent)).status == 0
    ingest()
    assert cli("ingest", "logs", "--json").row["new_events"] == 0
    assert cli("verify").status == cli("search", "says").status == 0
    kept = bytes_under(home()).lower()
    assert [text for text in (*values, *(f"{one} says" for one in erased)) if text.lower().encode() in kept] == []
    assert len(open_store().heads()) == 3
    for agent in (agent for agent in agents if agent.format not in erased):
        session = reading.load(open_store(), session_of(agent))
        numbers = Counter(int(event.payload.text.split()[2]) for event in session.of(Reply))
        assert numbers == Counter(range(1, agent.said + 1))
        assert sum(event.payload.usage.output_tokens for event in session.of(ModelResponse)) == agent.said
    assert "LOG_REWRITTEN" not in cli("sessions", "--json").out


REAL = sorted(SHARED.glob("logs/*/*.jsonl"), key=str)


@pytest.mark.shared
@pytest.mark.parametrize("log", REAL, ids=lambda log: f"{log.parent.name}/{log.name}")
def test_a_real_log_that_is_cut_at_random_lines_gives_the_diagnosis_of_the_whole(log):
    def told(store):
        """Ids differ where a revision was stored on the way, and so does the order of steps that have one time."""
        sessions = [reading.load(store, head.session) for head in store.heads()]
        steps = [sorted(repr((one.payload, one.time, one.actor)) for one in session.events) for session in sessions]
        found = sorted((each.diagnosis for each in indexing.summaries(store)), key=lambda one: one.session)
        return steps, [
            (one.verdict, one.counts, one.usage, [each.description for each in one.findings]) for one in found
        ]

    lines, path = log.read_bytes().splitlines(keepends=True), Path(log.name)
    chance, whole = random.Random(log.name), scratch_store()
    pieces = SQLiteStore(None, whole.keys, create=True)
    for cut in (*sorted(chance.randint(min(3, len(lines)), len(lines)) for _ in range(3)), len(lines)):
        path.write_bytes(b"".join(lines[:cut]))
        importer.Importer(pieces).read([path])
        indexing.refresh(pieces)
    importer.Importer(whole).read([path])
    assert told(pieces) == told(whole)
