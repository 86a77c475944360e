from pathlib import Path

import pytest

import tachograph
from support.commands import python
from tachograph import Forensics


@pytest.fixture
def shopping():
    forensics = Forensics(session="order-123", agent="shopper", db_path="forensics.db")
    forensics.decision("search_products", input={"query": "mouse"}, reasoning="The user wants one")
    forensics.tool_call("search_api", input={"q": "mouse"}, output={"results": [{"name": "M750", "price": 45}]})
    forensics.llm_call(
        input={"messages": [{"role": "user", "content": "Hi"}]}, output="Hello", model="gpt-4o", temperature=0, seed=42
    )
    forensics.context_injection("vector_db", content={"document": "refunds.md", "similarity_score": 0.2})
    forensics.prompt_state("Be helpful.")
    forensics.prompt_state("Be helpful.\nChoose the cheapest.")
    forensics.guardrail(intent="check price", action="purchase item", allowed=True, reason="Within budget")
    forensics.guardrail(intent="tidy", action="delete account", allowed=False)
    forensics.error("purchase_failed", output={"reason": "Out of stock"})
    forensics.finish("Could not complete the purchase.")
    return forensics


def test_events_have_the_documented_types_and_fields(shopping):
    events = shopping.events()
    assert [(event.event_type, event.action) for event in events] == [
        ("decision", "search_products"),
        ("tool_call_start", "tool:search_api"),
        ("tool_call_end", "tool_result"),
        ("llm_call_start", "llm_call"),
        ("llm_call_end", "llm_response"),
        ("context_injection", "context:vector_db"),
        ("prompt_state", "prompt_state"),
        ("prompt_drift", "prompt_drift"),
        ("guardrail_pass", "guardrail:purchase item"),
        ("guardrail_block", "guardrail:delete account"),
        ("error", "purchase_failed"),
        ("final_decision", "agent_finish"),
    ]
    assert (events[0].reasoning, events[0].agent_id, events[0].session_id) == (
        "The user wants one",
        "shopper",
        "order-123",
    )
    assert events[7].input_data["diff"] == {"added": ["Choose the cheapest."], "removed": []}
    assert shopping.decision("x") == shopping.events()[-1].event_id


def test_classify_and_failure_stats(shopping):
    failures = shopping.classify()
    assert [(one["type"], one["severity"], one["step"]) for one in failures] == [
        ("RETRIEVAL_MISMATCH", "MEDIUM", 6),
        ("PROMPT_DRIFT_CAUSED", "MEDIUM", 12),
    ]
    assert shopping.classify(min_severity="high") == []
    other = Forensics("order-456", db_path="forensics.db")
    other.context_injection("db", {"similarity": 0.1})
    assert other.classify("order-123") == failures
    assert other.sessions() == ["order-123", "order-456"]
    stats = other.failure_stats()
    assert (stats["total_failures"], stats["by_type"]["RETRIEVAL_MISMATCH"]["count"]) == (3, 2)
    assert other.failure_stats(["order-456"])["by_severity"] == {"HIGH": 0, "MEDIUM": 1, "LOW": 0}


def test_the_report_is_saved_under_the_sessions_name(shopping):
    assert shopping.save_markdown() == "forensics-report-order-123.md"
    assert Path(shopping.save_markdown("out/x.md")).read_text() == shopping.report()
    assert "The seal is intact" in shopping.report()


def test_a_sessions_name_cannot_lead_a_report_out_of_its_folder(project):
    assert Path(Forensics("../../evil").save_markdown()).resolve().parent == project


def test_replay_config(shopping):
    config = shopping.get_replay_config("order-123")
    assert config["model_config"] == {"model": "gpt-4o", "temperature": 0, "seed": 42}
    assert config["total_events"] == len(config["steps"]) == 12
    assert config["tool_responses"]["search_api"]["results"][0]["price"] == 45


def test_one_inserted_step_is_one_divergence():
    for name, actions in {"a": "xyz", "same": "xyz", "longer": "xwyz", "other": "xqz"}.items():
        for action in actions:
            Forensics(name).decision(action)
    diff = Forensics().replay_diff
    assert diff("a", "same")["matching"]
    for first, second, type in [
        ("a", "longer", "extra_in_replay"),
        ("longer", "a", "missing_in_replay"),
        ("a", "other", "diverged"),
    ]:
        assert [(one["step"], one["type"]) for one in diff(first, second)["divergences"]] == [(2, type)]


@pytest.mark.parametrize("names", [("nope", "nada"), ("order-123", "order"), ("default", "default")])
def test_a_diff_of_sessions_that_do_not_exist_is_an_error(shopping, names):
    with pytest.raises(LookupError, match="no session"):
        Forensics(db_path="forensics.db").replay_diff(*names)


def test_every_public_name_loads_and_none_loads_early():
    assert all(getattr(tachograph, name).__name__ == name for name in tachograph.__all__)
    assert python("import sys, tachograph; print('msgspec' in sys.modules)").out == "False\n"


def test_a_session_with_no_events_is_not_called_faultless():
    report = Forensics("never-used").report()
    assert "**EMPTY.** Nothing was recorded" in report and "No fault" not in report
