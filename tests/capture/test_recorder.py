import asyncio
import logging
import signal
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest

from support.commands import bytes_under, python
from tachograph import Forensics, Recorder
from tachograph.capture.recorder import harmless
from tachograph.config.paths import home, store_path
from tachograph.model.payloads import Decision, Gap
from tachograph.store import reading
from tachograph.store.opening import open_store


def verified_events():
    result = reading.verify(open_store())
    assert result.problems == ()
    return result.events


@pytest.mark.parametrize("kill", [signal.SIGTERM, signal.SIGKILL])
def test_what_was_acknowledged_survives_a_kill(kill):
    ran = python(f"""
        import os, tachograph
        forensics = tachograph.Forensics("killed")
        for step in range(48):
            forensics.decision("step", input={{"step": step}})
        os.kill(os.getpid(), {int(kill)})
    """)
    assert ran.status == -kill
    assert len(Forensics("killed").events()) == verified_events() == 48


def test_a_kill_inside_a_payment_leaves_it_started_with_its_outcome_unknown(cli):
    python("""
        import os, tachograph
        with tachograph.Recorder("killed").tool("send_payment", {"amount": 250}):
            os.kill(os.getpid(), 9)
    """)
    row = cli("analyze", "killed", "--json").row
    assert row["status"] == "interrupted"
    assert ("UNFINISHED_CALL", "HIGH") in {(each["type"], each["severity"]) for each in row["findings"]}
    assert "started, outcome unknown" in cli("show", "killed").out


def test_a_call_in_progress_is_running_not_interrupted(cli):
    with Recorder("live").tool("get_rates") as call:
        row = cli("analyze", "live", "--json").row
        call.output = {"EUR": 1.1}
    assert (row["status"], row["findings"]) == ("running", [])


def test_a_tool_that_raises_is_a_failed_call_and_the_exception_goes_on(cli):
    with pytest.raises(KeyError), Recorder("raises").tool("lookup"):
        raise KeyError("sku")
    assert cli("analyze", "raises", "--json").row["counts"]["failed_tool_calls"] == 1


def test_eight_threads_share_one_recorder():
    forensics = Forensics()
    with ThreadPoolExecutor(8) as pool:
        ids = list(pool.map(lambda step: forensics.tool_call("echo", step, step), range(800)))
    assert len(set(ids)) == 800
    assert verified_events() == 1600
    calls = reading.load(open_store(), forensics.recorder.writer.session).calls
    assert all(call.arguments == call.output for call in calls)


def test_tasks_share_one_recorder():
    recorder = Recorder("tasks")

    async def work(number):
        with recorder.tool("echo", number) as call:
            await asyncio.sleep(0.001 * (20 - number))
            call.output = number

    async def together():
        await asyncio.gather(*map(work, range(20)))

    asyncio.run(together())
    calls = reading.load(open_store(), recorder.writer.session).calls
    assert [(call.arguments, call.output) for call in calls] == [(number, number) for number in range(20)]


def test_eight_processes_start_together_on_a_store_that_does_not_exist_yet():
    code = """
        import sys, tachograph
        shared, own = tachograph.Forensics("shared"), tachograph.Forensics(sys.argv[1])
        for step in range(50):
            shared.decision("step"), own.decision("step")
    """
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda number: python(code, number), range(8))) == {(0, "", "")}
    assert verified_events() == 800
    assert len(Forensics("shared").events()) == 400


def test_children_forked_while_a_thread_records_go_on_recording():
    ran = python("""
        import os, threading, warnings, tachograph
        warnings.simplefilter("ignore", DeprecationWarning)
        forensics = tachograph.Forensics("forked")
        forensics.decision("before")
        thread = threading.Thread(target=lambda: [forensics.decision("thread") for _ in range(500)])
        thread.start()
        children = []
        for _ in range(4):
            if not (pid := os.fork()):
                for _ in range(50):
                    forensics.decision("child")
                os._exit(0)
            children.append(pid)
        thread.join()
        assert [os.waitpid(pid, 0)[1] for pid in children] == [0] * 4
    """)
    assert ran == (0, "", "")
    assert verified_events() == 701


def test_a_signal_handler_may_record_in_the_middle_of_a_write():
    ran = python("""
        import signal, tachograph
        forensics, ticks = tachograph.Forensics("signals"), []
        signal.signal(signal.SIGALRM, lambda *_: ticks.append(forensics.decision("tick")))
        signal.setitimer(signal.ITIMER_REAL, 0.003, 0.003)
        steps = 0
        while len(ticks) < 40:
            steps += bool(forensics.decision("step"))
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(steps + len(ticks))
    """)
    assert verified_events() == int(ran.out)


def test_odd_values_are_stored_and_readable(cli):
    cycle = {}
    cycle["self"] = cycle
    odd = [datetime(2026, 1, 2, tzinfo=UTC), uuid.UUID(int=7), float("nan"), b"\xffbytes", cycle, "lone\ud800"]
    forensics = Forensics("odd \ud800", agent="a\udfff")
    forensics.tool_call("tool\ud800", input={"values": odd}, output=odd)
    forensics.finish({"not": "a string"}, reasoning=None)
    assert forensics.events()[0].input_data["values"][2:] == ["nan", "\\xffbytes", {"self": "[cycle]"}, "lone\\ud800"]
    assert "2026-01-02" in forensics.report()
    assert verified_events() == 3


@pytest.mark.parametrize("size", [200_000, 20_000_000])
def test_a_large_argument_is_stored_whole_and_once(size):
    text = "0123456789" * (size // 10)
    forensics = Forensics()
    forensics.tool_call("upload", {"body": text}, {"echo": text})
    start, end = forensics.events()
    assert start.input_data["body"] == end.output_data["echo"] == text
    forensics.recorder.writer.store.close()
    assert store_path().stat().st_size < size * 1.05 + 100_000


def test_the_store_grows_with_a_conversation_not_with_its_square():
    forensics, history, sizes = Forensics(), [], []
    for turn in range(200):
        history.append({"role": "user", "content": f"Message {turn}. " * 20})
        forensics.llm_call({"messages": history}, "ok", "gpt-4o")
        if turn in (99, 199):
            forensics.recorder.writer.store.close()
            sizes.append(store_path().stat().st_size)
    assert sizes[1] < 2.1 * sizes[0]
    assert forensics.events()[-2].input_data["messages"] == history


def test_a_key_is_in_no_file_and_no_output(cli, project):
    key = "sk-" + "Zq8x" * 8
    forensics = Forensics(f"run {key}")
    forensics.tool_call(
        "http", {"key": key, "headers": {"X-Key": key}, "url": f"https://example.com/?k={key}"}, key * 99
    )
    try:
        raise ValueError(f"bad key {key}")
    except ValueError as error:
        forensics.error("login", error)
    forensics.prompt_state(f"Your key is {key}")
    forensics.save_markdown()
    cli("report", "run", "-o", "report.html")
    printed = "".join(cli(*command).out for command in (["show", "run"], ["show", "run", "--json"], ["sessions"]))
    assert store_path().with_suffix(".db-wal").stat().st_size
    assert b"Zq8x" not in bytes_under(home()) + bytes_under(project) + printed.encode()
    assert "Zq8x" not in str(list(project.iterdir()))
    assert "[secret:" in printed


def test_a_failure_to_record_is_logged_once_and_leaves_a_gap(monkeypatch, caplog, capsys):
    monkeypatch.delenv("TACHOGRAPH_STRICT")
    monkeypatch.setattr(harmless, "_reported", set())
    Path("blocked").touch()
    recorder = Recorder("gaps", db_path="blocked/store.db")
    assert [recorder.record(Decision("lost")) for _ in range(3)] == [""] * 3
    Path("blocked").unlink()
    assert recorder.record(Decision("kept"))
    gap, kept = reading.load(recorder.writer.store, recorder.writer.session).events
    assert (type(gap.payload), gap.payload.lost, kept.payload.action) == (Gap, 3, "kept")
    assert [record.levelno for record in caplog.records] == [logging.WARNING]
    assert capsys.readouterr().out == ""


def test_a_name_belongs_to_its_project_and_machine(monkeypatch, project):
    db = project / "shared.db"
    for folder in ("a/.git", "a/deep", "b"):
        (project / folder).mkdir(parents=True)
    for folder, machine in [("a", "one"), ("a/deep", "one"), ("b", "one"), ("a", "two")]:
        monkeypatch.chdir(project / folder)
        monkeypatch.setenv("TACHOGRAPH_HOME", str(project / machine))
        open_store(create=True)  # Each machine has its key already.
        Forensics("nightly", db_path=db).decision("x")
    assert [head.length for head in open_store(db).heads()] == [2, 1, 1]
