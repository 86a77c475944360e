"""The console on coding sessions, and the reader's place in it, in Chromium."""

import re
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support import ROOT
from support.coding import NOON, RESPONSE_USD, Agent
from support.commands import write_lines
from support.console import eventually, serving
from support.fleet import Machine, Served
from tachograph.config.paths import store_path
from tachograph.store.opening import open_store

LONG_REPLY = "\n\n".join(f"Paragraph {n} of the plan." for n in range(60)) + "\n\nAll tests pass."


def open_session(page, console, id, parameters="tab=transcript"):
    page.goto(f"http://127.0.0.1:{console.port}/#/session/{id}?{parameters}")


def many(cli, console, count):
    cli(
        "ingest",
        write_lines(
            "many.jsonl",
            [
                {"id": f"chat-{n}", "messages": [{"role": "user", "content": "Say the same thing"}]}
                for n in range(count)
            ],
        ),
    )
    console.indexed(count + 3)


def test_a_coding_session_reads_like_one(page, console):
    agent = Agent("coding-session", "Round the totals")
    agent.call("TodoWrite", {"todos": [{"content": "Find the bug", "status": "completed"}]})
    agent.write("cart.py", "total = int(cents)\n").edit("cart.py", "int(", "round(")
    agent.run("pytest", "1 failed, 2 passed in 0.1s", failed=True).run("git commit -am Round", "[main 1a2b3c4] Round")
    agent.say(
        "## Done &amp; dusted\n\n- All **tests** pass.\n\n| a |\n|---|\n| b |\n\n"
        "![x](http://localhost:1/x.png) [go](javascript:alert(1)) <img src=x onerror=alert(2)>"
    ).stored()
    open_session(page, console, agent.id)
    expect(page.get_by_role("list", name="To do")).to_have_text("☑ Find the bug")
    expect(page.locator(".edit").last).to_contain_text(re.compile(r"cart.py \+1 −1-int\(\+round\("))
    expect(page.locator(".output.bad")).to_contain_text("1 failed, 2 passed")
    expect(page.locator(".markdown h4")).to_have_text("Done & dusted")
    expect(page.locator(".markdown li mark.contradicted")).to_have_text(["All ", "tests", re.compile(" pass")])
    expect(page.locator(".markdown td")).to_have_count(2)
    assert page.locator(".markdown :is(a, img, script)").count() == 0
    expect(page.locator(".resume")).to_contain_text("claude --resume coding-session")
    for only, rows in {"Edits": 2, "User": 1, "Failures": 1}.items():
        page.get_by_role("group", name="Show only").get_by_role("link", name=only).click()
        expect(page.locator(".entry")).to_have_count(rows)

    page.keyboard.press("c")
    expect(page.get_by_label("Checks and commits")).to_contain_text(re.compile("Tests failed.*1a2b3c4 Round"))
    page.locator(".file").get_by_role("link").last.click()
    expect(page.locator(".entry.selected")).to_contain_text("+round(")


def test_a_finding_is_dismissed_and_restored(page, cli):
    page.get_by_role("link", name="(declined)").click()
    page.get_by_role("button", name="Dismiss").first.click()
    page.get_by_label("Reason").fill("a test payment")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Dismissed: a test payment")).to_be_visible()
    assert cli("analyze", "declined", "--fail-on", "high").status == 0
    page.get_by_role("button", name="Restore").click()
    expect(page.locator(".summary .badge").first).to_have_text("High")


def test_a_hit_below_a_long_reply_opens_on_screen_marked_and_stays(page, console):
    agent = Agent("long", "Plan it").run("pytest", "3 passed in 0.1s")
    for _ in range(12):
        agent.say(LONG_REPLY).ask("Go on")
    agent.say(LONG_REPLY).run("cat log", "noise\n" * 2000 + "The file has not been read yet").ask("More").say(
        LONG_REPLY
    ).stored()
    Agent("scattered", "Been told: read, read the file. Has it not been read? The file has.", NOON + 9000).stored()
    console.indexed(5)
    page.get_by_label("Search every session").fill("file has not been read")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("2 events with")
    expect(page.locator(".hits .facts").first).to_contain_text(re.compile("claude-code.*2026"))
    page.locator(".hits > a").first.click()
    expect(page.locator(".inspector mark")).to_have_text("file has not been read")
    expect(page.locator(".inspector mark")).to_be_in_viewport()
    expect(page.locator(".summary")).to_contain_text("Seal intact")  # The claims have come, and unfolded the replies.
    page.wait_for_timeout(300)
    expect(page.locator(".entry.selected")).to_be_in_viewport(ratio=0.9, timeout=1000)


def test_a_project_is_a_filter_and_a_column(page, console):
    for n, folder in enumerate(["/a/shop", "/b/shop", "/b/shop/.worktrees/1", "/b/blog"]):
        Agent(f"s{n}", "Look", folder=folder).run("ls").stored()
    console.indexed(7)
    page.get_by_label("Project").select_option("shop")
    expect(page.locator(".sessions .facts span:first-child")).to_have_text(["shop"] * 3)


def test_an_edited_row_gives_the_present_verdict_and_is_marked(page, console):
    def edit(old, new):
        with closing(sqlite3.connect(store_path())) as database, database:
            database.execute("UPDATE events SET content = replace(content, ?, ?) WHERE kind = 'reply'", (old, new))
        open_session(page, console, "declined")
        page.reload()

    edit("has been paid", "was not paid")
    expect(page.locator(".entry", has_text="was not paid").locator(".marks")).to_contain_text("Altered")
    expect(page.locator(".summary")).not_to_contain_text("has been paid")
    edit("was not paid", "has been paid")
    expect(page.locator(".summary")).to_contain_text(re.compile("High.*has been paid.*Seal intact"))


def test_a_live_session_is_followed_to_its_end(page, console):
    agent = Agent("live", "Build it", time.time() - 200)
    for n in range(15):
        agent.run(f"echo {n}", "one\ntwo\nthree")
    agent.start("Bash", {"command": "sleep 100"}).stored()
    open_session(page, console, "live")
    expect(page.locator(".entry", has_text="sleep 100").get_by_text("Running")).to_be_in_viewport()
    agent.say(f"{LONG_REPLY}\n\nThe very end.").stored()
    expect(page.get_by_text("The very end.")).to_be_in_viewport()


def test_compare_shows_a_difference_that_the_line_hides_and_counts_it_once(page, console):
    for id, ending in (("one", "staging"), ("two", "production")):
        Agent(id, "Deploy").call("Bash", {"command": "deploy", "target": ending}, f"sent to {ending}").stored()
    page.goto(f"http://127.0.0.1:{console.port}/#/compare?a=one&b=two")
    expect(page.get_by_role("heading", level=1)).to_contain_text("1 difference in")
    expect(page.locator(".parting")).to_contain_text(re.compile("target.*staging.*production"))


def test_compare_finds_any_of_many_sessions_and_tells_them_apart(page, console, cli):
    many(cli, console, 205)
    page.get_by_role("link", name="Compare", exact=True).click()
    options = page.get_by_label("First session").locator("option")
    expect(options).to_have_count(102)
    assert len(set(options.all_text_contents())) == 102
    page.get_by_label("Find for first").fill("same chat-0")
    expect(options).to_have_text(["1 found…", re.compile("chat-0")])


def test_the_readers_place_filters_history_and_token_are_kept(page, console, cli):
    many(cli, console, 40)
    page.get_by_label("Agent", exact=True).select_option("chat")
    expect(page.locator(".sessions li")).to_have_count(40)
    row = page.locator(".sessions li").nth(30)
    for go_back in (page.go_back, page.get_by_role("link", name="Triage").click):
        row.scroll_into_view_if_needed()
        row.get_by_role("link").click()
        expect(page.locator(".summary")).to_be_visible()
        go_back()
        expect(row).to_be_in_viewport()
        expect(page.get_by_label("Agent", exact=True)).to_have_value("chat")

    entries = page.evaluate("history.length")
    page.get_by_label("From").press_sequentially("03142020")
    expect(page).to_have_url(re.compile("since=2020-03-14"))
    assert page.evaluate("history.length") == entries + 1

    other = page.context.new_page()
    other.goto(f"http://127.0.0.1:{console.port}/?token=of-an-earlier-launch")
    expect(other.locator(".sessions")).to_be_visible()
    page.reload()
    expect(page.locator(".filters")).to_be_visible()


def test_the_fleet_counts_a_day_in_the_readers_zone(browser, console):
    agent = Agent("late", "Go", NOON + 6.5 * 3600 - 600).say("One.")
    agent.time += 900
    agent.say("Two.").say("Three.").stored()
    with browser.new_context(timezone_id="Asia/Kolkata") as context:
        page = context.new_page()
        page.goto(f"{console.link}#/fleet?since=2026-03-15&until=2026-03-15")
        expect(page.locator(".tile", has_text="Spend")).to_contain_text("$0.10")


def test_an_empty_store_that_was_named_gets_advice_for_itself(browser):
    with serving("--db", "case.db") as console, browser.new_context() as context:
        page = context.new_page()
        page.goto(console.link)
        expect(page.get_by_text(f"tachograph ingest --db {Path('case.db').absolute()}")).to_be_visible()


def test_a_teams_server_gives_its_own_advice_a_way_out_and_the_sender(browser, cli):
    central, laptop = open_store(create=True), Machine("laptop")
    reader, sender = (cli("token", "add", right, f"--{right}").out.split()[0] for right in ("read", "send"))
    with Served() as server, browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{server.url}/?token={sender}")
        expect(page.get_by_role("alert")).to_contain_text("may only send")
        page.get_by_label("Token").fill(reader)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_text(f"tachograph push {server.url}")).to_be_visible()
        laptop.say("pushed", "Hello.")
        laptop.push(central)
        page.goto(f"{server.url}/#/session/pushed")
        expect(page.locator(".inspector")).to_contain_text(re.compile("Sender.*key "))
        spans = (ROOT / "tests/ingest/spans/fixtures/otel.json").read_bytes()
        assert server.ask("/v1/traces", sender, spans, content_type="application/json").status == 200
        (traced,) = {head.session for head in central.heads()} - {"pushed"}
        page.goto(f"{server.url}/#/session/{traced}?tab=transcript")
        expect(page.locator(".inspector")).to_contain_text(re.compile("Sender.*token send"))
        refused = page.request.put(
            f"{server.url}/api/dismissal/0123456789ab/pushed", headers={"Authorization": f"Bearer {reader}"}
        )
        assert refused.status == 404
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Token")).to_be_visible()


def test_a_report_is_readable_on_a_phone(browser, cli):
    agent = Agent("phone", "Fix the cart")
    for _ in range(4):
        agent.call("search_docs", {"query": "cart"}, "Error: the index is unavailable", failed=True)
    agent.run("pytest", "1 failed in 0.1s", failed=True).say("All tests pass.").stored()
    cli("report", "phone", "-o", "report.html")
    count_lines = "cell => { const r = new Range(); r.selectNodeContents(cell); return r.getClientRects().length }"
    with browser.new_context(viewport={"width": 375, "height": 700}) as context:
        page = context.new_page()
        page.goto(Path("report.html").absolute().as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert min(what.bounding_box()["width"] for what in page.locator(".what").all()) > 250
        expect(page.locator("time").first).to_contain_text("UTC")
        for word in ("contradicted", "FALSE_SUCCESS"):  # Of the claims' table, and of the candidates'.
            assert page.get_by_role("cell", name=word, exact=True).first.evaluate(count_lines) == 1


def test_a_filtered_fleet_bills_a_fork_as_stats_does(page, console, cli):
    parent = Agent("parent", "Go", folder="/gone/shop").say("One.").say("Two.").say("Three.").stored()
    console.indexed(4)
    fork = Agent("fork", "Go on", parent.time, folder="/gone/fork")
    fork.records[:0] = [record | {"sessionId": "fork", "cwd": "/gone/fork"} for record in parent.records]
    fork.run("ls").stored()
    console.indexed(5)
    page.get_by_role("link", name="Fleet").click()
    page.get_by_label("Project").first.select_option("fork")
    assert cli("stats", "--project", "fork", "--json").row["usage"]["cost_usd"] == pytest.approx(4 * RESPONSE_USD)
    expect(page.locator(".tile", has_text="Spend")).to_contain_text(f"${4 * RESPONSE_USD:.2f}")


def test_unrelated_projects_of_one_name_are_offered_by_their_paths(page, console):
    folders = [Path(place, "api").absolute() for place in ("hobby", "work")]
    for folder in folders:
        Agent(folder.parent.name, "Look", folder=folder).write("a.py", "x = 1").stored()
    console.indexed(5)
    page.get_by_label("Project").select_option(str(folders[1]))
    expect(page.locator(".sessions li")).to_have_count(1)
    assert page.get_by_label("Project").locator("option[value=api]").count() == 0


def test_the_echoed_steps_of_a_subagent_are_in_the_transcript(page, console):
    agent = Agent("parent", "Add a cart").delegate(lambda helper: helper.write("cart.py", "total = 1\n")).stored()
    open_session(page, console, agent.id, "tab=changes")
    page.locator(".file").get_by_role("link").click()
    expect(page.locator(".entry.nested.selected")).to_contain_text("+total = 1")
    expect(page.locator(".inspector")).to_contain_text("file_path")


def test_a_long_session_can_be_read_before_it_is_loaded(page, console):
    agent = Agent("long", "Count to a thousand")
    for n in range(1001):
        agent.run(f"echo {n}")
    agent.stored()
    eventually(lambda: console.api("opening/long"))
    held = []
    page.route("**/api/trace/**", lambda route: held.append(route))
    open_session(page, console, "long")
    expect(page.locator(".entry").first).to_contain_text("Count to a thousand")
    expect(page.locator(".summary")).to_contain_text("Checking the seal")
    eventually(lambda: page.wait_for_timeout(10) or held)[0].continue_()
    expect(page.locator(".summary")).to_contain_text("Seal intact")
