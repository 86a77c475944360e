"""A limit on the size of files stands in for a full disk: it needs no privileges, and can be lifted again."""

import resource
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from support.commands import python
from support.load import log_line, stored_notes, trace_of
from support.spans import dashboard, post
from tachograph.store import reading
from tachograph.store.opening import open_store

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it changes another process's limits")

FULL, FREE = (300_000, resource.RLIM_INFINITY), (resource.RLIM_INFINITY, resource.RLIM_INFINITY)
COMMAND = """
    import resource, sys
    from tachograph.cli import main
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]), resource.RLIM_INFINITY))
    sys.exit(main(sys.argv[2:]))
"""


@pytest.fixture(autouse=True)
def no_bytecode(project, monkeypatch):
    """Python would cut a compiled module short at the limit, and fail on it ever after."""
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


def test_a_recorded_program_goes_on_and_the_gap_is_counted(monkeypatch):
    monkeypatch.delenv("TACHOGRAPH_STRICT")
    ran = python(f"""
        import resource
        from tachograph.capture.recorder.recorder import Recorder
        from tachograph.model.payloads import UserMessage

        recorder = Recorder("full")
        for number in range(200):
            resource.setrlimit(resource.RLIMIT_FSIZE, {FULL} if number < 190 else {FREE})
            if recorder.record(UserMessage(f"note-{{number}}")):
                print(f"note-{{number}}")
    """)
    assert (ran.status, len(ran.err.splitlines())) == (0, 1)
    acknowledged, stored, store = ran.out.split(), stored_notes(), open_store()
    assert all(stored[text] == 1 for text in acknowledged)
    events = reading.load(store, store.heads()[0].session).events
    assert 0 < sum(getattr(event.payload, "lost", 0) for event in events) == 200 - len(acknowledged)


def test_the_receiver_refuses_and_takes_the_same_spans_later():
    with dashboard() as (process, port):
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, FULL)
        answers = ((number, post(port, trace_of(f"span-{number}", 1000)).status) for number in count())
        refused, status = next(answer for answer in answers if answer[1] != 200)
        assert status == 503
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, FREE)
        assert post(port, trace_of(f"span-{refused}", 1000)).status == 200
    stored = stored_notes()
    assert all(stored[f"span-{number}"] == 1 for number in range(refused + 1))


def test_an_import_that_was_cut_short_is_finished_by_the_next(cli):
    Path("log.jsonl").write_text("".join(log_line(f"line-{number}") for number in range(2500)))
    ran = python(COMMAND, 300_000, "ingest", "log.jsonl")
    assert (ran.status, len(ran.err.splitlines())) == (2, 1)
    assert cli("ingest", "log.jsonl").status == 0
    assert set(stored_notes().values()) == {1}
    assert len(stored_notes()) == 2500


@pytest.mark.parametrize("command", ["report demo-payment", "bundle demo-payment"])
def test_a_file_that_cannot_be_written_whole_leaves_the_earlier_one(cli, command):
    cli("demo")
    store = open_store()  # While it is open, a reader needs no room.
    store.heads()
    Path("case.html").write_text("earlier")
    ran = python(COMMAND, 1000, *command.split(), "-o", "case.html")
    assert (ran.status, ran.err) == (2, "tachograph: case.html: File too large\n")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("case.html", "earlier")]


def test_output_to_a_full_disk_is_one_sentence():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([sys.executable, "-m", "tachograph", "--help"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)


def test_a_watcher_catches_up():

    log = Path("log.jsonl")
    log.write_text(log_line("line-first"))
    command = [sys.executable, "-m", "tachograph", "watch", log, "--start-at", "beginning", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stdout if "line-first" in line)
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
            with log.open("a") as file:
                file.write(log_line("line-second"))
            next(line for line in process.stderr if "cannot use the store" in line)
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, FREE)
            next(line for line in process.stdout if "line-second" in line)
        finally:
            process.kill()
    assert stored_notes()["line-second"] == 1
