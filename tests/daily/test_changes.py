import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import SHARED
from support.coding import Agent, git
from support.sessions import call, reply, session, shell, user
from tachograph.analysis.case import Case
from tachograph.daily.changes import changes
from tachograph.daily.resuming import resume_command
from tachograph.effects.diffs import hunks_between, lines_of


def files(*parts):
    return {one.path: (one.added, one.removed, one.deleted) for one in changes(Case(session(*parts))).files}


def test_it_gives_files_checks_and_commits_with_their_steps(cli, branch):
    row = cli("changes", "first", "--json").row
    assert [(one["path"], one["added"], one["removed"]) for one in row["files"]] == [
        ("cart.py", 1, 1),
        ("tax.py", 5, 0),
    ]
    assert [(one["kind"], one["passed"], one["stale"]) for one in row["checks"]] == [("tests", True, False)]
    assert [(one["hash"], one["subject"]) for one in row["commits"]] == [
        (git("rev-parse", "--short", "HEAD~")[:7], "Round")
    ]
    events = cli("show", "first", "--json").rows
    assert events[row["commits"][0]["step"] - 1]["id"] == row["commits"][0]["event"]
    assert "+    return round(cents * (1 + RATE))" in cli("changes", "first").out
    assert "RATE" not in cli("changes", "first", "--stat").out


def test_what_failed_was_refused_or_lies_outside_is_no_change_to_the_project(cli):
    agent = Agent("s1", "Tidy up")
    edit = {"file_path": "a.py", "old_string": "x", "new_string": "y"}
    agent.call("Edit", edit, "<tool_use_error>String to replace not found</tool_use_error>", failed=True)
    agent.call("Edit", edit, "The user doesn't want to proceed with this tool use.", failed=True)
    agent.call("Write", {"file_path": "/elsewhere/plan.md", "content": "Plan\n"})
    agent.run("gh pr create", "https://github.com/shop/shop/pull/12").start("Edit", edit)
    row = cli("changes", agent.log(), "--json").row
    assert (row["files"], [one["path"] for one in row["elsewhere"]]) == ([], ["/elsewhere/plan.md"])
    assert row["pull_requests"][0]["url"] == "https://github.com/shop/shop/pull/12"


def test_patches_and_the_shell_change_files_too():
    patch = (
        "*** Begin Patch\n*** Update File: a.py\n@@\n keep\n--- old\n+++ new\n*** Add File: b.py\n+one\n*** End Patch"
    )
    assert files(call("apply_patch", {"input": patch.replace("+++ new", "+new")}, "Success.")) == {
        "a.py": (1, 1, False),
        "b.py": (1, 0, False),
    }
    assert files(
        shell("cd src && cat > a.py <<'EOF'\none\ntwo\nEOF\ncat <<EOF >> b.py\nthree\nEOF"), shell("rm old.py")
    ) == {"src/a.py": (2, 0, False), "src/b.py": (1, 0, False), "old.py": (0, 0, True)}


def test_a_rebase_or_a_script_may_commit_but_a_file_that_is_shown_does_not():
    said = "[main {}] Ship\n 1 file changed, 1 insertion(+)".format
    parts = [shell("git rebase --continue", said("1111111")), shell("./ship.sh", said("2222222"))]
    parts += [shell("cat notes.txt", said("3333333")), shell("./serve.sh", "[request 4444444] started")]
    assert [commit.hash for commit in changes(Case(session(*parts))).commits] == ["1111111", "2222222"]


def test_the_agents_own_record_of_an_edit_comes_first():
    patch = [{"newStart": n, "lines": [" a", "-x", "+y", "\\ No newline at end of file"]} for n in (1, 40)]
    edit = {"file_path": "a.py", "old_string": "x", "new_string": "y", "replace_all": True}
    assert files(call("Edit", edit, "ok", detail={"structuredPatch": patch})) == {"a.py": (2, 2, False)}


@given(*[st.lists(st.sampled_from(["a", "b", "", "+c", "@@", "d\fe"]), max_size=30)] * 2)
def test_hunks_account_for_the_whole_difference(before, after):
    old, new = ("".join(f"{line}\n" for line in side) for side in (before, after))
    rebuilt = lines_of(old)
    for hunk in hunks_between(old, new, whole=True):
        replaced = sum(line[0] != "+" for line in hunk.lines)
        rebuilt[hunk.start - 1 : hunk.start - 1 + replaced] = [line[1:] for line in hunk.lines if line[0] != "-"]
    assert rebuilt == after


def test_sessions_are_found_by_file_branch_and_commit(cli, branch):
    def found(*filters):
        return sorted(row["session"][:5] for row in cli("sessions", "--json", *filters).rows)

    assert found("--file", "cart.py") == found("--file", Path("cart.py").absolute()) == ["first"]
    assert found("--file", "./tax.py") == ["first", "secon"]
    assert found("--branch", "rounding") == found("--commit", git("rev-parse", "HEAD~").strip()) == ["first"]
    assert {row["session"] for row in cli("search", "pytest", "--file", "cart.py", "--json").rows} == {"first-session"}


def test_the_checkouts_of_a_repository_are_one_project(cli, repository):
    git("worktree", "add", "../feature")
    Path("src").mkdir()
    for n, folder in enumerate(
        [".", "src", "../feature", "/gone/project", "/gone/project/.worktrees/2", "/gone/other"]
    ):
        Agent(f"s{n}", "Look", folder=Path(folder).resolve()).run("ls").stored()
    assert len(cli("sessions", "--project", "project", "--json").rows) == 5
    assert len(cli("sessions", "--project", ".", "--json").rows) == 3
    assert [(row["key"], row["sessions"]) for row in cli("stats", "--by", "project", "--json").rows] == [
        ("project", 5),
        ("other", 1),
    ]


def test_show_fits_a_screen_however_long_the_session(cli):
    agent = Agent("a-long-session", "Implement the following plan:\n\n# Split the cart into modules\n\nFirst…")
    for n in range(60):
        agent.ask(f"Now part {n}").write(f"part{n}.py", "x = 1\n").run("pytest", "3 passed in 0.1s")
    shown = cli("show", agent.say("All tests pass.").log()).out
    assert len(shown.splitlines()) <= 40
    assert "Split the cart into modules" in shown.splitlines()[0]
    assert "claude --resume a-long-session" in shown
    assert len(cli("show", agent.log(), "--full").out.splitlines()) > 300


def test_a_bare_command_takes_its_title_from_what_follows():
    assert (
        session(user("/review 12"), reply("Fine."), user("Check the cart too")).title
        == "/review 12 · Check the cart too"
    )


def test_a_hostile_id_gives_no_command_to_paste():
    hostile = session(user("Hi"), route="claude-code")
    hostile.id = "12345678; touch x"
    assert resume_command(hostile) is None


@pytest.mark.shared
def test_it_agrees_with_the_patches_in_real_logs(cli):
    compared = 0
    for log in (SHARED / "logs").rglob("*.jsonl"):
        if '"structuredPatch":[{' not in (text := log.read_text(errors="replace")) or "subagents" in log.parts:
            continue
        results = [json.loads(line).get("toolUseResult") for line in text.split("\n") if '"structuredPatch":[{' in line]
        edits = [
            one
            for row in cli("changes", log, "--json").rows
            for file in row["files"] + row["elsewhere"]
            for one in file["edits"]
        ]
        shown = [[line for hunk in edit["hunks"] for line in hunk["lines"]] for edit in edits]
        for result in filter(None, results):
            assert [line for hunk in result["structuredPatch"] for line in hunk["lines"] if line[0] != "\\"] in shown
            compared += 1
    assert compared
