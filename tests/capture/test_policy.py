"""A gate policy guards the tools of each framework."""

from pathlib import Path

import pytest

from support.environments import run_in, stored_sessions
from support.model_server import ModelServer, tool_results
from tachograph.actions.outcomes import outcome
from tachograph.analysis.diagnose import diagnose
from tachograph.capture.policy import rewritten
from tachograph.capture.tools import track_tool
from tachograph.govern import guard
from tachograph.model.payloads import Guardrail

PROGRAM = """
    import runpy, sys, tachograph
    from tachograph.govern.guard import register_policy

    def send_payment(account: str, amount: int) -> str:
        "Pay an account."
        print("ran:", account, amount)
        return "paid"

    def check_balance(account: str) -> str:
        "Look up a balance."
        print("ran: check_balance")

    register_policy({"rules": [
        {"when": {"tool": "check_balance"}, "then": "deny", "reason": "no peeking"},
        {"when": {"tool": "send_payment"}, "then": "transform", "set": {"amount": 100}},
    ]})
    forms = runpy.run_path(sys.argv[1])
    forms["TOOLS"].update(send_payment=send_payment, check_balance=check_balance)
    for name in sys.argv[2:]:
        forms[name](False, tachograph.Forensics(name))
"""


@pytest.mark.parametrize(
    ("environment", "forms"),
    [("current", ("langgraph", "langgraph_anthropic_async", "openai_agents")), ("crewai", ("crewai",))],
)
def test_a_refused_tool_does_not_run_and_a_changed_one_runs_changed(environment, forms):
    with ModelServer() as server:
        scenario = Path(__file__).parent / "programs" / "scenario.py"
        ran = run_in(environment, PROGRAM, scenario, *forms, env=server.environment)
    assert ran.status == 0, ran.err
    assert [line for line in ran.out.splitlines() if "ran:" in line] == ["ran: acc_2 100"] * len(forms)
    assert str(tool_results(server.requests[-1])).count("no peeking") == 1
    for session in stored_sessions():
        calls = [(call.arguments.get("amount"), outcome(call).failed) for call in session.calls]
        assert calls == [(None, True), (100, False)]
        assert sorted(event.payload.allowed for event in session.of(Guardrail)) == [False, True]
        assert "GUARDRAIL_IGNORED" not in [finding.type for finding in diagnose(session).findings]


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
