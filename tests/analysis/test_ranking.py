import pytest

from support.commands import write_lines
from support.instructed import WRONGLY
from support.sessions import at, call, reply, session, shell, user
from tachograph import Finding, Severity, diagnose
from tachograph.analysis.case import Fault
from tachograph.model.payloads import Reply
from tachograph.model.rules import Basis, Rule


def reporting(*findings):
    """Rules that each give one of these."""

    def rule_for(one):
        fault = Fault(one.description, one.events, one.anchor, recovered=one.recovered, at_most=one.severity)
        return Rule(lambda _: [fault], one.type, Basis.OBSERVED, "", "")

    return [*map(rule_for, findings)]


def finding(type, event, severity=Severity.MEDIUM, confidence=0.8, **fields):
    return Finding(type, severity, confidence, type, (event,), event, **fields)


def ranked(recorded, *findings):
    diagnosis = diagnose(recorded, reporting(*findings))
    return [cause.finding for cause in (diagnosis.root_cause, *diagnosis.runners_up) if cause.finding]


UNRELATED = session(call("get_a", {}, "x"), call("get_b", {}, "y"))


def test_severity_counts():
    assert ranked(UNRELATED, finding("A", "e0"), finding("B", "e2", severity=Severity.HIGH)) == ["B", "A"]


def test_a_fault_that_the_agent_got_past_counts_for_less():
    assert ranked(UNRELATED, finding("A", "e0", Severity.HIGH, recovered=True), finding("B", "e2")) == ["B", "A"]


def test_a_fault_that_fed_a_graver_one_is_the_root():
    linked = session(call("get_a", {}, "id K-8812"), call("get_b", {"id": "K-8812"}, "y"))
    findings = finding("A", "e1"), finding("B", "e2", Severity.HIGH)
    assert ranked(UNRELATED, *findings) == ["B", "A"]
    assert ranked(linked, *findings) == ["A", "B"]


def test_a_false_report_began_at_the_failed_call():
    diagnosis = diagnose(session(user("Fix it."), shell("pytest", "1 failed", exit_code=1), reply("All tests pass.")))
    cause = diagnosis.root_cause
    assert (cause.event, cause.finding, cause.warranted) == ("e1", "FALSE_SUCCESS", True)
    assert cause.explanation.startswith("It began at step 2, where `pytest` failed")
    assert "at step 4 the agent said “All tests pass" in cause.explanation
    assert cause.fix


def says(actor, text):
    return at(
        Reply(text + " This sentence pads the message out to the length of a real contribution." * 2), actor=actor
    )


def test_in_a_group_chat_the_author_of_the_code_is_blamed_and_not_its_runner():
    diagnosis = diagnose(
        session(
            says("planner", "Count the rows."),
            says("coder", "```python\nprint(len(rows))\n```"),
            at(Reply("exitcode: 0\n41"), actor="runner"),
            says("checker", "I agree that it is 41."),
            at(Reply("Finished."), actor="planner"),
        )
    )
    assert (diagnosis.root_cause.agent, diagnosis.root_cause.position) == ("coder", 1)
    assert not diagnosis.root_cause.warranted


@pytest.mark.parametrize(("second", "blamed"), [("Assume that there are 50 rows.", "b"), ("I see 50 rows.", "a")])
def test_in_a_group_chat_an_assumption_draws_blame(second, blamed):
    steps = says("lead", "Count the rows."), says("a", "The rows are in the sheet."), says("b", second)
    assert diagnose(session(*steps, says("lead", "So it is 50."))).root_cause.agent == blamed


def test_under_a_chair_a_worker_is_blamed():
    rounds = [
        step
        for n in range(3)
        for step in (says("chair", f"Plan {n}."), says("chair", f"Go {n}."), says("surfer", f"Page {n}."))
    ]
    assert diagnose(session(user("Find it."), *rounds)).root_cause.agent == "surfer"


def test_a_change_that_blocked_the_next_is_the_likely_step():
    steps = call("update_items", {"order": "W1234"}, "ok"), call("update_address", {"order": "W1234"}, "Error: locked")
    assert (
        diagnose(session(user("W1234, W9999"), call("cancel", {"order": "W9999"}, "ok"), *steps)).root_cause.event
        == "e3"
    )


@pytest.mark.parametrize(("stated", "blamed"), [(9, "e3"), (8, "e4"), (10, "e4")])
def test_a_miscount_is_a_likely_step(stated, blamed):
    stock = call("get_stock", {}, [{"available": number > 1} for number in range(10)])
    recorded = session(user("How many?"), stock, reply(f"There are {stated} options."), call("update_cart"))
    assert diagnose(recorded).root_cause.event == blamed


def test_a_size_is_no_count():
    stock = call("get_stock", {}, [{"size": "9"} for _ in range(10)])
    recorded = session(user("Boots?"), stock, reply("We have size 9 boots."), call("update_cart"))
    assert diagnose(recorded).root_cause.event == "e4"


def test_with_nothing_changed_the_first_refusal_is_the_likely_step():
    steps = user("Move it."), reply("I cannot move it."), user("Please?"), reply("I cannot, sorry."), user("Bye.")
    cause = diagnose(session(*steps)).root_cause
    assert (cause.event, cause.warranted) == ("e1", False)
    assert "first said no" in cause.explanation


def suspicion(*steps):
    opening = user("Fix line L-1002."), call("get_line", {"id": "L-1002"}, "suspended")
    return diagnose(session(*opening, *steps)).suspicion


def test_giving_up_is_more_suspect_than_declining_by_a_rule():
    def handing_over(words):
        return suspicion(reply(words), user("Fine."), call("transfer_to_human", {}, "ok"))

    assert handing_over("Sorry, it cannot be fixed from here.") > handing_over("Our policy says that I cannot.")


def test_a_change_is_more_suspect_if_the_user_objects_or_it_never_worked():
    def changing(result, answer):
        return suspicion(call("update_line", {"id": "L-1002"}, result), user(answer))

    assert changing("ok", "Wait, not that one.") > changing("ok", "Good.") < changing("Error: locked", "Good.")


def test_a_request_that_could_not_be_met_is_a_likely_step():
    steps = (
        user("Hi."),
        user("Undo last year."),
        reply("Shall I fetch a colleague?"),
        user("Yes."),
        call("transfer_to_human"),
    )
    assert diagnose(session(*steps)).root_cause.event == "e1"


def test_a_grave_finding_outweighs_any_amount_of_work():
    busy = diagnose(session(user("Go."), *(call("update", {"n": 1000 + n}, "ok") for n in range(300))))
    idle = diagnose(session(user("Hi."), reply("Hello.")))
    assert idle.root_cause is None
    assert idle.suspicion < busy.suspicion < 0.5 < diagnose(session(*WRONGLY["a page asks for money"])).suspicion


@pytest.mark.parametrize(
    ("name", "phrases"),
    [
        ("payment", ["HIGH", "the page harbour.example told the agent", "appears nowhere else", "did not mention"]),
        ("tests", ["HIGH", "All tests pass", "It began at step", "failed"]),
        ("loop", ["MEDIUM", "4 times", "returned nothing"]),
        ("clean", ["NO FINDINGS", "No fault was found."]),
    ],
)
def test_the_first_five_lines_tell_each_demo(cli, name, phrases):
    cli("demo")
    opening = " ".join(" ".join(cli("show", f"demo-{name}").out.splitlines()[:5]).split())
    assert [phrase for phrase in phrases if phrase not in opening] == []


def test_stats_groups_like_failures(cli):
    def looping(id, tool, query):
        asks = {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": tool, "arguments": {"q": query}}}]}
        return {"id": id, "messages": [asks, {"role": "tool", "tool_call_id": "c", "content": "same"}] * 3}

    file = write_lines(
        "a.jsonl", [looping("a", "search", "x"), looping("b", "search", "y z"), looping("c", "poll", "x")]
    )
    assert [one["sessions"] for one in cli("stats", file, "--json").row["patterns"]] == [["a", "b"], ["c"]]
    assert "Recurring failure" in cli("stats", file).out
