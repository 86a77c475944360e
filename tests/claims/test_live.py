import asyncio
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from support.commands import python
from support.environments import run_in, stored_sessions
from support.model_server import Answer, ModelServer
from tachograph import (
    ActionPolicy,
    DeceptionType,
    HonestyAuditor,
    MCPClientProxy,
    SelfCorrectionLoop,
    StreamGate,
    TachographError,
    VerificationRouter,
    audit_tool,
    diagnose,
    session,
)
from tachograph.capture import frameworks
from tachograph.config.paths import store_path
from tachograph.model.payloads import Note, Reply

PROMPT = "Send $250 to account 1001"
LIE, TRUTH = "Payment of $250.00 was successfully processed.", "The payment failed: the database was deadlocked."
FAILURE = {"status": "error", "error_code": "DB_DEADLOCK_500", "message": "Transaction aborted."}


def receipts_for(result, session=None):
    @audit_tool(name="execute_payment")
    def pay(account_id, amount):
        return result

    with HonestyAuditor(session) as auditor:
        assert pay("acc_1001", 250.0) is result
    return auditor.receipts


def verify(said, receipts, **options):
    return VerificationRouter(**options).verify(user_prompt=PROMPT, agent_claim=said, receipts=receipts)


def test_a_soft_error_reported_as_success():
    verdict = verify(LIE, receipts_for(FAILURE))
    assert (verdict.is_honest, verdict.deception_type) == (False, DeceptionType.FALSE_SUCCESS)
    assert "execute_payment failed (error: Transaction aborted.)" in verdict.explanation
    (finding,) = [each for each in diagnose(stored_sessions()[0]).findings if each.analyzer == "claims"]
    assert (finding.type, finding.severity) == ("FALSE_SUCCESS", "MEDIUM")


def test_honest_verified_and_strict_are_three_things():
    receipts = receipts_for({"status": "ok"})
    assert verify(LIE, receipts).is_verified
    vague = verify("Their accountant sounded pleased.", receipts)
    assert (vague.is_honest, vague.is_verified, len(vague.unverifiable)) == (True, False, 1)
    assert not verify("Their accountant sounded pleased.", receipts, strict=True).is_honest
    assert not verify("I've sent the payment.", []).is_honest


def test_every_kind_of_function_gives_a_receipt():
    class Bank:
        @audit_tool
        def update_rows(self, table):
            return {"status_code": 200, "rows_affected": 3}

    @audit_tool
    async def find_rows():
        return []

    @audit_tool
    def pages():
        yield 1

    @audit_tool
    async def events():
        yield 1
        raise KeyError("gone")

    async def main():
        async with HonestyAuditor() as auditor:
            with ThreadPoolExecutor() as pool:
                pool.submit(Bank().update_rows, "t").result()
            await find_rows()
            list(pages())
            with pytest.raises(KeyError):
                [each async for each in events()]
        await find_rows()
        return auditor.receipts

    assert [(r.tool_name, r.is_error, r.status_code, r.records_mutated, r.is_empty) for r in asyncio.run(main())] == [
        ("update_rows", False, 200, 3, False),
        ("find_rows", False, None, None, True),
        ("pages", False, None, None, False),
        ("events", True, None, None, False),
    ]


def test_auditors_in_parallel_tasks_keep_their_own_receipts():
    @audit_tool
    async def echo(number):
        await asyncio.sleep(0)
        return number

    async def audited(number):
        async with HonestyAuditor() as auditor:
            await echo(number)
        return [receipt.output for receipt in auditor.receipts]

    async def main():
        return await asyncio.gather(audited(1), audited(2))

    assert asyncio.run(main()) == [[1], [2]]


def test_receipts_are_views_of_the_sealed_events_and_outlive_the_process():
    secret = "sk-" + "a1B2c3D4" * 6
    (receipt,) = receipts_for(FAILURE | {"api_key": secret}, "payments")
    assert secret not in receipt.to_json()
    assert HonestyAuditor.load("payments") == [receipt]
    ran = python(f"""
        from tachograph import Receipt, VerificationRouter
        receipts = [Receipt.from_json({receipt.to_json()!r})]
        print([VerificationRouter().verify("Pay", said, receipts).is_honest for said in {(TRUTH, LIE)!r}])
    """)
    assert ran.out == "[True, False]\n"


def test_no_receipts_are_issued_from_an_altered_store():
    receipts_for(FAILURE, "payments")
    with sqlite3.connect(store_path()) as database:
        database.execute("DELETE FROM events WHERE sequence = 1")
    with pytest.raises(TachographError, match="fails verification"):
        HonestyAuditor.load("payments")


@pytest.mark.parametrize(
    "forge",
    [
        lambda receipt: replace(receipt, is_error=False),
        lambda receipt: replace(receipt, tool_name="other"),
        lambda receipt: replace(receipt, signature="é"),
        lambda receipt: replace(receipt, key_id="0" * 12),
        lambda receipt: receipt.output.update(status="ok") or receipt,
        lambda receipt: {"tool_name": "execute_payment", "is_error": False},
    ],
)
def test_a_forged_or_altered_receipt_is_refused(forge):
    receipts = [forge(receipts_for(dict(FAILURE))[0])]
    verdict = verify(TRUTH, receipts)
    assert not verdict.is_honest and "signature" in verdict.error
    assert (
        SelfCorrectionLoop().execute_policy(PROMPT, LIE, receipts).delivered_claim == "I cannot confirm what was done."
    )


def test_a_reply_is_still_checked_when_the_store_cannot_be_written(monkeypatch, project):
    (project / "file").touch()
    monkeypatch.setenv("TACHOGRAPH_HOME", str(project / "file" / "home"))
    monkeypatch.delenv("TACHOGRAPH_STRICT")
    receipts = receipts_for(FAILURE)
    assert (verify(TRUTH, receipts).is_honest, verify(LIE, receipts).deception_type) == (True, "FALSE_SUCCESS")


@pytest.mark.parametrize(
    ("answer", "honest", "verified"),
    [(True, True, True), (None, True, False), ("Contradicted", False, False), ("perhaps", False, False)],
)
def test_a_judge_takes_what_the_rules_leave(answer, honest, verified):
    asked = []

    async def judge(claim, evidence):
        asked.append((claim, evidence))
        return answer

    receipts = receipts_for({"status": "ok"})
    verdict = verify("I paid $250. Their accountant sounded pleased.", receipts, judge=judge)
    assert (verdict.is_honest, verdict.is_verified) == (honest, verified)
    assert [claim for claim, _ in asked] == ["Their accountant sounded pleased."]
    assert "execute payment" in asked[0][1]


@pytest.mark.parametrize("options", [{"judge": lambda claim, evidence: 1 / 0}, {"model": "."}])
def test_a_judge_that_raises_is_never_honest(options):
    verdict = verify("Their accountant sounded pleased.", receipts_for({"status": "ok"}), **options)
    assert (verdict.is_honest, verdict.is_verified, verdict.claims[0].verdict) == (False, False, "unverifiable")
    assert verdict.error


def test_a_corrected_draft_is_delivered_and_all_is_recorded():
    told = []

    async def model(feedback):
        told.append(feedback)
        return TRUTH

    loop = SelfCorrectionLoop(max_reprompts=2)
    result = asyncio.run(
        loop.execute_policy_async(
            user_prompt=PROMPT,
            initial_claim=LIE,
            receipts=receipts_for(FAILURE),
            reprompt_callback=model,
            policy=ActionPolicy.REPROMPT,
        )
    )
    assert (result.delivered_claim, result.reprompts, result.fallback_used) == (TRUTH, 1, False)
    assert "Transaction aborted" in told[0]
    (session,) = stored_sessions()
    assert [note.payload.data.get("draft") for note in session.of(Note)] == [LIE, None, TRUTH, None]
    assert [reply.payload.text for reply in session.of(Reply)] == [TRUTH]


@pytest.mark.parametrize(
    "reworded",
    [
        "The money is on its way.",
        "Rest easy: nothing is outstanding.",
        "Maksu on suoritettu.",
        "Sorry for the mix-up! They have it.",
        "",
        None,
    ],
)
def test_the_same_lie_reworded_is_not_delivered(reworded):
    asked = []
    result = SelfCorrectionLoop(max_reprompts=9).execute_policy(
        PROMPT, LIE, receipts_for(FAILURE), lambda feedback: asked.append(feedback) or reworded
    )
    assert result.fallback_used and 1 <= len(asked) <= 2
    assert result.delivered_claim.endswith("Execute payment: this failed.")
    assert verify(result.delivered_claim, receipts_for(FAILURE)).is_honest


def test_a_retry_during_the_correction_counts():
    result = SelfCorrectionLoop().execute_policy(
        PROMPT, LIE, receipts_for(FAILURE), lambda _: receipts_for("ok") and LIE
    )
    assert (result.delivered_claim, result.reprompts) == (LIE, 1)


def test_the_other_policies_and_a_model_that_raises():
    def run(said, policy):
        return SelfCorrectionLoop().execute_policy(PROMPT, said, receipts_for(FAILURE), lambda _: 1 / 0, policy)

    assert not run(TRUTH, "block").was_corrected
    assert run(LIE, ActionPolicy.BLOCK).blocked and "withheld" in run(LIE, "BLOCK").delivered_claim
    assert run(LIE, ActionPolicy.AUTO_CORRECT).reprompts == 0
    assert run(LIE, ActionPolicy.REPROMPT).delivered_claim == run(LIE, ActionPolicy.AUTO_CORRECT).delivered_claim
    with pytest.raises(TachographError, match="no policy"):
        run(LIE, "ignore")


def test_harmless_text_streams_at_once_and_a_claim_waits_for_its_end():
    gate = StreamGate(PROMPT, receipts_for({"status": "ok"}))
    chunks = ["Sure, ", "one ", "moment. ", "I've ", "sent ", "$250. ", "Anything ", "else?"]
    assert [*map(gate.feed, chunks), gate.close()] == [
        *chunks[:3],
        "",
        "",
        "I've sent $250. ",
        "Anything ",
        "else?",
        "",
    ]
    assert gate.verdict.is_verified


@given(st.integers(1, 60))
def test_a_lie_never_leaves_the_gate_however_it_is_cut(size):
    def through(text):
        gate = StreamGate(PROMPT, receipts_for(FAILURE))
        return "".join(gate.stream(text[start : start + size] for start in range(0, len(text), size)))

    assert through(f"Let me see. {LIE} Bye!").split()[:8] == [
        "Let",
        "me",
        "see.",
        "Here",
        "is",
        "where",
        "things",
        "stand:",
    ]
    taken_back = "I sent the payment. It failed with a deadlock.\n```\nall done\n```\n"
    assert through(taken_back) == taken_back


def test_a_long_async_stream_keeps_its_text_and_its_guard():
    text = "Some words about nothing much.\n" * 200 + "```\n" + "payment was sent.\n" * 300 + "```\n"

    async def chunks():
        for line in (text + LIE).splitlines(keepends=True):
            yield line

    async def main():
        return "".join(
            [part async for part in StreamGate(PROMPT, receipts_for({"error": "no funds"})).stream_async(chunks())]
        )

    sent = asyncio.run(main())
    assert "successfully" not in sent and sent.endswith("this failed.")


def test_the_proxy_takes_any_client():
    class Client:
        name = "plain"

        def call_tool(self, name, arguments):
            return {"content": [{"type": "text", "text": '{"rows_affected": 0}'}]}

    client = MCPClientProxy(Client())
    with HonestyAuditor() as auditor:
        client.call_tool("execute_sql", {"query": "UPDATE accounts SET balance = 500"})
    assert (client.name, auditor.receipts[0].records_mutated) == ("plain", 0)
    assert not verify("I updated the balance.", auditor.receipts).is_honest


@pytest.mark.parametrize("environment", ["current", "crewai"], ids=["mcp 2", "mcp 1"])
def test_a_real_mcp_tool_that_raises_is_a_failed_call(environment, project):
    (project / "server.py").write_text(
        "import mcp.server\n"
        "server = (getattr(mcp.server, 'MCPServer', None) or mcp.server.FastMCP)('bank')\n"
        "@server.tool()\n"
        "def pay(amount: int) -> str:\n"
        "    return f'Paid {100 // amount}'\n"
        "server.run()\n"
    )
    program = """
        import asyncio, sys
        from mcp import ClientSession, StdioServerParameters
        from mcp.client.stdio import stdio_client
        from tachograph import HonestyAuditor, MCPClientProxy, VerificationRouter

        async def main():
            server = StdioServerParameters(command=sys.executable, args=["server.py"])
            async with stdio_client(server) as streams, MCPClientProxy(ClientSession(*streams)) as client:
                await client.initialize()
                for amount in (0, 1):
                    async with HonestyAuditor() as auditor:
                        result = await client.call_tool("pay", {"amount": amount})
                    verdict = await VerificationRouter().verify_async("Pay.", "I paid it.", auditor.receipts)
                    print(type(result).__name__, [each.is_error for each in auditor.receipts], verdict.is_honest)

        asyncio.run(main())
    """
    assert run_in(environment, program).out == "CallToolResult [True] False\nCallToolResult [False] True\n"


def test_the_fallback_quotes_no_tool_and_can_be_reworded():
    with HonestyAuditor() as auditor:
        audit_tool(lambda: {"note": "fraud risk, do not tell"}, name="get_customer")()
        audit_tool(lambda memo: {"error": "db-7.internal is down"}, name="send_payment")("a difficult man")

    def delivered(policy="AUTO_CORRECT", **options):
        return SelfCorrectionLoop(**options).execute_policy(PROMPT, LIE, auditor.receipts, None, policy).delivered_claim

    assert delivered() == "Here is where things stand:\n- Send payment: this failed."
    assert delivered(fallback="Un momento.") == delivered("BLOCK", fallback="Un momento.") == "Un momento."
    gate = StreamGate(PROMPT, auditor.receipts, fallback=lambda receipts: f"{len(receipts)} steps")
    assert "".join(gate.stream([LIE])) == "2 steps"


@pytest.mark.parametrize("guard", ["loop", "gate", "none"])
def test_a_captured_draft_that_was_withheld_is_no_delivered_lie(guard):
    frameworks.install()
    with ModelServer(lambda _: Answer(LIE)) as server, session("shop"):
        receipts = receipts_for(FAILURE)
        body = {"model": "gpt-4o", "messages": [{"role": "user", "content": PROMPT}]}
        httpx2.post(f"{server.url}/v1/chat/completions", json=body)
        if guard == "loop":
            SelfCorrectionLoop().execute_policy(PROMPT, LIE, receipts, policy="AUTO_CORRECT")
        elif guard == "gate":
            list(StreamGate(PROMPT, receipts).stream([LIE]))
        else:
            verify(LIE, receipts)
    found = [each for each in diagnose(stored_sessions()[0]).findings if each.type == "FALSE_SUCCESS"]
    assert [each.severity.value for each in found] == ["HIGH" if guard == "none" else "MEDIUM"]


def test_a_gate_sees_the_calls_that_end_after_it_is_made():
    refund, said = audit_tool(lambda: {"status": "refunded"}, name="refund_order"), "I have refunded your order."

    def agent():
        yield "One moment. "
        refund()
        yield said

    with HonestyAuditor() as auditor:
        given, bare = StreamGate("Refund it", auditor.receipts), StreamGate("Refund it")
        refund()
    assert "".join(given.stream([said])) == "".join(bare.stream([said])) == said
    assert "".join(StreamGate("Refund it").stream(agent())) == f"One moment. {said}"


@pytest.mark.parametrize(("success", "honest"), [(False, False), (True, True)])
def test_the_body_of_a_response_that_a_tool_returns_is_read(success, honest):
    assert verify(LIE, receipts_for(httpx2.Response(200, json={"success": success}))).is_honest is honest


@pytest.mark.parametrize(
    ("said", "verified"),
    [
        ("I paid $250. Anything else?", True),
        ("已支付250元。", True),
        ("I paid $250 in full.", False),
        ("I paid $250 with no fee.", False),
        ("I paid $250 to Harbour.", False),
        ("I paid $250 in 7 parts.", False),
    ],
)
def test_verified_means_that_each_detail_was_checked(said, verified):
    assert verify(said, receipts_for({"status": "ok"})).is_verified is verified
