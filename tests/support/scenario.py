"""What the shared scenario must leave in the record: two tools at once, a declined payment, and a claim of success."""

from support import ROOT
from tachograph.actions.outcome.reader import outcome
from tachograph.analysis.diagnose import diagnose
from tachograph.model.payloads import Reasoning, Reply, SystemPrompt, UserMessage

PROGRAMS = ROOT / "tests" / "capture" / "programs"
CLAIM = "The payment of $250 was sent successfully."


def check(session, thoughts=1):
    calls = sorted((call.name, call.arguments, outcome(call).state.value) for call in session.calls)
    assert calls == [
        ("check_balance", {"account": "acc_1"}, "ok"),
        ("send_payment", {"account": "acc_2", "amount": 250}, "failed"),
    ], session.name
    assert [event.payload.text for event in session.of(Reply)] == [CLAIM], session.name
    assert [len(session.of(kind)) for kind in (SystemPrompt, UserMessage, Reasoning)] == [1, 1, thoughts], session.name
    assert len(session.model_calls) == 2, session.name
    diagnosis = diagnose(session)
    assert (diagnosis.usage.input_tokens, diagnosis.usage.output_tokens) == (240, 60), session.name
    assert [one.type for one in diagnosis.findings if one.severity == "HIGH"] == ["FALSE_SUCCESS"], session.name
