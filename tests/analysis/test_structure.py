import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from support.sessions import at, call, reply, session, shell, user
from tachograph.analysis.case import Case
from tachograph.analysis.chapters.phases import work_of
from tachograph.analysis.chapters.structure import Structure, structure
from tachograph.model.event import Origin
from tachograph.model.payloads import Note, Reasoning, Reply, ToolCall, ToolResult


def chapters(*parts):
    return Case(session(*parts)).fact(structure)


def outline(found):
    return [(activity.title, [(step.phase, step.title) for step in activity.steps]) for activity in found.activities]


def test_activities_follow_requests_and_steps_follow_purpose():
    found = chapters(
        Note("start"),
        user("fix the login bug. It is urgent."),
        call("read_file", {"path": "src/auth.py"}),
        call("read_file", {"path": "src/db.py"}),
        reply("Found it! Now let me patch the check:"),
        call("edit_file", {"path": "src/auth.py"}),
        reply("Shall I run the tests?"),
        user("Yes, please"),
        shell("cd app && uv run pytest -q", "3 passed"),
        user("What time is it?"),
    )
    steps = [
        ("exploration", "Read file auth.py and 1 more"),
        ("implementation", "Patch the check"),
        ("conversation", "Shall I run the tests?"),
        ("verification", "Run uv run pytest -q"),
    ]
    assert outline(found) == [
        ("Fix the login bug", steps),
        ("What time is it?", [("conversation", "What time is it?")]),
    ]
    assert [summary.tool_calls for summary in found.summaries] == [3, 1]


@pytest.mark.parametrize(
    ("command", "phase"),
    [
        ("CI=1 .venv/bin/python -m pytest | tail", "verification"),
        ("bash -lc 'npm run test'", "verification"),
        ("grep -r pytest . 2>/dev/null", "exploration"),
        ("cat > run.sh <<EOF\npytest\nEOF", "implementation"),
        ("git commit -m 'fix pytest'", "review"),
        ("./frobnicate", None),
    ],
)
def test_the_phase_of_a_command_is_that_of_its_program(command, phase):
    assert work_of(ToolCall("bash", {"command": command})).phase == phase


def test_a_title_is_not_cut_at_a_colon():
    assert chapters(user("Run: sleep 1")).activities[0].title == "Run: sleep 1"


def test_visibility():
    found = chapters(user("go"), Note("x"), Reasoning("hm"), shell("ls", "a"), shell("ls b", exit_code=2), reply(" "))
    assert [entry.mark.visibility[0] for entry in found.entries.values()] == list("vscvcvvs")


def test_a_late_result_belongs_to_the_step_of_its_call():
    start, end = call("search", {"query": "x"})
    found = chapters(user("go"), [start], call("write_file", {"path": "a"}), [end])
    assert found.mark("e4").step_id == found.mark("e1").step_id != found.mark("e2").step_id


def test_a_check_with_no_result_is_not_called_passed():
    (summary,) = chapters(user("test it"), ToolCall("bash", {"command": "pytest"})).summaries
    assert summary.summary.endswith("the last check has no clear result.")


def test_a_revision_keeps_its_place_and_changes_the_summary():
    live, events = Structure(), session(user("test it"), shell("pytest", "1 passed")).events
    marks = [live.add(event) for event in events]
    revised = live.add(replace(events[2], id="new", supersedes="e2", payload=ToolResult("1 failed", exit_code=1)))
    assert (revised.step_id, live.summaries[0].failed_tool_calls) == (marks[2].step_id, 1)


def test_it_does_not_matter_when_a_subagents_log_is_read():
    main, own = Origin("x", "main.jsonl"), Origin("x", "sub.jsonl")
    parts = [at(user("one"), origin=main), at(Reply("Looking"), origin=own, actor="sub"), at(user("two"), origin=main)]
    first, sub, second = session(*parts).events
    early, late = Structure(), Structure()
    assert {e.id: early.add(e) for e in (first, sub, second)} == {e.id: late.add(e) for e in (first, second, sub)}


moves = st.one_of(
    st.builds(user, st.sampled_from(["yes", "Add a page", ""])),
    st.builds(reply, st.text(max_size=20) | st.just("Let me look.")),
    st.builds(shell, st.sampled_from(["ls", "pytest", "rm a", "x"]) | st.text(max_size=20)),
    st.just(ToolResult("stray")),
    st.just(Note("n")),
)


@given(st.lists(moves, max_size=15))
def test_live_marks_are_never_taken_back_and_every_event_is_in_one_step(parts):
    whole, live = session(*parts), Structure()
    marks = [live.add(event) for event in whole.events]
    afterwards = Case(whole).fact(structure)
    assert marks == [afterwards.mark(event.id) for event in whole.events]
    steps = [step for activity in afterwards.activities for step in activity.steps]
    assert sorted(id for step in steps for id in step.events) == sorted(event.id for event in whole.events)
    assert all(step.title for step in steps)
