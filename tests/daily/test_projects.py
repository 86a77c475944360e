import json
from pathlib import Path

import pytest

from support.coding import NOON, Agent, git
from support.commands import write_lines
from support.console import serving


def checkout(folder, remote=None):
    Path(folder).mkdir(parents=True)
    git("init", folder=folder)
    if remote:
        git("remote", "add", "origin", remote, folder=folder)
    Agent(folder.replace("/", "-"), "Look", NOON + len(folder) * 100, folder=folder).run("ls").stored()


def test_clones_of_one_repository_are_one_project(cli):
    checkout("a/shop", "git@forge.example:acme/shop.git")
    checkout("b/shop", "https://ana@forge.example/Acme/shop")
    checkout("c/shop", str(Path("b/shop").absolute()))
    Agent("gone", "Look", folder="/gone/shop").run("ls").stored()
    assert len(cli("sessions", "--project", "shop", "--json").rows) == 4
    assert [row["key"] for row in cli("stats", "--by", "project", "--json").rows] == ["shop"]


def test_unrelated_folders_of_one_name_go_by_their_paths(cli):
    checkout("work/api", "https://forge.example/acme/api")
    checkout("hobby/api")
    paths = {str(Path(folder).absolute()) for folder in ("work/api", "hobby/api")}
    refused = cli("sessions", "--project", "API")
    assert refused.status == 2 and all(path in refused.err for path in paths)
    assert cli("sessions", "--project", "work/api", "--json").row["session"] == "work-api"
    assert {row["key"] for row in cli("stats", "--by", "project", "--json").rows} == paths
    assert all(f"1 session of {path}" in cli("lessons").out.replace("\n", "") for path in paths)


def test_the_fleet_view_tells_them_apart_as_stats_does(cli):
    for folder in ("work/api", "hobby/api", "shop"):
        checkout(folder)
    Agent("more", "Look again", NOON + 5000, folder="work/api").run("ls").run("pwd").stored()
    groups = cli("stats", "--by", "project", "--json").rows
    due = {row["key"]: (row["sessions"], pytest.approx(row["usage"]["cost_usd"])) for row in groups}
    assert len(due) == 3
    with serving() as console:
        for query in ("fleet", "fleet?since=2001-01-01"):
            drawn = console.indexed(4).api(query)["by"]["project"]
            assert {row["key"]: (row["sessions"], row["cost_usd"]) for row in drawn} == due
        assert {row["key"] for row in console.api("facets")["values"]["project"]} == due.keys()


def test_a_review_that_a_template_opened_goes_by_its_answer(cli):
    answer = {"findings": [], "overall_correctness": "patch is correct", "why": "The change keeps explicit ports."}
    records = [
        {"type": "session_meta", "payload": {"id": "r1", "source": {"subagent": "review"}, "git": {"branch": "ports"}}},
        {"type": "event_msg", "payload": {"type": "user_message", "message": "Review the code changes."}},
        {"type": "response_item", "payload": {"type": "message", "role": "assistant", "content": json.dumps(answer)}},
    ]
    cli("ingest", write_lines("review.jsonl", records))
    assert cli("sessions", "--branch", "ports", "--json").row["title"] == "Review: The change keeps explicit ports."


def test_a_session_is_found_by_the_branch_that_its_log_names(cli):
    agent = Agent("quiet", "Look").say("Nothing to do.")
    agent.records = [record | {"gitBranch": "feature/tax"} for record in agent.records]
    agent.stored()
    assert cli("sessions", "--branch", "feature/tax", "--json").row["session"] == "quiet"
