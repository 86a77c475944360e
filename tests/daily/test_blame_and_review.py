import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from support.coding import NOON, Agent, commit, git
from tachograph.config.paths import store_path

FIRST, SECOND = "first-session", "second-session"


def authors(cli, file):
    return [row["session"] for row in cli("blame", file, "--json").rows]


def rebase():
    git("switch", "main")
    Path("cart.py").write_text(Path("cart.py").read_text().replace('cart."""\n', 'cart."""\n\nimport math\n'))
    commit("By hand")
    git("switch", "rounding")
    git("rebase", "main")


def squash():
    git("reset", "--soft", "main")
    commit("All in one")


@pytest.mark.parametrize("rewrites", [(), (rebase,), (rebase, squash)], ids=["as made", "rebased", "squashed"])
def test_they_survive_the_rewriting_of_history(cli, branch, rewrites):
    for rewrite in rewrites:
        rewrite()
    assert authors(cli, "tax.py") == [FIRST, FIRST, FIRST, SECOND, SECOND]
    written = [row for row in cli("blame", "cart.py", "--json").rows if row["session"]]
    assert [(row["line"], row["session"]) for row in written] == [(8 if rewrites else 6, FIRST)]
    ran = cli("review", "--fail-on", "high")
    assert ran.status == 1
    for told in ("Round the totals", "Make the tax rate", "cart.py +1 −1\n", "Tests **failed**", "Claims that did not"):
        assert told in ran.out
    assert "2 sessions" in ran.out and "seal intact" in ran.out
    assert "@ana" not in ran.out
    assert cli("review", "main..HEAD").status == 0


def test_a_line_gives_its_request_and_its_step(cli, branch):
    row = cli("blame", "tax.py:5", "--json").row
    assert (row["line"], row["request"]) == (5, "Make the tax rate a parameter")
    (event,) = [event for event in cli("show", SECOND, "--json").rows if event["id"] == row["event"]]
    assert event["payload"]["name"] == "Edit"
    assert "Make the tax rate a parameter" in cli("blame", "tax.py:4-5").out


def test_it_follows_a_move_a_formatter_and_a_persons_edits(cli, branch):
    git("mv", "tax.py", "vat.py")
    commit("Move")
    text = Path("vat.py").read_text().replace("    ", "\t").replace("0.2", "0.25") + "\n\nRATE = 0\n"
    Path("vat.py").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert authors(cli, "vat.py")[0] is None
    assert authors(cli, "vat.py")[3:] == [SECOND, SECOND, None, None, None]


def test_an_edit_that_failed_or_was_made_elsewhere_wrote_nothing_here(cli, repository):
    text = Path("cart.py").read_text()
    Agent("failed", "Go").call(
        "Write", {"file_path": "cart.py", "content": text}, "Error: denied", failed=True
    ).stored()
    Agent("deeper", "Go").write("vendor/cart.py", text).stored()
    Agent("other", "Go", folder=Path("../other").resolve()).write("cart.py", text).stored()
    assert set(authors(cli, "cart.py")) == {None}


def test_rewriting_a_file_whole_takes_only_the_new_lines(cli, branch):
    text = Path("tax.py").read_text()
    Agent("third", "Add a label", NOON + 9000).write("tax.py", f"{text}LABEL = 'Value added tax'\n").stored()
    assert authors(cli, "tax.py") == [FIRST, FIRST, FIRST, SECOND, SECOND, "third"]


def test_they_work_in_a_clone_on_another_machine(cli, branch, project, monkeypatch):
    git("clone", str(project), "../runner")
    monkeypatch.chdir("../runner")
    shutil.rmtree(project)
    assert authors(cli, "tax.py") == [FIRST, FIRST, FIRST, SECOND, SECOND]
    assert cli("review", "origin/main..HEAD", "--fail-on", "high").status == 1


def test_work_that_was_merged_before_is_not_reviewed_again(cli, branch):
    git("switch", "main")
    git("merge", "rounding")
    git("switch", "-c", "tidy")
    agent = Agent("third", "Drop the unused helper", NOON + 9000).run("pytest", "3 passed in 0.1s")
    agent.edit("cart.py", "\n\ndef is_empty(items):\n    return not items\n", "").say("Removed it.").stored()
    Path("tax.py").write_text(Path("tax.py").read_text() + "LIMIT = 5\n")
    commit()
    ran = cli("review", "--fail-on", "high")
    assert ran.status == 0
    for told in (
        "Drop the unused helper",
        "1 session,",
        "did not run on the final code",
        "1 line from no recorded edit",
    ):
        assert told in ran.out


def test_a_broken_seal_fails_the_review(cli, branch):
    with closing(sqlite3.connect(store_path())) as database, database:
        database.execute("DELETE FROM events WHERE kind = 'reply' AND session = ?", (SECOND,))
    ran = cli("review", "--fail-on", "high")
    assert ran.status == 1 and "**altered**" in ran.out


def test_bad_input_is_named(cli, repository, monkeypatch):
    Path("logo.png").write_bytes(b"\x89PNG\0")
    for arguments, cause in {
        ("blame", "cart.py:99"): "lines 1 to 10",
        ("blame", "gone.py"): "No such file",
        ("blame", "logo.png"): "not a text file",
        ("review", "nowhere..HEAD"): "no commit or branch 'nowhere'",
    }.items():
        ran = cli(*arguments)
        assert ran.status == 2 and cause in ran.err
    assert "no commits" in cli("review").out
    monkeypatch.chdir(Path.home())
    assert "not in a git repository" in cli("review").err


def by_hand(message):
    git("switch", "-c", "by-hand", "main")
    Path("notes.py").write_text("LIMIT = 5\n")
    commit(message)


def test_a_job_that_imported_nothing_does_not_pass(cli, repository):
    by_hand("Add a limit")
    assert cli("review").status == 0
    for _ in ("with no store", "with another project's"):
        ran = cli("review", "--fail-on", "high")
        assert ran.status == 2 and "--allow-empty" in ran.err
        assert cli("review", "--fail-on", "high", "--allow-empty").status == 0
        Agent("far", "Look", folder="/gone/other").run("ls").stored()


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("", 0),
        ("Co-authored-by: Claude Monet <claude@example.com>", 0),
        ("Move the cursor, as Codex does.", 0),
        ("Co-Authored-By: Claude <noreply@anthropic.com>", 1),
        ("Co-authored-by: Codex <noreply@openai.com>", 1),
        ("🤖 Generated with [Claude Code](https://claude.com/claude-code)", 1),
    ],
)
def test_a_branch_with_no_session_passes_unless_it_credits_an_agent(cli, branch, ending, status):
    by_hand(f"Add a limit\n\n{ending}")
    for options in ([], ["--allow-empty"]):
        ran = cli("review", "--fail-on", "low", *options)
        assert (ran.status, "credits an agent" in ran.out) == (status, bool(status))


def test_a_session_whose_edit_was_taken_out_of_the_record_fails_the_review(cli, repository):
    git("switch", "-c", "rounding")
    Agent("cut", "Round", time.time()).edit("cart.py", "int(cents)", "round(cents, ndigits=None)").stored()
    commit()
    assert cli("review", "--fail-on", "high").status == 0
    with closing(sqlite3.connect(store_path())) as database, database:
        database.execute("DELETE FROM events WHERE kind = 'tool_call'")
    ran = cli("review", "--fail-on", "high")
    assert ran.status == 1 and "1 damaged session that may be behind it (cut)" in ran.out


def test_a_subagent_that_has_no_log_of_its_own_is_read_from_its_echoes(cli, repository):
    def work(helper):
        helper.edit("cart.py", "int(cents)", "round(cents, ndigits=None)").run("pytest", "3 passed in 0.1s")
        helper.call("Write", {"file_path": "no.py", "content": "x"}, "<tool_use_error>No</tool_use_error>", True)
        helper.run("git commit -am Round", commit("Round"))

    git("switch", "-c", "rounding")
    Agent("parent", "Round the totals").run("pytest", "1 failed in 0.1s", failed=True).delegate(work).stored()
    made = cli("changes", "parent", "--json").row
    assert [(file["path"], file["added"]) for file in made["files"]] == [("cart.py", 1)]
    assert ([check["passed"] for check in made["checks"]], made["delegations"]) == ([False, True], 0)
    assert cli("sessions", "--commit", made["commits"][0]["hash"], "--json").row["session"] == "parent"
    assert authors(cli, "cart.py:6") == ["parent"]
    assert "Tests passed, after the last recorded edit" in cli("review").out


def test_a_line_whose_secret_was_redacted_still_has_its_author(cli, repository):
    login = '    login(password="Zq8xT2vLm9")\n    return not'
    Agent("leaky", "Add the login").edit("cart.py", "    return not", login).stored()
    assert "Zq8xT2vLm9" not in cli("changes", "leaky").out
    assert authors(cli, "cart.py:10") == ["leaky"]


def test_a_part_that_passes_does_not_hide_the_full_run_that_failed(cli, repository):
    git("switch", "-c", "rounding")
    agent = Agent("partial", "Round the totals").edit("cart.py", "int(cents)", "round(cents, ndigits=None)")
    agent.run("pytest", "1 failed, 2 passed in 0.1s", failed=True).run("pytest -k round", "1 passed in 0.1s").stored()
    commit()
    assert "the last full run of the tests failed" in cli("review").out
    assert "tests FAILED" in cli("changes", "partial").out
    scratch = {"file_path": "/tmp/try.py", "content": "print(1)"}
    agent.run("pytest", "3 passed in 0.1s").call("Write", scratch).stored()
    assert "No fault was found" in cli("review").out
    assert not any(word in cli("changes", "partial", "--stat").out for word in ("FAILED", "before the last edit"))


def test_work_that_came_after_the_last_commit_is_not_behind_the_branch(cli, branch):
    line = "    return round(cents * (1 + rate))"
    later = Agent("later", "Try another rounding", time.time() + 86400)
    later.edit("tax.py", line, "    return cents").edit("tax.py", "    return cents", line).stored()
    assert "2 sessions" in cli("review").out
