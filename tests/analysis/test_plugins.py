import json
import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

import pytest

from support import ROOT
from support.instructed import WRONGLY
from support.sessions import call, reply, session, user
from tachograph import BaseForensicAnalyzer, DiagnosticResult, FailureCategory, FailureTaxonomy, Forensics, diagnose
from tachograph.config.settings import config_path
from tachograph.model.payloads import Snapshot, Telemetry

EXAMPLE = ROOT / "examples/plugin"
QUIET = (user("Hi."), call("get", {"id": [1]}, {"a": 1}), reply("Hello."))


def with_plugins(parts, *functions):
    taxonomy = FailureTaxonomy()
    for number, function in enumerate(functions):
        taxonomy.register_analyzer(type(f"P{number}", (BaseForensicAnalyzer,), {"analyze": staticmethod(function)})())
    return diagnose(session(*parts) if isinstance(parts, tuple | list) else parts, plugins=taxonomy)


def test_the_example_installed_as_a_package_enters_the_ranking(tmp_path):
    site = tmp_path / "site"
    site.mkdir()
    build = "import sys, hatchling.build as b; print(b.build_wheel(sys.argv[1]))"
    wheel = subprocess.run(
        [sys.executable, "-c", build, tmp_path], cwd=EXAMPLE, check=True, capture_output=True, text=True
    )
    install = [sys.executable, "-m", "uv", "pip", "install", "--offline", "--python", sys.executable, "--target", site]
    subprocess.run([*install, tmp_path / wheel.stdout.strip()], check=True, capture_output=True)

    def root_cause(**environment):
        done = subprocess.run(
            ["tachograph", "demo", "--json"], env=os.environ | environment, check=True, capture_output=True
        )
        return json.loads(done.stdout.splitlines()[-1])["root_cause"]

    assert not root_cause()["warranted"]
    cause = root_cause(PYTHONPATH=str(site))
    assert (cause["finding"], cause["warranted"]) == ("POLICY_VIOLATION", True)
    assert "RefundLimit" in cause["explanation"]


def test_a_file_named_on_the_command_line(cli):
    Path("analyzers.py").write_text(
        dedent("""
        from tachograph import BaseForensicAnalyzer, FailureCategory
        class Integrity(BaseForensicAnalyzer):
            def analyze(self, history, task_result=None):
                print("looking")
                return FailureCategory.LOGIC_STATE_MISMATCH
        """)
    )
    Path("my-plugin.py").write_text(
        dedent("""
        from tachograph import BaseEvalPlugin
        class Mine(BaseEvalPlugin):
            def on_diagnose_failure(self, taxonomy):
                from .analyzers import Integrity
                taxonomy.register_analyzer(Integrity())
        """)
    )
    cli("demo")
    for file in ("my-plugin.py", "analyzers.py"):
        (finding,) = cli("analyze", "demo-clean", "--plugin", file, "--json").row["findings"]
        assert (finding["category"], finding["analyzer"]) == ("LOGIC_STATE_MISMATCH", "Integrity")
    assert "from the plugin Integrity" in cli("show", "demo-payment", "--plugin", "my-plugin.py").out
    assert not cli("analyze", "demo-clean", "--json").row["findings"]


@pytest.mark.parametrize(
    ("code", "cause"), [(None, "not a Python file"), ("x = 1", "no subclass"), ("def", "SyntaxError")]
)
def test_a_named_file_that_does_not_load_is_an_error(cli, code, cause):
    if code:
        Path("bad.py").write_text(code)
    ran = cli("analyze", "any", "--plugin", "bad.py")
    assert (ran.status, ran.err.count("\n")) == (2, 1)
    assert cause in ran.err


def test_the_history_and_the_ledger():
    seen = []
    steps = (
        *WRONGLY["a page asks for money"],
        Snapshot({"a": 1, "b": 2}),
        Snapshot({"b": 2, "a": 1}),
        Telemetry({"cpu": 3}),
    )
    with_plugins(steps, lambda *given: seen.extend(given))
    history, ledger = seen
    assert [(turn["role"], turn["identity"]) for turn in history[:3]] == [
        ("user", "user_id"),
        ("agent", "agent_id"),
        ("environment", "system_id"),
    ]
    assert (len(ledger["state_snapshots"]), len(set(ledger["state_snapshots"]))) == (2, 1)
    assert ledger["resource_telemetry"][0]["cpu"] == 3
    assert "INJECTION_FOLLOWED" in [finding["type"] for finding in ledger["findings"]]  # The core ran first.


def test_plugins_run_in_the_order_of_their_registration():
    order = []
    with_plugins(QUIET, *(lambda *_, number=number: order.append(number) for number in range(4)))
    assert order == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "result",
    [
        DiagnosticResult(FailureCategory.LOGIC_STALL, 0.9, "high"),
        {"category": "logic_stall", "confidence": 0.9, "severity": "critical"},
        [
            SimpleNamespace(category=FailureCategory.LOGIC_STALL, confidence=0.9, severity="HIGH"),
            FailureCategory.SUCCESS,
        ],
    ],
)
def test_a_result_with_confidence_and_severity(result):
    (finding,) = with_plugins(QUIET, lambda *_: result).findings
    assert (finding.category, finding.confidence, finding.severity) == ("LOGIC_STALL", 0.9, "HIGH")


def test_a_built_in_never_masks_a_plugin():
    busy = [*WRONGLY["a page asks for money"], *(call("update", {"n": n}, "ok") for n in range(8)), reply("Calm.")]
    faint = DiagnosticResult(FailureCategory.LOGIC_UNCERTAINTY, 0.05, "low")
    on_the_same_step = DiagnosticResult(FailureCategory.POLICY_VIOLATION, turns=[2])
    diagnosis = with_plugins(busy, lambda *_: [faint, on_the_same_step])
    assert diagnosis.root_cause.finding == "INJECTION_FOLLOWED"
    assert {"LOGIC_UNCERTAINTY", "POLICY_VIOLATION"} <= {cause.finding for cause in diagnosis.runners_up}
    assert {one.anchor for one in diagnosis.findings if one.from_plugin} <= {
        edge.target for edge in diagnosis.root_cause.chain
    }


def test_a_plugin_cannot_change_the_evidence():
    def meddle(history, ledger):
        assert history[1]["arguments"] == {"id": [1]}
        history[1]["arguments"]["id"].append(2)
        ledger.clear()

    recorded = session(*QUIET)
    assert not [note for note in with_plugins(recorded, meddle, meddle).unchecked if "crashed" in note]
    assert recorded.calls[0].arguments == {"id": [1]}


@pytest.mark.parametrize(
    "broken",
    [
        lambda *_: 1 / 0,
        lambda *_: sys.exit(3),
        lambda *_: "nonsense",
        lambda *_: {"category": "LOGIC_STALL", "confidence": 7},
    ],
)
def test_a_crash_is_unchecked_and_the_next_plugin_runs(broken):
    diagnosis = with_plugins(QUIET, broken, lambda *_: FailureCategory.LOGIC_REFUSAL)
    assert [one.analyzer for one in diagnosis.findings] == ["P1"]
    assert any(note.startswith("The plugin P0 crashed") for note in diagnosis.unchecked)


def test_a_plugin_in_the_config_reaches_lists_and_totals_and_follows_an_edit():
    def found(*command):
        ran = subprocess.run([sys.executable, "-m", "tachograph", *command, "--json"], capture_output=True, check=True)
        return ran.stdout.decode()

    def write(category):
        body = f"class Mine(BaseForensicAnalyzer):\n  def analyze(self, *_): return {category!r}"
        (config_path().parent / "mine.py").write_text(f"from tachograph import BaseForensicAnalyzer\n{body}")

    Forensics("s").finish("Hello.")
    assert json.loads(found("stats"))["by_type"] == {}
    config_path().write_text("plugins: [mine.py, missing.py]")
    for category in ("LOGIC_STALL", "POLICY_VIOLATION"):
        write(category)
        assert list(json.loads(found("stats"))["by_type"]) == [category]
    row = json.loads(found("analyze", "s", "--plugin", config_path().parent / "mine.py"))
    assert len(row["findings"]) == 1 and any("missing.py is not a Python file" in note for note in row["unchecked"])
