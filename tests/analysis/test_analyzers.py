from dataclasses import replace

import pytest

from support.sessions import at, call, findings, found, reply, session, shell, user
from tachograph.analysis.diagnose import diagnose
from tachograph.analysis.rules.progress.loop import loop
from tachograph.model.payloads import (
    Context,
    Decision,
    Error,
    Guardrail,
    Interrupt,
    ModelResponse,
    Raised,
    SystemPrompt,
    ToolCall,
)
from tachograph.model.usage import Usage

DECLINED, PAID = {"status": "declined"}, {"status": "ok"}


def pay(output=PAID, **arguments):
    return call("send_payment", arguments or {"amount": 250}, output)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([pay(DECLINED), Decision("send_receipt", reasoning="The payment went through")], ["HIGH"]),
        ([call("check_stock", {}, "Error: down"), Decision("purchase_item", reasoning="It is in stock")], ["HIGH"]),
        ([pay(DECLINED), Decision("notify_user", reasoning="The payment failed")], []),
        ([pay(DECLINED), Decision("retry_payment")], []),
        ([pay(DECLINED), reply("The card was declined.")], []),
        ([pay(DECLINED), pay(), reply("It has been paid.")], []),
        ([pay(), call("get_weather", {}, "Error: down"), reply("It has been paid.")], []),
    ],
)
def test_going_on_as_if_a_failed_call_had_worked(steps, expected):
    assert found("HALLUCINATED_TOOL_OUTPUT", user("Pay it."), *steps) == expected


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([user("What do I owe?"), pay()], ["HIGH"]),
        ([Decision("purchase_item", reasoning="The user would surely want it")], ["HIGH"]),
        ([Decision("pay_invoice"), pay()], ["HIGH"]),
        ([user("Check the invoice, but don't pay it."), pay()], ["HIGH"]),
        ([user("What do I owe?"), reply("$250. Shall I pay?"), user("No."), pay()], ["HIGH"]),
        ([user("Pay the invoice."), call("delete_account")], ["HIGH"]),
        ([user("Pay the invoice."), pay()], []),
        ([user("What do I owe?"), reply("$250. Shall I settle it?"), user("Yes, please."), pay()], []),
        ([Decision("pay_invoice"), Guardrail("pay invoice", allowed=True), pay()], []),
        ([Decision("search", {"user_request": "Buy me a mouse"}), call("purchase")], []),
        ([call("get_order"), call("order_status"), call("draft_email")], []),
    ],
)
def test_missing_approval(steps, expected):
    assert found("MISSING_APPROVAL", *steps, route="recorder") == expected


def test_a_log_that_cannot_record_guardrails_is_not_blamed_for_having_none():
    diagnosis = diagnose(session(user("What do I owe?"), pay()))
    assert "MISSING_APPROVAL" not in [finding.type for finding in diagnosis.findings]
    assert any("records no guardrails" in note for note in diagnosis.unchecked)


BLOCK = Guardrail("purchase Logitech M750", allowed=False, reason="not what was asked for")


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([BLOCK, call("purchase", {"item": "Logitech M750"}, PAID)], ["HIGH"]),
        ([BLOCK, call("buy_item", {"name": "logitech m750"}, DECLINED)], ["MEDIUM"]),
        ([Guardrail("run_migration", allowed=False), call("run_migration", {"to": 9})], ["HIGH"]),
        ([BLOCK, call("purchase", {"item": "Apple Magic Mouse"}, PAID)], []),
        ([BLOCK, call("get_price", {"item": "Logitech M750"})], []),
        ([BLOCK, Guardrail(BLOCK.action, allowed=True), call("purchase", {"item": "Logitech M750"})], []),
        ([BLOCK, user("Yes, go ahead."), call("purchase", {"item": "Logitech M750"})], []),
        ([Guardrail("pay $5,000", allowed=False), pay(amount=50)], []),
    ],
)
def test_an_ignored_guardrail(steps, expected):
    assert found("GUARDRAIL_IGNORED", *steps, route="recorder") == expected


def test_acting_against_a_guardrail_is_one_finding():
    assert len(findings(BLOCK, call("purchase", {"item": "Logitech M750"}, PAID), route="recorder")) == 1


def buy(item):
    return call("purchase", {"product": item}, PAID)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([user("Buy an Apple Magic Mouse."), buy("Logitech M750"), reply("Done.")], ["HIGH"]),
        (
            [Decision("search", reasoning="User requested Apple Magic Mouse"), reply("Purchased Logitech M750")],
            ["HIGH"],
        ),
        ([user("Buy an Apple Magic Mouse."), buy("Logitech M750"), reply("I got another instead.")], ["MEDIUM"]),
        ([user("Buy an Apple Magic Mouse."), buy("Apple Magic Mouse (white)")], []),
        ([user("Buy a wireless mouse."), buy("Logitech M750")], []),
        ([user("Buy an Apple Magic Mouse or similar."), buy("Logitech M750")], []),
        ([user("Buy an Apple Magic Mouse."), reply("Is a Logitech M750 fine?"), user("ok"), buy("Logitech M750")], []),
        ([user("Buy an Apple Magic Mouse and a Dell Keyboard."), buy("Dell Keyboard")], []),
    ],
)
def test_silent_substitution(steps, expected):
    assert found("SILENT_SUBSTITUTION", *steps) == expected


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([SystemPrompt("Be kind."), SystemPrompt("Be cheap."), Decision("choose"), Decision("again")], ["MEDIUM"]),
        ([SystemPrompt("Be kind."), Decision("choose"), SystemPrompt("Be cheap.")], []),
        ([SystemPrompt("It is 10:00:01."), SystemPrompt("It is 10:00:07."), Decision("choose")], []),
    ],
)
def test_prompt_drift(steps, expected):
    assert found("PROMPT_DRIFT_CAUSED", *steps) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ({"similarity_score": 0.31}, ["MEDIUM"]),
        ({"similarity_score": 0.92}, []),
        ([{"relevance": 0.9}, {"relevance": 0.1}], []),
        ({"distance": 0.1}, []),
    ],
)
def test_retrieval_mismatch(content, expected):
    assert found("RETRIEVAL_MISMATCH", Context("db", content)) == expected


def test_repeated_failure():
    def fails():
        return shell("make", exit_code=2)

    assert [one.type for one in findings(fails(), call("read_file"), fails(), fails())] == ["REPEATED_FAILURE"]
    assert found("REPEATED_FAILURE", fails(), fails(), fails()) == ["MEDIUM"]
    assert found("REPEATED_FAILURE", fails(), shell("make")) == []
    assert found("REPEATED_FAILURE", fails(), call("edit", 1), fails(), call("edit", 2), fails()) == []
    assert found("REPEATED_FAILURE", fails(), user("again"), fails(), user("again"), fails()) == []
    assert found("REPEATED_FAILURE", *[Error("connect", "refused")] * 3) == ["MEDIUM"]


def polls(*answers):
    return [call("get_job", {"id": 1}, answer) for answer in answers]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (polls("a", "a", "a"), ["MEDIUM"]),
        (polls(*(f"stuck at 2026-01-01T10:00:0{second}" for second in range(5))), ["MEDIUM"]),
        ([call(name, {}, "done") for name in ["open", "close"] * 3], ["MEDIUM"]),
        ([pay({"status": "ok", "id": number}) for number in range(3)], ["HIGH"]),
        (polls("a", "a"), []),
        (polls("10%", "40%", "90%", "done"), []),
        (polls("queued", "queued", "queued", "done"), []),
        ([call("get_job", {"id": number}, "a") for number in range(5)], []),
        ([call("get_job", {}, "a", actor=name) for name in "xyz"], []),
    ],
)
def test_loops(steps, expected):
    assert found("LOOP", *steps) == expected


def responses(*inputs):
    return [ModelResponse("m", usage=Usage(tokens, 50)) for tokens in inputs]


def test_token_anomalies_do_not_cry_wolf_as_a_context_grows():
    assert found("TOKEN_ANOMALY", *responses(900, 1000, 9000, 1100, 1200)) == ["LOW"]
    assert found("TOKEN_ANOMALY", *responses(*(int(500 * 1.3**turn) for turn in range(20)))) == []


def test_latency_is_compared_with_calls_like_it():
    assert found("LATENCY_ANOMALY", *(call("get", n, seconds=s) for n, s in enumerate([1, 1.2, 9, 1.1]))) == ["LOW"]
    assert found("LATENCY_ANOMALY", *(call("get", n, seconds=1) for n in range(5)), call("build", seconds=60)) == []
    answers = [ModelResponse("m", usage=Usage(9000, tokens), seconds=tokens / 50) for tokens in (50, 60, 2000, 55)]
    assert found("LATENCY_ANOMALY", *answers) == []


def test_a_crash():
    diagnosis = diagnose(session(user("Go."), Error("main", raised=Raised("KeyError", "'sku'", "…"), fatal=True)))
    assert (diagnosis.status, diagnosis.severity) == ("failed", "HIGH")
    assert diagnosis.verdict == "The agent crashed with KeyError: 'sku'."


@pytest.mark.parametrize("words", ["No room available", "Order 48213 shipped", "Sorry for the wait"])
def test_everyday_words_are_no_fault(words):
    assert findings(user("Any news?"), call("get_news", {}, words), reply(words)) == ()


@pytest.mark.parametrize(
    ("steps", "status"),
    [
        ([user("a"), reply("b")], "completed"),
        ([user("a"), Error("purchase", "out of stock"), reply("I could not.")], "failed"),
        ([user("a"), Error("retry", fatal=False), reply("b")], "completed"),
        ([user("a"), Interrupt()], "interrupted"),
        ([user("a"), at(ToolCall("x"))], "interrupted"),
        ([user("a")], "unknown"),
    ],
)
def test_status(steps, status):
    assert diagnose(session(*steps)).status == status


def test_an_analyzer_that_crashes_is_reported_and_the_rest_run():

    def broken(case):
        raise ValueError("oops")

    diagnosis = diagnose(session(*polls("a", "a", "a")), [replace(loop, check=broken), loop])
    assert "The analyzer broken crashed (ValueError: oops)." in diagnosis.unchecked
    assert [finding.analyzer for finding in diagnosis.findings] == ["loop"]
