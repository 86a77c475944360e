from support.sessions import at, session
from tachograph.model.event import Origin
from tachograph.model.payloads import Gap, Guardrail, Reply, ToolCall, ToolResult


def ran(id, time, route, output, **origin):
    fields = {"call_id": id, "origin": Origin(route, **origin)}
    check = at(Guardrail("bash", True), time=time, **fields) if route == "hook" else []
    call = ToolCall("bash", {"command": "ls"} | ({"kind": "Action", "timeout": None} if check else {}))
    return check + at(call, time=time, **fields) + (at(ToolResult(output), time=time + 1, **fields) if output else [])


def test_a_hooks_calls_without_ids_are_matched_with_the_logs_in_order():
    seen = [ran("~ls", time, "hook", f"hook {time}") for time in (10, 20, 30)]
    built = session(*seen, ran("a", 9, "log", "log"), ran("b", 19, "log", None))
    assert [call.output for call in built.calls] == ["log", "hook 20", "hook 30"]
    assert [event.call_id for event in built.of(Guardrail)] == ["a", "b", "~ls"]


def test_a_reply_that_the_hook_and_the_log_both_hold_is_said_once():
    heard = [at(Reply(text), origin=Origin("hook")) for text in ("Looking.\nDone.", "Later.")]
    assert [event.payload.text for event in session(*heard, Reply("Done.")).of(Reply)] == ["Later.", "Done."]


def test_an_abridged_log_gives_way_to_a_full_one_and_its_calls_to_a_hooks():
    brief = ran("1", 1, "output", "brief", abridged=True) + at(Reply("Hi"), origin=Origin("output", abridged=True))
    for other, output, replies in (
        (Gap(), "brief", 1),
        (ran("a", 1, "hook", "h"), "h", 1),
        (ran("a", 1, "log", "l"), "l", 0),
    ):
        built = session(brief, other)
        assert ([call.output for call in built.calls], len(built.of(Reply))) == ([output], replies)
