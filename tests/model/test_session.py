from support.sessions import at, call, reply, session, user
from tachograph.model.event import Origin
from tachograph.model.payloads import Reply, SystemPrompt, ToolCall, ToolResult


def outputs(built):
    return [(each.name, each.output) for each in built.calls]


def test_results_find_their_calls_in_any_order():
    built = session(
        at(ToolCall("a"), call_id="1"),
        at(ToolResult("C"), call_id="3"),
        at(ToolCall("b"), call_id="2"),
        at(ToolCall("c"), call_id="3"),
        at(ToolResult("B"), call_id="2"),
        at(ToolResult("A"), call_id="1"),
    )
    assert sorted(outputs(built)) == [("a", "A"), ("b", "B"), ("c", "C")]


def test_calls_without_ids_pair_in_order_for_each_actor():
    built = session(
        at(ToolCall("a"), actor="x"),
        at(ToolCall("b"), actor="y"),
        at(ToolResult("B"), actor="y"),
        at(ToolResult("A"), actor="x"),
    )
    assert outputs(built) == [("a", "A"), ("b", "B")]


def test_an_id_used_again_does_not_answer_an_abandoned_call():
    built = session(
        at(ToolCall("a"), call_id="0"), user("stop"), at(ToolCall("b"), call_id="0"), at(ToolResult("B"), call_id="0")
    )
    assert outputs(built) == [("a", None), ("b", "B")]


def test_a_call_seen_by_two_routes_is_one_call():
    built = session(
        at(ToolCall("a"), call_id="1", origin=Origin("hook")),
        at(ToolCall("a"), call_id="1"),
        at(ToolResult("A"), call_id="1"),
    )
    assert outputs(built) == [("a", "A")]


def test_a_revision_takes_the_place_of_the_original():
    built = session(reply("dra"), user("next"), at(Reply("draft"), supersedes="e0"), at(Reply("done"), supersedes="e2"))
    assert [event.payload.text for event in built.events] == ["done", "next"]
    assert built.step("e0") == 1


def test_files_interleave_by_time_and_each_keeps_its_order():
    parent, child = Origin("log", "parent"), Origin("log", "child")
    times = [("1", 10, parent), ("2", 5, parent), ("5", 40, parent), ("3", 20, child), ("4", None, child)]
    built = session(*(at(Reply(text), time=time, origin=origin) for text, time, origin in times))
    assert "".join(event.payload.text for event in built.events) == "12345"


def test_unordered_events_are_placed_by_time():
    spans = Origin("spans", unordered=True)
    built = session(at(Reply("2"), time=2, origin=spans), at(Reply("1"), time=1, origin=spans))
    assert [event.payload.text for event in built.events] == ["1", "2"]


def test_a_subagent_is_inside_the_call_that_started_it():
    built = session(call("Task", agent="helper"), at(Reply("hi"), actor="helper"))
    assert built.parent(built.events[-1]) is built.calls[0].start
    assert built.parent(built.events[0]) is None


def test_turns_start_where_the_person_speaks():
    built = session(SystemPrompt("x"), user("a"), reply("b"), user("c"))
    assert [(turn.prompt and turn.prompt.payload.text, len(turn.events)) for turn in built.turns] == [
        (None, 1),
        ("a", 2),
        ("c", 1),
    ]


def test_only_a_replaced_prompt_of_the_same_actor_is_drift():
    built = session(
        SystemPrompt("Be kind.\nBe brief."),
        at(SystemPrompt("Other agent."), actor="other"),
        SystemPrompt("A note.", adds=True),
        SystemPrompt("Be kind.\nBe cheap."),
    )
    assert [(drift.removed, drift.added) for drift in built.drifts] == [(["Be brief."], ["Be cheap."])]
