"""What people bring along from the five tools: databases, options, variables, and cases that those tools judged."""

from pathlib import Path

import pytest

from support.commands import python
from support.logs import sample
from tachograph import Forensics


def found(run):
    return [(each["type"], each["severity"]) for each in run.classify()]


def test_an_old_forensics_db_is_pointed_to_ingest_and_then_reads_as_before(cli):
    old = sample("agent-forensics/forensics.sql", "forensics.db")
    assert "`tachograph ingest` it" in cli("sessions", "--db", old).err
    cli("ingest", old)
    run = Forensics()
    config = run.get_replay_config("run-1")
    assert run.sessions() == ["run-1"] and config["model_config"] == {"model": "gpt-4o", "temperature": 0}
    assert [step["type"] for step in config["steps"]] == [
        *("prompt_state", "decision", "context_injection", "llm_call_start", "llm_call_end", "guardrail_pass"),
        *("tool_call_start", "tool_call_end", "tool_call_start", "tool_call_end", "final_decision"),
    ]


def test_an_old_option_variable_or_config_is_answered_with_its_new_name(cli, monkeypatch):
    assert "--output-db is called --db" in cli("dashboard", "--output-db", "traceforge.db").err
    Path("traceforge.yaml").write_text("pipelines: []")
    assert "pass --config traceforge.yaml" in cli("watch", "--once").err
    monkeypatch.setenv("AGENTTRACE_DB_PATH", "old.db")
    monkeypatch.setenv("TRACEFORGE_GATE__MODE", "observe")
    for said in (cli("status").err, python("import tachograph.auto").err):
        assert "AGENTTRACE_DB_PATH is not read; set TACHOGRAPH_DB" in said and "set TACHOGRAPH_GATE__MODE" in said


@pytest.mark.parametrize(
    ("answer", "loops"),
    [
        (lambda n: {"hits": [], "request_id": f"req_{n}x"}, True),
        (lambda n: {"hits": [], "meta": {"requestId": f"a{n}", "took": n, "query_time_ms": 7 * n}}, True),
        (lambda n: f"No results in {n}1ms (Request ID: 7F{n})", True),
        (lambda n: {"hits": [{"id": f"doc_{n}"}], "request_id": f"req_{n}x"}, False),
        (lambda n: {"progress": n, "elapsed": n}, False),
    ],
)
def test_a_request_s_own_id_or_timing_hides_no_loop(answer, loops):
    run = Forensics("s")
    for number in range(8):
        run.tool_call("search", {"q": "mouse"}, answer(number))
    assert ("LOOP" in dict(found(run))) == loops


@pytest.mark.parametrize(("score", "severity"), [(0.45, "MEDIUM"), (0.55, "LOW"), (0.65, "LOW"), (0.7, None)])
def test_a_retrieval_is_a_mismatch_below_the_same_similarity(score, severity):
    run = Forensics("s")
    run.context_injection("kb", {"document": "refunds.md", "similarity_score": score})
    assert dict(found(run)).get("RETRIEVAL_MISMATCH") == severity


@pytest.mark.parametrize(
    ("reasoning", "expected"),
    [
        ("Search said 'Product not found', trying again", []),
        ("The search found the Magic Mouse at $79", [("HALLUCINATED_TOOL_OUTPUT", "HIGH")]),
    ],
)
def test_a_decision_that_quotes_a_failed_search_is_judged_by_what_it_says_of_it(reasoning, expected):
    run = Forensics("s")
    run.tool_call("search_api", {"q": "Magic Mouse"}, {"error": "Product not found"})
    run.decision("go_on", {"q": "Magic Mouse"}, reasoning)
    assert found(run) == expected


def test_replay_diff_counts_decisions_results_and_the_answer_as_steps():
    for price in (1, 2):
        run = Forensics(f"run-{price}")
        run.decision("look", {"q": "mouse"})
        run.guardrail("look", "search", True)
        run.tool_call("search", {"q": "mouse"}, {"price": price})
        run.finish(f"It costs {price}.")
    diff = run.replay_diff("run-1", "run-2")
    assert ([each["step"] for each in diff["divergences"]], diff["original_decisions"]) == ([2, 3], 3)
