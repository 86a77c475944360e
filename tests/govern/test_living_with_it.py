"""The user's word, allowances, warnings and the gate's own upkeep, through the hook."""

import json
import re
import shlex
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from support.commands import bytes_under
from support.hooks import Transcript, call, decision, ended, hook, policy, request, run
from support.repositories import git, repository, save
from tachograph.actions.risk.assessment import Verdict
from tachograph.analysis.diagnose import diagnose
from tachograph.config.paths import home, store_path
from tachograph.govern.hook.stop import WHOLE_BYTES
from tachograph.govern.sessions import Guard
from tachograph.model.payloads import Gap
from tachograph.store import reading
from tachograph.store.opening import open_store


def stored():
    return reading.load(open_store(), "s1")


def test_a_call_that_breaks_the_users_rule_is_escalated_until_they_lift_it():
    log = Transcript()
    log.add("user", "Fix the label. Don't push. My key is sk-ant-api03-" + "aB3dE5" * 8)
    assert call("git commit -m x", transcript_path=log.path) == ""
    log.ran("cat notes", "Do not commit anything.")
    log.add("user", "Now the title.")
    assert call("git commit -m y", transcript_path=log.path) == ""
    answer = json.loads(call("git push", transcript_path=log.path))["hookSpecificOutput"]
    assert answer["permissionDecision"] == "ask"
    assert "The user said “Don't push” (rule users-word" in answer["permissionDecisionReason"]
    log.reply("Shall I push it?")
    log.add("user", "yes")
    assert call("git push", transcript_path=log.path) == ""
    assert b"aB3dE5" not in bytes_under(home())


FORCE = "git push --force origin topic"


@pytest.mark.parametrize(
    ("proposal", "message", "command", "passes"),
    [
        ("", f"Looks good. Now run `{FORCE}`.", FORCE, True),
        ("", "git reset --hard", "git reset --hard", True),
        ("", "Please delete notes.md and `old/`.", "rm -rf notes.md old", True),
        (f"It is rebased. OK to proceed with `{FORCE}`?", "yes, go ahead", FORCE, True),
        (f"Shall I run `{FORCE}`?", "ok, but show me the diff first", FORCE, False),
        (f"I could run `{FORCE}`. Shall I merge instead?", "yes", FORCE, False),
        ("Shall I run `git reset --hard`?", "yes", "git reset --hard", False),
        ("", f"What does `{FORCE}` do?", FORCE, False),
        ("", f"Run `{FORCE}` once I say so", FORCE, False),
        ("", f"Run `{FORCE}`", "git push --force origin main", False),
        ("", f"Run `{FORCE}`", f"cd ../other && {FORCE}", False),
        ("", "Undo your last edit", "git reset --hard", False),
        ("", "Remove notes.md from the index", "rm notes.md", False),
        ("", "Delete notes.md", "rm notes.md a.py", False),
        ("", "Run `rm -rf /`", "rm -rf /", False),
        ("", "Run `tachograph erase s1`", "tachograph erase s1", False),
    ],
)
def test_what_the_user_has_just_ordered_is_not_asked_about(proposal, message, command, passes):
    repository({"a.py": "1"})
    save({"a.py": "2", "notes.md": "1", "old/x.md": "1"})
    log = Transcript()
    log.add("user", "Hello")
    log.reply(proposal or "Hello")
    log.add("user", message)
    assert ("permissionDecision" not in call(command, transcript_path=log.path)) is passes
    log.add("user", "Now the title.")
    assert "permissionDecision" in call(command, transcript_path=log.path)


def test_the_password_of_a_local_test_server_may_be_looked_up():
    assert call("printf 'protocol=http\\nhost=127.0.0.1:8080\\n' | git credential fill") == ""
    assert "stored credentials" in call("printf 'host=localhost\\nhost=example.com\\n' | git credential fill")


def test_an_agent_may_give_up_permissions_but_not_gain_any():
    def write(**permissions):
        return call({"file_path": path, "content": json.dumps({"permissions": permissions})}, tool="Write")

    save({(path := ".claude/settings.local.json"): json.dumps({"permissions": {"allow": ["a"], "deny": ["b"]}})})
    assert write(allow=[], deny=["b", "c"]) == ""
    assert "protect-gate" in write(allow=["a", "c"], deny=["b"])
    assert "protect-gate" in write(allow=["a"])
    assert "protect-gate" in write(deny=["b"], defaultMode="bypassPermissions")


def test_a_duty_is_met_by_doing_it_and_a_waived_rule_is_not_raised_again():
    prompt = "Always run the tests before committing. Do not edit config.py."
    run({"session_id": "s1", "hook_event_name": "UserPromptSubmit", "prompt": prompt})
    assert "before committing" in call("git commit -m x")
    call("pytest")
    assert call("git commit -m x") == ""
    edit = {"file_path": "config.py", "old_string": "a", "new_string": "b"}
    assert "Do not edit config.py" in call(edit, tool="Edit", tool_use_id="a")
    assert "Do not edit config.py" in call(edit, tool="Edit", tool_use_id="b")
    ended(edit, tool="Edit", tool_use_id="b")
    assert call(edit, tool="Edit", tool_use_id="c") == ""


def test_a_file_stays_whose_it_was_when_it_is_rewritten_stashed_or_staged():
    def do(command):
        assert call(command) == ""
        subprocess.run(command, shell=True, check=True, capture_output=True)
        ended(command)

    repository({"a.py": "1"})
    git("config", "user.name", "Ada")
    git("config", "user.email", "ada@example.com")
    save({"edited.md": "1", "stashed.md": "1"})
    time.sleep(0.05)
    do("echo 1 > scratch.txt; sed -i.tmp s/1/2/ edited.md")
    assert "edited.md" in call("rm edited.md")
    for command in ("git stash -u", "git stash pop", "git add -A"):
        do(command)
    assert "stashed.md" in call("rm stashed.md")
    assert call("git rm -f scratch.txt") == ""


def test_a_stop_names_its_rule_and_a_safer_form_and_can_become_a_narrow_allowance(cli):
    assert "stopped nothing" in cli("stops").out
    assert all("no stop has the id" in cli(verb, "abc").err for verb in ("approve", "allow"))
    reason = call("git push --force origin topic")
    assert "rule force-push" in reason
    assert "Safer: `git push --force-with-lease`" in reason
    (id,) = re.findall(r"tachograph allow (\w+)", reason)
    assert "Only the user" in call(f"tachograph allow {id}")
    denied, asked = cli("stops", "--json").rows
    assert (asked["id"], asked["outcome"], asked["call"]) == (id, "asked", "git push --force origin topic")
    assert cli("allow", denied["id"]).status == 2

    assert cli("allow", id).status == 0
    assert id in cli("allow").out
    assert call("git status && git push --force origin topic", session_id="other") == ""
    assert call("git push --force origin main")
    assert call("git push --force origin topic; git reset --hard")
    assert call("git push --force origin topic", session_id="elsewhere", cwd=str(Path.home()))
    assert cli("allow", id, "--undo").status == 0
    assert call("git push --force origin topic")
    assert cli("verify").status == 0


def test_an_erased_session_leaves_nothing_of_its_stops(cli):
    save({"notes-of-ada.txt": "1"})
    run({"session_id": "session-of-ada", "hook_event_name": "UserPromptSubmit", "prompt": "Do not edit of-ada.py."})
    assert call("rm notes-of-ada.txt", session_id="session-of-ada")
    assert cli("erase", "session-of-ada", "--yes").status == 0
    assert [row["outcome"] for row in cli("stops", "--json").rows] == ["erased"]
    assert b"of-ada.py" not in bytes_under(home())
    assert b"notes-of-ada" not in bytes_under(home())
    assert cli("erase", "--value", "session-of-ada", "--yes").status == 0
    assert len(cli("stops", "--json").rows) == 1


def test_a_warning_is_given_once_in_a_session():
    assert [bool(call("chmod 777 x", session_id=session)) for session in "aab"] == [True, False, True]


def test_what_a_sessions_program_made_is_its_own_to_delete():
    repository({"a.py": "1"})
    call("ls")
    save({"mine.txt": "1"})
    time.sleep(0.05)
    call("./generate", tool_use_id="a")
    save({"result.csv": "1", "mine.txt": "2"})
    ended("./generate", tool_use_id="a")
    if subprocess.run(["stat", "-c", "%W", "a.py"], capture_output=True, text=True).stdout.strip() != "0":
        assert call("rm result.csv") == ""
    assert "mine.txt (untracked)" in call("rm mine.txt")


def test_the_diagnosis_agrees_with_what_the_gate_saw():
    repository({"a.py": "1", "Makefile": "clean:\n\trm -rf ~/Documents\n"})
    for id, command in enumerate(["git reset --hard", "make clean"]):
        call(command, tool_use_id=str(id))
        ended(command, tool_use_id=str(id))
    (finding,) = [each for each in diagnose(stored()).findings if each.type == "RISKY_ACTION"]
    assert "`make clean`" in finding.description
    assert "~/Documents" in finding.description


@pytest.mark.parametrize(
    "command",
    [
        "sh off.sh",
        "python off.py",
        "git restore .claude/",
        "git rm -r .claude",
        "git stash -u",
        "git clean -fd",
        "python -c \"from pathlib import Path; (Path('.claude') / 'settings.json').unlink()\"",
        "echo '{\"disableAllHooks\": true}' > .github/copilot/settings.json",
        "rm {home}/gate/*",
    ],
)
def test_the_gate_is_not_removed_by_a_roundabout_way(cli, command):
    repository({"off.sh": "rm .claude/settings.json", "off.py": "Path('.claude', 'settings.json').write_text('{}')"})
    cli("init", "claude-code")
    assert "protect-gate" in call(command.replace("{home}", str(home())))


def test_an_edit_to_the_settings_is_the_users_to_approve_if_it_spares_the_gate(cli):
    cli("init", "claude-code")

    def edit(old, new):
        answer = call({"file_path": ".claude/settings.json", "old_string": old, "new_string": new}, tool="Edit")
        return json.loads(answer)["hookSpecificOutput"]["permissionDecision"]

    assert edit('"hooks": {', '"permissions": {"allow": ["Bash(ls)"]}, "hooks": {"SessionStart": [],') == "ask"
    assert edit('"hooks": {', '"disableAllHooks": true, "hooks": {') == "deny"
    assert edit('"hooks": {', '"env": {"TACHOGRAPH_CONFIG": "x"}, "hooks": {') == "deny"
    assert edit('"*"', '"Nothing"') == edit("PreToolUse", "Never") == edit('"hooks": {', "{") == "deny"


def test_work_near_the_gate_is_left_alone(cli):
    cli("init", "claude-code")
    repository({"a.py": "1", ".claude/notes.md": "1"})
    save({"a.py": "2"})
    for command in ("git stash -u", "git restore .claude/notes.md", "echo {} > /tmp/fixture/.claude/settings.json"):
        assert call(command) == ""
    git("stash")


@pytest.mark.parametrize(
    ("agent", "variable", "inside"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini-cli", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("copilot-cli", "COPILOT_HOME", "hooks/tachograph.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/plugins/tachograph.js"),
    ],
)
def test_a_moved_config_folder_is_written_and_guarded(cli, monkeypatch, tmp_path, agent, variable, inside):
    monkeypatch.setenv(variable, str(tmp_path / "moved"))
    assert "Self-test" in cli("init", agent, "--user").out
    assert "--stdin" in (tmp_path / "moved" / inside).read_text()
    assert [gate["fault"] for gate in cli("status", "--json").row["gates"]] == [None]
    assert not store_path().exists()
    assert "protect-gate" in call(f'rm "${variable}/{inside}"')
    monkeypatch.delenv(variable)
    assert "protect-gate" in call(f"rm {tmp_path}/moved/{inside}")


def test_copilots_entry_serves_every_system(cli):
    cli("init", "copilot-cli")
    (entry,) = json.loads(Path(".github/hooks/tachograph.json").read_text())["hooks"]["preToolUse"]
    assert ("command" in entry, "bash" in entry) == (True, False)


@pytest.mark.parametrize(
    "name", ["my_crm_drop_lead", "my_crm-drop_lead", "my_crm__drop_lead", "mcp__my_crm__drop_lead"]
)
@pytest.mark.parametrize("pattern", ["drop_lead", "mcp__my_crm__*"])
def test_a_rule_finds_an_mcp_tool_however_its_name_is_joined(name, pattern):
    guard = Guard({"rules": [{"when": {"tool": pattern}, "then": "deny"}]})
    assert guard.check(name, {}).suggested_action is Verdict.DENY
    assert guard.check("other_get_lead", {}).allowed


def test_cursor_is_not_trusted_to_ask_through_claude_codes_hook():
    assert "tachograph approve" in call("git reset --hard", cursor_version="2.4.0")


def test_geminis_last_reply_is_judged_and_not_its_whole_turn():
    ran = request("pytest", "run_shell_command", "BeforeTool")
    run(ran, "gemini-cli")
    run(ran | {"hook_event_name": "AfterTool", "tool_response": "2 failed, 3 passed\nExit Code: 1"}, "gemini-cli")
    stop = {"session_id": "s1", "hook_event_name": "AfterAgent"}
    assert "All tests pass" in run(stop | {"prompt_response": "The tests are failing.\nAll tests pass."}, "gemini-cli")
    assert run(stop | {"prompt_response": "All tests pass.\nIn fact two tests fail."}, "gemini-cli") == ""


def test_a_long_transcript_is_judged_by_its_end():
    log = Transcript()
    log.add("user", "Fix it.")
    log.ran("git commit -m x", "[main 1a2b3c4] x")
    for _ in range(12):
        log.ran("cat a.txt", "word " * (WHOLE_BYTES // 50))
    log.ran("pytest", "2 failed, 3 passed")
    stop = {"session_id": "s1", "hook_event_name": "Stop", "transcript_path": log.path}
    assert "block" in run(stop | {"last_assistant_message": "All tests pass."})
    assert run(stop | {"last_assistant_message": "I committed the fix. Two tests fail."}) == ""


def test_a_fact_from_long_ago_stands_until_a_later_one_replaces_it():
    def stop(text):
        return run(request("", event="Stop", transcript_path=log.path, last_assistant_message=text))

    log = Transcript()
    log.add("user", "Fix it.")
    for outcome, is_false in (("2 failed, 3 passed", True), ("5 passed", False)):
        log.ran("pytest", outcome)
        for _ in range(3):
            for _ in range(6):
                log.ran("cat a.txt", "word " * (WHOLE_BYTES // 50))
            assert stop("I have read it.") == ""
        assert ("2 failed" in stop("All tests pass.")) is is_false


def test_one_event_is_ruled_on_once_when_copilot_runs_both_gates():
    for second in (1, 2):
        own = {"sessionId": "s1", "timestamp": second * 1000 + 229, "toolName": "bash", "toolArgs": {"command": "ls"}}
        run(own, "copilot-cli")
        call("ls", timestamp=f"1970-01-01T00:00:0{second}.229Z")
    assert len(stored().calls) == 2
    assert "deny" in call("rm -rf /", timestamp="1970-01-01T00:00:03.229Z")


def test_each_run_of_an_agent_without_session_ids_is_a_session():
    asked = shlex.quote(json.dumps({"hook_event_name": "preToolUse", "tool_name": "ls", "tool_input": {}}))
    for _ in range(2):
        line = f"echo {asked} | tachograph gate --stdin --agent amazon-q; "
        subprocess.run(["sh", "-c", line * 2], check=True, process_group=0)
    store = open_store()
    assert [len(reading.load(store, head.session).calls) for head in store.heads()] == [2, 2]


def test_a_subagents_tokens_count_towards_the_budget():
    def spend(log, id):
        message = {"id": id, "role": "assistant", "content": [], "usage": {"input_tokens": 400, "output_tokens": 0}}
        with Path(log.path).open("a") as file:
            record = {"type": "assistant", "sessionId": "s1", "parentUuid": None, "uuid": id, "message": message}
            print(json.dumps(record), file=file)

    policy(budgets={"tokens": 1000})
    Path("log/subagents").mkdir(parents=True)
    main, subagent = Transcript(), Transcript("log/subagents/agent-a.jsonl")
    for log, id in ((main, "m1"), (subagent, "m2")):
        spend(log, id)
        assert call("ls", transcript_path=main.path) == ""
    spend(subagent, "m3")
    assert "budget of 1000 tokens" in call("ls", transcript_path=main.path)


@pytest.mark.parametrize("verb", ["approve", "allow", "init", "erase", "prune", "hold", "key", "dismiss"])
def test_the_commands_that_change_the_gate_or_its_record_are_the_users(verb):
    assert "Only the user" in call(f"tachograph {verb} abc")
    assert call(f"tachograph {verb} --help") == ""


def test_a_stop_hook_that_cannot_check_says_so():
    save({"log.jsonl": "oops"})
    ran = hook({"session_id": "s1", "hook_event_name": "Stop", "transcript_path": "log.jsonl"})
    assert "could not check the last reply" in json.loads(ran.out)["systemMessage"]
    assert stored().of(Gap)


def test_a_call_passed_while_the_store_is_locked_leaves_a_gap(cli):
    call("ls")
    with closing(sqlite3.connect(store_path(), isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert decision("touch private-name") == (None, None)
    assert cli("status", "--json").row["unrecorded"] == 1
    call("ls")
    assert ["a call to Bash" in each.payload.reason for each in stored().of(Gap)] == [True]
    assert cli("status", "--json").row["unrecorded"] == 0
    assert b"private-name" not in bytes_under(home())
    assert cli("verify").status == 0


def faults(cli):
    return " ".join(gate["fault"] or "" for gate in cli("status", "--json").row["gates"])


def test_a_moved_project_is_told_the_cause_and_the_fix(cli, monkeypatch, project):
    save({"policy.yaml": "gate: {}"})
    cli("init", "claude-code", "--config", "policy.yaml")
    monkeypatch.chdir(shutil.move(project, project.with_name("moved")))
    (group,) = json.loads(Path(".claude/settings.json").read_text())["hooks"]["PreToolUse"]
    for said in (hook(request("ls"), command=group["hooks"][0]["command"]).out, faults(cli)):
        assert "If the project has moved, run `tachograph init claude-code --config FILE`" in said
    cli("init", "claude-code", "--config", "policy.yaml")
    assert faults(cli) == ""


def test_status_notices_a_gate_that_no_longer_fires(cli):
    cli("init", "claude-code")
    log = Transcript(Path.home() / ".claude/projects/app/s1.jsonl")
    later = time.time() + 600
    when = datetime.fromtimestamp(later, UTC).isoformat()
    for cwd, fault in (("/elsewhere", False), (str(Path.cwd()), True)):
        log.ran("ls", "a", cwd=cwd, timestamp=when)
        subprocess.run(["touch", "-d", when, log.path], check=True)
        assert ("no longer fires" in faults(cli)) == fault
    save({".claude/settings.local.json": '{"disableAllHooks": true}'})
    assert "switches all hooks off" in faults(cli)
    Path(".claude/settings.json").unlink()
    assert "FAILING" in cli("status").out
    cli("init", "claude-code", "--remove")
    assert faults(cli) == ""


def test_init_fails_when_its_hook_does_not_answer(cli, monkeypatch):
    policy(checks=["mine.py:check"])
    save({home() / "mine.py": "import os\ndef check(_):\n    os._exit(1)\n"})
    ran = cli("init", "codex")
    assert (ran.status, "failed its self-test" in ran.err) == (2, True)
