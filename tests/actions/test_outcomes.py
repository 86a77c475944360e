import pytest
from hypothesis import given
from hypothesis import strategies as st

from tachograph.actions.outcome.reader import result_outcome
from tachograph.actions.outcome.states import State
from tachograph.model.payloads import Raised, ToolResult

OK, FAILED, EMPTY, PENDING = State.OK, State.FAILED, State.EMPTY, State.PENDING


def outcome(name, output, arguments=None, **fields):
    return result_outcome(name, arguments, ToolResult(output, **fields))


@pytest.mark.parametrize("name", ["charge_card", "lookup", "tool"])
@pytest.mark.parametrize(
    ("output", "state"),
    [
        ({"passed": 12, "failed": 0}, OK),
        ('{"error": null}', OK),
        ({"errors": [], "id": 1}, OK),
        ({"status": 200, "body": {"ok": True}}, OK),
        ("No errors: 12 passed, 0 failed", OK),
        ("Order 48213 shipped", OK),
        ("Error handling guide, chapter 2\nWhen a payment is declined…", OK),
        ("Error: card declined", FAILED),
        ({"status": "declined"}, FAILED),
        ({"exit_code": 1}, FAILED),
        ("{'success': False, 'reason': 'busy'}", FAILED),
        ({"statusCode": 503}, FAILED),
        ({"status": 200, "body": '{"error": {"code": "limit"}}'}, FAILED),
        ({"jsonrpc": "2.0", "id": 1, "error": {"code": -32601, "message": "no method"}}, FAILED),
        ({"data": None, "errors": [{"message": "denied"}]}, FAILED),
        ({"content": [{"type": "text", "text": "boom"}], "isError": True}, FAILED),
        ([{"type": "text", "text": "Error: boom"}], FAILED),
        ("HTTP/1.1 429 Too Many Requests", FAILED),
        ('Traceback (most recent call last):\n  File "x"\nKeyError: 1', FAILED),
        ("requests.ConnectionError: refused", FAILED),
        ("An error occurred while running the tool.", FAILED),
        ({"results": []}, EMPTY),
    ],
)
def test_results_that_mean_the_same_for_any_tool(name, output, state):
    assert outcome(name, output).state is state


@pytest.mark.parametrize(
    ("name", "output", "state"),
    [
        ("get_payment", {"id": 7, "status": "declined", "error": "expired card"}, OK),
        ("cancel_order", {"status": "cancelled"}, OK),
        ("reject_offer", {"status": "rejected"}, OK),
        ("read_file", "ERROR db timeout\nTraceback (most recent call last):\nTimeoutError", OK),
        ("read_file", '{"error": "this is the file\'s text"}', OK),
        ("read_file", "Error: no such file", FAILED),
        ("search_rooms", "No room available", EMPTY),
        ("send_email", {"sent": False}, FAILED),
        ("send_email", [{"ok": True}, {"ok": False}], FAILED),
        ("send_email", None, OK),
        ("send_payment", {"payment": {"state": "REJECTED"}}, FAILED),
        ("send_payment", "The transfer was declined by the bank.", FAILED),
        ("send_payment", {"status": "pending_review"}, PENDING),
        ("send_payment", {"status_code": 202}, PENDING),
        ("run_sql", {"rows_affected": 0}, EMPTY),
        ("run_sql", "UPDATE 0", EMPTY),
        ("bulk_close", {"closed": 0}, EMPTY),
        ("find_orders", {"orders": [], "count": 0}, EMPTY),
        ("extend_loan", {"renewed": False, "why": "on hold"}, FAILED),
        ("create_task", {"id": 1, "title": "Payment failed", "completed": False}, OK),
        ("close_issue", {"errorMessages": ["Transition is not valid"]}, FAILED),
        ("top_up", {"responseCode": "51", "responseText": "Not sufficient funds"}, FAILED),
        ("set_mode", "DEVICE_OFFLINE", FAILED),
        ("set_mode", "Saved. Do not reply to this message.", OK),
        ("modify_volume", {"ModificationState": "modifying"}, PENDING),
        ("restart_service", {"status": "running"}, OK),
        ("modify_order", {"order_id": "1", "user": "u", "items": [1], "to": "x", "paid": 2, "status": "pending"}, OK),
    ],
)
def test_results_that_depend_on_what_the_tool_is_for(name, output, state):
    assert outcome(name, output).state is state


@pytest.mark.parametrize(
    ("command", "output", "fields", "state"),
    [
        ("make", "Exit code 2\nboom", {"is_error": True}, FAILED),
        ("make", "Chunk 1\nProcess exited with code 1\nOutput:", {"is_error": False}, FAILED),
        ("make", "Error: printed, but harmless", {"exit_code": 0}, OK),
        ("cd src && grep -rn TODO .", "Exit code 1", {"is_error": True}, EMPTY),
        ("grep x missing", "Exit code 2\ngrep: missing: No such file or directory", {}, FAILED),
        ("cat app.log", "ERROR db timeout\nTimeoutError", {}, OK),
        ("git push", " ! [rejected] main\nerror: failed to push some refs", {}, FAILED),
        ("curl -s example.com", '{"error": "forbidden"}', {"exit_code": 0}, FAILED),
    ],
)
def test_shell_results(command, output, fields, state):
    assert outcome("bash", output, {"command": command}, **fields).state is state


def test_a_result_that_repeats_the_arguments_is_no_complaint():
    for asked in ({"status": "declined"}, {"enabled": False}, {"message": "The deploy failed"}):
        assert outcome("update_thing", asked, asked).state is OK


def test_the_details_are_kept():
    assert outcome("x", {"status": 200, "data": {"modifiedCount": 3}}).records_changed == 3
    assert outcome("x", "HTTP 503 Service Unavailable").status_code == 503
    assert outcome("x", "fine", raised=Raised("KeyError", "sku")).reason == "KeyError: sku"
    assert result_outcome("x", None, None).state is State.UNKNOWN


names = st.sampled_from(["status", "error", "data", "ok", "exit_code", "results", "type", "text", "code"])
scalars = st.none() | st.booleans() | st.integers() | st.text(max_size=12)


@given(st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(names, inner), max_leaves=12))
def test_an_error_flag_is_a_failure_whatever_comes_with_it(output):
    assert outcome("send", output, is_error=True).state is FAILED


def test_a_tag_that_git_refuses_is_a_failed_call():
    assert outcome("bash", "fatal: tag 'v2.0' already exists", {"command": "git tag v2.0"}).state is FAILED
