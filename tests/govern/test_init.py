import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support.commands import bytes_under
from support.hooks import hook, policy
from tachograph.config.paths import home
from tachograph.govern.agents.install import installed
from tachograph.govern.agents.targets import TARGETS

SETTINGS = Path(".claude/settings.json")


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("agent", TARGETS)
def test_init_previews_repeats_and_undoes(cli, agent):
    assert "gate" in cli("init", agent, "--dry-run").out
    assert not list(Path().iterdir())
    assert "Still to do" in cli("init", agent).out
    assert [name for name, _ in installed()] == [agent]
    first = bytes_under(".")
    assert "already" in cli("init", agent).out
    assert bytes_under(".") == first
    assert cli("init", agent, "--remove").status == 0
    assert bytes_under(".") == b""


@pytest.mark.parametrize(
    ("agent", "way", "wait"),
    [
        ("claude-code", ("hooks", "PreToolUse", 0, "hooks", 0), {"timeout": 45, "type": "command"}),
        ("codex", ("hooks", "PostToolUse", 0, "hooks", 0), {"timeout": 45}),
        ("gemini-cli", ("hooks", "BeforeTool", 0, "hooks", 0), {"timeout": 45_000}),
        ("copilot-cli", ("hooks", "preToolUse", 0), {"timeoutSec": 45}),
        ("cursor", ("hooks", "preToolUse", 0), {"timeout": 45}),
        ("amazon-q", ("hooks", "preToolUse", 0), {"timeout_ms": 45_000, "cache_ttl_seconds": 0}),
        ("openhands", ("pre_tool_use", 0, "hooks", 0), {"timeout": 45}),
    ],
)
def test_each_config_has_its_agents_shape(cli, agent, way, wait):
    cli("init", agent, "--user")
    found = json.loads((Path.home() / TARGETS[agent].user).read_text())
    assert (found.get("version") == 1) == (agent in ("copilot-cli", "cursor"))
    for step in way:
        found = found[step]
    assert wait.items() <= found.items()


def test_the_users_own_settings_and_hooks_are_kept(cli):
    mine = {
        "model": "é",
        "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "x"}]}]},
    }
    real = save(
        Path("dotfiles/claude.json"), b"\xef\xbb\xbf" + json.dumps(mine, indent=4).replace("\n", "\r\n").encode()
    )
    real.chmod(0o600)
    SETTINGS.parent.mkdir()
    SETTINGS.symlink_to(real.absolute())

    cli("init", "Claude", "--claims")
    hooks = json.loads(real.read_text())["hooks"]
    assert (len(hooks["PreToolUse"]), len(hooks["Stop"])) == (2, 1)
    assert real.read_bytes().startswith(b'{\r\n    "model"')
    assert real.stat().st_mode & 0o777 == 0o600

    cli("init", "claude-code", "--db", "other.db")
    assert len(json.loads(real.read_text())["hooks"]["PreToolUse"]) == 2
    cli("init", "claude-code", "--remove")
    assert json.loads(SETTINGS.read_text()) == mine


@pytest.mark.parametrize(
    "content", [b"{oops", b'{"a": 1} // note', b"[]", b'{"hooks": {"PreToolUse": 1}}', b"\xff\xfe\xfd"]
)
def test_an_unreadable_config_is_left_alone(cli, content):
    save(SETTINGS, content)
    ran = cli("init", "claude-code")
    assert (ran.status, SETTINGS.read_bytes()) == (2, content)
    assert "left as it is" in ran.err


def test_mistakes_are_named_before_anything_is_written(cli):
    assert "did you mean 'codex'" in cli("init", "codx").err
    assert "no stop hook" in cli("init", "opencode", "--claims").err
    policy(budget={"calls": 1})
    assert "did you mean 'budgets'" in cli("init", "codex").err
    assert not list(Path().iterdir())


def test_a_hook_that_the_first_release_wrote_still_works_and_is_replaced(cli):
    line = f"{shutil.which('tachograph')} gate --stdin --agent copilot-cli --home {home()}"
    entry = {"type": "command", "timeoutSec": 45, "bash": line}
    path = save(
        Path(".github/hooks/tachograph.json"), json.dumps({"version": 1, "hooks": {"preToolUse": [entry]}}).encode()
    )
    asked = {"sessionId": "s", "toolName": "bash", "toolArgs": {"command": "git reset --hard"}}
    assert json.loads(hook(asked, command=line).out)["permissionDecision"] == "ask"
    assert [(gate["fault"], gate["last_call"] > 0) for gate in cli("status", "--json").row["gates"]] == [(None, True)]
    cli("init", "copilot-cli")
    assert ["bash" in each for each in json.loads(path.read_text())["hooks"]["preToolUse"]] == [False]


def test_clines_script_runs_the_gate_and_then_the_users_own_hook(cli):
    own = b'#!/bin/sh\necho \'{"contextModification": "mine"}\'\n'
    script = save(Path(".clinerules/hooks/PreToolUse"), own)
    script.chmod(0o755)
    cli("init", "cline")

    def answer(command):
        call = {"id": "1", "name": "run_commands", "input": {"commands": [command]}}
        return json.loads(hook({"hookName": "tool_call", "taskId": "t", "tool_call": call}, command=str(script)).out)

    assert answer("ls") == {"contextModification": "mine"}
    assert answer("git reset --hard")["cancel"] is True
    cli("init", "cline", "--remove")
    assert bytes_under(".") == own


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_opencodes_plugin_throws_to_deny(cli):
    cli("init", "opencode")
    shutil.copy(".opencode/plugins/tachograph.js", "plugin.mjs")
    program = """
        const hooks = await (await import("./plugin.mjs")).Tachograph({ directory: process.cwd() });
        for (const command of ["ls", "git reset --hard"]) {
          const call = { tool: "bash", sessionID: "s", callID: command };
          console.log(await hooks["tool.execute.before"](call, { args: { command } }).catch((error) => error.message));
        }"""
    out = subprocess.run(["node", "--input-type=module", "-e", program], capture_output=True, text=True).stdout
    assert out.startswith("undefined\nTachograph held")

    policy(budgets={"tokens": 100})
    client = "{ session: { get: async () => ({ data: { cost: 0, tokens: { input: 40, cache: { read: 60 } } } }) } }"
    program = program.replace("directory:", f"client: {client}, directory:")
    out = subprocess.run(["node", "--input-type=module", "-e", program], capture_output=True, text=True).stdout
    assert "used up its budget of 100 tokens" in out.splitlines()[0]
