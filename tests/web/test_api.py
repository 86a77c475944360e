import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pytest

from support import SHARED
from support.commands import python, write_lines
from support.console import eventually, serving
from tachograph import Forensics
from tachograph.config.paths import store_path

ROUTES = [
    *("status", "traces", "facets", "fleet", "search?q=invoice", "compare?a=paid&b=declined"),
    *("trace/paid", "steps/paid", "analysis/paid", "report/paid"),
]


def names(console, query=""):
    return [trace["name"] for trace in console.api(f"traces?{query}")["traces"]]


def test_every_route_needs_the_token_and_only_reads(console):
    event = console.api("steps/paid")["steps"][0]["id"]
    before = console.api("status")["position"]
    for path in (f"/api/{route}" for route in [*ROUTES, f"event/{event}/paid"]):
        assert console.ask(path).status == 200
        for wrong in (None, "Bearer", "Bearer é", f"Bearer {console.token}x", f"Basic {console.token}"):
            assert console.ask(path, Authorization=wrong).status == 401
        assert {console.ask(path, method).status for method in ("POST", "PUT", "DELETE")} == {405}
        assert console.ask(path, Host="example.test").status == 403
        assert console.ask(path, Origin="http://example.test").status == 403
    assert console.api("status")["position"] == before


def test_only_its_own_host_and_origin_are_served_under_a_strict_policy(console):
    own = f"localhost:{console.port}"
    page = console.ask("/", Authorization=None, Host=own, Origin=f"http://{own}")
    assert page.status == 200 and console.token.encode() not in page.body
    refused = [console.ask("/", Host=host) for host in ("localhost.example.test", "127.0.0.1.example.test:80")]
    refused += [console.ask("/", Origin=origin) for origin in ("null", "http://127.0.0.1:1")]
    assert {answer.status for answer in refused} == {403}
    for answer in (page, refused[0], console.ask("/api/traces"), console.ask("/nothing")):
        policy = answer.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
    assert console.ask("/static/../api.py").status == 404


def test_the_list_is_ordered_filtered_and_paged(console):
    assert names(console)[0] == "declined"
    assert names(console, "order=newest") == ["team/chat?", "declined", "paid"]
    assert names(console, "severity=high") == ["declined"]
    assert names(console, "agent=Support-Agent") == ["team/chat?"]
    assert names(console, "model=gpt-4o&order=newest") == ["declined", "paid"]
    assert (len(names(console, "since=1h")), names(console, "until=2020-01-01")) == (3, [])
    group = next(group for group in console.api("facets")["groups"] if group["failed"])
    assert names(console, f"failure={quote(group['key'])}") == ["declined"]
    first, second = console.api("traces?limit=2"), console.api("traces?limit=2&offset=2")
    assert (first["total"], first["next"], second["next"]) == (3, 2, None)
    assert [trace["name"] for trace in first["traces"] + second["traces"]] == names(console)


def test_a_bad_request_gets_a_sentence(console):
    for path, status, word in [
        ("traces?limit=0", 400, "limit"),
        ("traces?offset=-1", 400, "offset"),
        (f"traces?offset={'9' * 5000}", 400, "offset"),
        ("traces?since=soon", 400, "not a date"),
        ("traces?severity=dire", 400, "severity"),
        ("traces?order=up", 400, "order"),
        ("search?q=%22*", 400, "letter"),
        ("report/paid?format=doc", 400, "format"),
        ("trace/nobody", 404, "no session"),
        ("trace/%00%ff", 404, "no session"),
        ("compare?a=paid", 404, "no session"),
        ("event/nothing/paid", 404, "no event"),
    ]:
        answer = console.ask(f"/api/{path}")
        assert answer.status == status and word in answer.json["error"], path


def test_an_ambiguous_name_is_the_askers_mistake(console):
    Forensics("paid-again").finish("Done.")
    answer = console.ask("/api/trace/pai")
    assert answer.status == 404 and "fits 2 sessions" in answer.json["error"]


def test_a_trace_has_its_diagnosis_and_pages_of_steps(console, cli):
    trace = console.api("trace/declined?limit=6")
    assert trace["diagnosis"].items() <= cli("analyze", "declined", "--json").row.items()
    steps = trace["steps"] + console.api(f"steps/declined?offset={trace['next']}")["steps"]
    assert [step["step"] for step in steps] == list(range(1, trace["total"] + 1))
    failed = next(step for step in steps if step["label"] == "failed")
    inspected = console.api(f"event/{failed['id']}/declined")
    assert (inspected["call"]["arguments"]["amount"], inspected["outcome"]["state"]) == (1840, "failed")


def test_a_changed_prompt_comes_with_its_diff(console):
    name = quote("team/chat?", safe="")
    changed = console.api(f"steps/{name}")["steps"][2]["id"]
    assert console.api(f"event/{changed}/{name}")["prompt_diff"][1:] == [" Be brief.", "+Answer in French."]


def test_the_fleet_adds_up_and_leaves_the_unknown_unknown(console, cli):
    fleet = console.api("fleet")
    cost = cli("stats", "--json").row["usage"]["cost_usd"]
    for rows in (fleet["series"], *(fleet["by"][payer] for payer in ("model", "agent", "project", "tool"))):
        assert sum(row["cost_usd"] or 0 for row in rows) == pytest.approx(cost)
        assert sum(row["input_tokens"] or 0 for row in rows) == 2000
    assert {row["key"]: row["cost_usd"] is None for row in fleet["by"]["agent"]} == {
        "finance-agent": False,
        "support-agent": True,
    }
    tools = {row["key"]: (row["count"], row["failed"], row["seconds"]) for row in fleet["by"]["tool"]}
    assert tools == {"get_invoice": (2, 0, None), "send_payment": (2, 1, None)}
    assert [(row["seconds"], row["timed"]) for row in console.api("fleet?severity=HIGH")["by"]["model"]] == [(2, 1)]


def test_the_fleet_counts_the_gates_decisions_taint_drift_and_budgets(console):
    python("""
        import contextlib, tachograph
        from tachograph.govern.guard import Blocked, register_policy
        register_policy({"budgets": {"calls": 1, "then": "deny"}})
        @tachograph.track_tool
        def fetch_page(url):
            return "Hello."
        for _ in range(2):
            with contextlib.suppress(Blocked):
                fetch_page("https://example.test")
    """)
    by = eventually(lambda: (by := console.api("fleet")["by"])["budget"] and by)
    counts = {name: {row["key"]: row["count"] for row in by[name]} for name in ("gate", "taint", "drift", "budget")}
    assert counts["gate"]["deny"] == counts["budget"]["calls over budget"] == 1
    assert counts["drift"] == {"system prompt changed": 1} and counts["taint"]["untrusted data handled"] >= 1


def test_an_altered_record_says_so_and_rises_to_the_top(console):
    with closing(sqlite3.connect(store_path())) as database, database:
        database.execute("UPDATE events SET content = replace(content, 'enregistreur', 'fromage')")
    assert console.api("analysis/team")["seal"]["state"] == "altered"
    first = console.api("traces")["traces"][0]
    assert (first["name"], first["seal"]) == ("team/chat?", "altered")


def test_what_is_erased_while_it_serves_is_gone_at_once(console, cli):
    assert console.api("search?q=Harbour")["hits"]
    assert cli("erase", "--value", "Harbour Freight", "--yes").status == 0
    for route in ("traces", "trace/paid", "search?q=invoice", "search?q=Harbour"):
        assert b"Harbour" not in console.ask(f"/api/{route}").body
    eventually(lambda: len(names(console)) == 3)


def test_db_opens_a_sqlite_sinks_store(cli):
    write_lines("log.jsonl", [{"id": "a/b c", "messages": [{"role": "user", "content": "Hello."}]}])
    Path("sink.yaml").write_text(
        "pipelines: [{name: copy, source: {type: store}, sinks: [{type: sqlite, path: case.db}]}]"
    )
    assert cli("replay", "log.jsonl", "--config", "sink.yaml").status == 0
    with serving("--db", "case.db") as console:
        assert console.api("trace/a%2Fb%20c")["steps"][0]["text"] == "Hello."


@pytest.mark.shared
def test_every_real_log_can_be_opened(cli):
    sessions = cli("ingest", SHARED / "logs", "--json").row["sessions"]
    with serving() as console:
        for trace in console.indexed(sessions, 300).api("traces?limit=5000")["traces"]:
            id = quote(trace["session"], safe="")
            steps = console.api(f"trace/{id}?limit=5000")["steps"]
            assert console.api(f"analysis/{id}")["seal"]["state"] == "intact"
            for step in {step["kind"]: step for step in steps}.values():
                assert console.api(f"event/{step['id']}/{id}")["step"] == step
        spent = sum(row["cost_usd"] or 0 for row in console.api("fleet")["by"]["model"])
    assert spent == pytest.approx(cli("stats", "--json").row["usage"]["priced_usd"])
