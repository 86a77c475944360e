"""A gate policy guards tracked tools. The scenario tries one on each framework."""

from pathlib import Path

import pytest

from support.environments import stored_sessions
from tachograph.capture.policy import rewritten
from tachograph.capture.tools import track_tool
from tachograph.govern import guard


def test_a_tracked_tool_that_is_refused_raises_and_is_recorded():
    tool = track_tool(name="bash")(lambda command: pytest.fail("it ran"))
    guard.register_policy({"rules": [{"when": {"run": "ls"}, "then": "deny"}]})
    try:
        with pytest.raises(guard.Blocked):
            tool("ls")
    finally:
        guard.unregister_policy()
    assert [event.kind for event in stored_sessions()[0].events] == ["guardrail", "tool_call", "tool_result"]


def test_changed_arguments_keep_their_places_and_the_programs_own_objects():
    def tool(self, path, /, mode="r", *, force=False, **more): ...

    owner, path = object(), Path("a")
    before, after = {"path": "a", "force": True, "x": 1}, {"path": "a", "mode": "w", "x": 2}
    assert rewritten(before, after, None, tool, (owner, path), {"force": True, "x": 1}) == (
        (owner, path, "w"),
        {"x": 2},
    )
