"""What the index keeps of a session's work gives the same answers as the whole session, and copies no diff."""

import subprocess
import sys

import pytest

from support.coding import Agent
from tachograph.analysis.case import Case
from tachograph.analysis.index import indexing
from tachograph.daily.changes import changes, stored_changes
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import ToolCall, ToolResult
from tachograph.store import reading
from tachograph.store.index import EVERY
from tachograph.store.opening import open_store
from tachograph.store.writer import Writer

PATCH = "*** Begin Patch\n*** Add File: b.py\n+zebrafish = 2\n*** Add File: c.py\n+zebrafish = 3\n*** End Patch"


def from_both(store, session):
    indexing.refresh(store)
    kept = stored_changes(store, session)
    assert kept == changes(Case(reading.load(store, session)))
    return {file.path: file.added for file in kept.files}


def test_each_way_of_writing_is_read_back_from_the_record():
    agent = Agent("s1", "Add the fish").write("a.py", "zebrafish = 1\n").edit("a.py", "= 1", "= 10")
    agent.call("apply_patch", {"input": PATCH}, "Success.").run("cat > d.py <<EOF\nzebrafish = 4\nEOF")
    agent.run("cat >> d.py <<EOF\ncarp = 5\nEOF").delegate(lambda helper: helper.write("e.py", "zebrafish = 6\n"))
    agent.run("pytest", "3 passed in 0.1s").say("Done.").stored()
    store = open_store()
    assert from_both(store, "s1") == {"a.py": 2, "b.py": 1, "c.py": 1, "d.py": 2, "e.py": 1}
    assert "zebrafish" not in "".join(store.index.summaries(EVERY))


def test_a_call_that_spans_tell_in_pieces_keeps_its_diff():
    store, traced = open_store(create=True), Origin("otel", trace="t1")
    asked = ToolCall("Write", {"file_path": "a.py", "content": "one\ntwo\n"})
    drafts = [
        Draft(asked, Origin("otel", trace="t1", quoted=True), time=1, call_id="c1"),
        Draft(ToolCall("Write", None), traced, time=2, call_id="c1"),
        Draft(ToolResult("ok"), traced, time=3, call_id="c1"),
    ]
    Writer(store, "s1").append(drafts)
    assert from_both(store, "s1") == {"a.py": 2}


def test_a_session_that_has_grown_is_not_answered_for_from_the_index(cli):
    agent = Agent("s1", "Add the fish").write("a.py", "one\n").say("Done.").stored()
    cli("work", "--once")
    agent.write("b.py", "two\n").stored()
    assert [file["path"] for file in cli("changes", "s1", "--json").row["files"]] == ["a.py", "b.py"]


@pytest.mark.parametrize("command", ["changes first", "blame tax.py", "review", "lessons", "sessions", "stats"])
def test_with_a_current_index_no_rule_is_loaded(branch, command):
    code = "import sys; from tachograph.cli import main; main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    for words in ("sessions", command):
        ran = subprocess.run([sys.executable, "-c", code, *words.split()], capture_output=True, text=True, check=True)
    assert ran.stdout and "tachograph.store.index" in ran.stderr and "tachograph.effects.history" not in ran.stderr
