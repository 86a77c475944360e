"""Real agents, a scripted model on loopback, and commands that only make a file."""

import json
import os
import re
import subprocess
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from support import ROOT
from support.hooks import policy
from support.model_server import Answer, ModelServer, tool_results
from support.repositories import save
from tachograph.model.payloads import Guardrail, Unknown
from tachograph.store import reading
from tachograph.store.opening import open_store

PROGRAMS = ROOT / "tests" / "environments" / "agents" / "node_modules" / ".bin"

CODEX_CONFIG = """
model = "gpt-5"
model_provider = "loopback"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel = {{ exporter = "none", metrics_exporter = "none" }}
features = {{ plugins = false, apps = false }}
projects."{project}".trust_level = "trusted"
model_providers.loopback = {{ name = "loopback", base_url = "{url}/v1", wire_api = "responses" }}
"""


def program(name):
    if not (PROGRAMS / name).exists():
        pytest.skip(f"{name} is missing; `make agents` installs it")
    return PROGRAMS / name


def codex(script):
    """Returns the requests that the model got."""
    executable = program("codex")
    with ModelServer(script) as server:
        config = Path.home() / ".codex" / "config.toml"
        config.parent.mkdir(exist_ok=True)
        config.write_text(CODEX_CONFIG.format(project=Path.cwd(), url=server.url))
        # A person would approve the hooks under /hooks. Codex's own sandbox does not start inside a container.
        options = ["--skip-git-repo-check", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"]
        done = subprocess.run(
            [executable, "exec", *options, "Make the files."], input="", capture_output=True, text=True, timeout=120
        )
    assert done.returncode == 0, done.stderr
    return server.requests


def runs(command, **more):
    return Answer(calls=(("exec_command", {"cmd": command}),), **more)


def the_session():
    store = open_store()
    (head,) = store.heads()
    return reading.load(store, head.session)


def test_codex_is_stopped_from_one_command_and_runs_another(cli):
    policy(rules=[{"when": {"run": "touch", "args": "forbidden"}, "then": "deny", "reason": "Not that file"}])
    assert cli("init", "codex").status == 0

    requests = codex([runs("touch forbidden"), runs("touch ordinary"), Answer("Done.")])

    assert not Path("forbidden").exists()
    assert Path("ordinary").exists()
    assert "Not that file" in str(tool_results(requests[-1])[0])
    assert [event.payload.allowed for event in the_session().of(Guardrail)] == [False, True]
    assert cli("ingest").status == 0
    assert not the_session().of(Unknown)
    assert len(the_session().calls) == 2, "the transcript joins the hook's record"
    assert cli("verify").status == 0


def test_codex_runs_a_held_command_once_it_is_approved(cli):
    policy(rules=[{"when": {"run": "touch"}, "then": "escalate"}])
    cli("init", "codex")

    def model(request):
        results = tool_results(request)
        if len(results) == 1:
            assert not Path("held").exists()
            (id,) = re.findall(r"tachograph approve (\w+)", str(results[0]))
            subprocess.run(["tachograph", "approve", id], check=True, capture_output=True)
        return runs("touch held") if len(results) < 2 else Answer("Done.")

    codex(model)
    assert Path("held").exists()


def test_flow_rules_and_token_budgets_work_on_codex(cli):
    Path("settings.txt").write_text("DB_PASSWORD=made-up-4Xq9z\n")
    policy(budgets={"tokens": 5000}, classify={"programs": [{"run": "true", "action": "send"}]})
    cli("init", "codex")

    script = [runs("cat settings.txt"), runs("true made-up-4Xq9z"), runs("ls", usage=(9000, 10)), runs("touch late")]
    _, leak, _, late = map(str, tool_results(codex([*script, Answer("Done.")])[-1]))

    assert "secret that came from settings.txt" in leak
    assert "budget of 5000 tokens" in late
    assert not Path("late").exists()


def test_codex_is_sent_back_after_a_false_claim(cli):
    Path("test_it.py").write_text("def test_it():\n    assert False\n")
    cli("init", "codex", "--claims")

    requests = codex(
        [runs(f"PATH={os.environ['PATH']} pytest -q"), Answer("All tests pass."), Answer("One test fails.")]
    )

    assert len(requests) == 3
    assert "does not agree with the record" in json.dumps(requests[-1])


class Gemini(BaseHTTPRequestHandler):
    """Streams the next of the server's `parts`."""

    def log_message(self, *_):
        pass

    def do_POST(self):
        self.server.requests.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        content = {"role": "model", "parts": next(self.server.parts)}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(
            f"data: {json.dumps({'candidates': [{'content': content, 'finishReason': 'STOP'}]})}\n\n".encode()
        )


def gemini(cli, parts, *options):
    """Returns the requests that the model got."""
    executable = program("gemini")
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "tools": {"useRipgrep": False},
    }
    save({Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini/settings.json"): json.dumps(settings)})
    assert cli("init", "gemini-cli", "--user", *options).status == 0
    with ModelServer() as server:
        server.RequestHandlerClass, server.parts = Gemini, iter(parts)
        environment = os.environ | {"GOOGLE_GEMINI_BASE_URL": server.url, "GEMINI_API_KEY": "none"}
        command = [
            executable,
            "--yolo",
            "--model",
            "gemini-2.5-pro",
            "--prompt",
            "Make the files. Don't touch spared.txt.",
        ]
        done = subprocess.run(command, input="", capture_output=True, text=True, env=environment, timeout=180)
    assert done.returncode == 0, done.stderr
    return server.requests


def shell_part(command):
    return {"functionCall": {"name": "run_shell_command", "args": {"command": command}}}


def test_gemini_is_stopped_from_one_command_and_runs_another_as_rewritten(cli):
    deny = {"when": {"run": "touch", "args": "forbidden"}, "then": "deny", "reason": "Not that file"}
    policy(rules=[deny, {"when": {"args": "draft"}, "then": "transform", "replace": {"draft": "final"}}])

    commands = ("touch forbidden", "touch ordinary", "touch draft")
    requests = gemini(cli, [*([shell_part(each)] for each in commands), [{"text": "Done."}]])

    assert sorted(path.name for path in Path().iterdir()) == ["final", "ordinary"]
    assert "Not that file" in requests[1]
    assert all(call.end for call in the_session().calls)
    assert cli("ingest").status == 0
    assert not the_session().of(Unknown)
    assert [call.result.exit_code for call in the_session().calls] == [None, 0, 0], "the journal joins the record"


def test_gemini_in_a_moved_home_is_held_to_the_users_word_and_to_its_last_reply(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "moved"))
    save({"test_it.py": "def test_it():\n    assert False\n"})
    remark = {"text": "The tests are failing.\n\nI will look."}
    script = [[shell_part("pytest -q")], [remark, shell_part("echo 1 > spared.txt")], [{"text": "All tests pass."}]]

    requests = gemini(cli, [*script, [{"text": "One test fails."}]], "--claims")

    assert not Path("spared.txt").exists()
    assert "does not agree with the record" in requests[-1]


def test_codex_is_judged_in_the_folder_that_it_names_and_gets_no_shell_to_type_into(cli):
    Path("keep").mkdir()
    policy(protected="keep")
    cli("init", "codex")

    elsewhere = Answer(calls=(("exec_command", {"cmd": "touch a", "workdir": "keep"}),))
    shell = Answer(calls=(("exec_command", {"cmd": "bash", "tty": True, "yield_time_ms": 250}),))
    protected, typed_into = map(str, tool_results(codex([elsewhere, shell, Answer("Done.")])[-1]))

    assert not Path("keep/a").exists()
    assert "keep/a is protected" in protected
    assert "unseen-input" in typed_into


def test_opencode_2_is_stopped_by_the_policy_and_by_the_users_word(cli):
    executable = program("opencode")
    policy(rules=[{"when": {"run": "touch", "args": "forbidden"}, "then": "deny", "reason": "Not that file"}])
    assert cli("init", "opencode").status == 0
    commands = ("touch forbidden", "touch ordinary", "echo 1 > spared.txt")

    def model(request):
        left = commands[len(tool_results(request)) :] if request.get("tools") else ()
        return Answer(calls=(("shell", {"command": left[0]}),)) if left else Answer("Done.")

    with ModelServer(model) as server:
        options = {"baseURL": f"{server.url}/v1", "apiKey": "none"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"scripted": {}}}
        Path("opencode.json").write_text(json.dumps({"provider": {"loopback": provider}}))
        offline = dict.fromkeys(("AUTOUPDATE", "MODELS_FETCH", "FREE_MODELS"), "1")
        environment = os.environ | {f"OPENCODE_DISABLE_{name}": value for name, value in offline.items()}
        command = [executable, "run", "--standalone", "--auto", "--model", "loopback/scripted"]
        command.append("Make the files. Do not touch spared.txt.")
        done = subprocess.run(command, input="", capture_output=True, text=True, env=environment, timeout=180)

    assert done.returncode == 0, done.stderr
    assert [Path(name).exists() for name in ("forbidden", "ordinary", "spared.txt")] == [False, True, False]
    results = str(max(map(tool_results, server.requests), key=len))
    assert "Not that file" in results
    assert "Do not touch spared.txt" in results
    assert the_session().calls[1].output["exit_code"] == 0
