"""The console in Chromium."""

import re
from pathlib import Path

from playwright.sync_api import expect

from support.commands import write_lines
from support.console import serving
from tachograph import Forensics


def inspector(page):
    return page.get_by_role("complementary", name="Inspector")


def search(page, text):
    page.keyboard.press("/")
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def test_from_triage_to_the_guilty_step_in_three_clicks(page):
    first = page.locator(".sessions li").first
    expect(first).to_contain_text(re.compile("High.*daily limit reached"))
    first.get_by_role("link").click()
    expect(page.locator(".summary")).to_contain_text(re.compile("daily limit reached.*Root cause.*Seal intact"))
    expect(page.locator(".node.origin")).to_contain_text("send_payment")
    expect(page.locator(".node").last).to_contain_text("has been paid")
    assert page.locator(".edge").count() >= 2

    page.locator(".root-cause").click()
    expect(page.locator(".entry.selected")).to_contain_text("send_payment")
    expect(page.locator("mark.contradicted")).to_have_text(re.compile(r"^Invoice 2041 has been paid\.?$"))

    page.locator(".message .claims li", has_text="Contradicted").get_by_role("link", name="Failed").click()
    expect(inspector(page)).to_contain_text(re.compile("Failed.*account: HF-77310.*status: declined.*Risk", re.S))

    assert "token" not in page.url
    other = page.context.new_page()
    other.goto(page.url)
    expect(inspector(other)).to_contain_text("status: declined")


def test_playback(page):
    page.get_by_role("link", name="(declined)").click()
    place = page.locator(".player output")
    expect(page.locator(".pin.bad")).to_have_count(2)
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 5)
    page.get_by_role("button", name="Play").click()
    expect(place).to_contain_text("Step 1 of 9")
    expect(page.locator(".entry.ahead")).to_have_count(4)
    page.clock.run_for(900)
    expect(place).to_contain_text("Step 2 of 9")
    page.get_by_role("button", name="Pause").click()
    expect(page.locator(".entry.ahead")).to_have_count(0)
    page.clock.run_for(5000)
    expect(place).to_contain_text("Step 2 of 9")

    page.get_by_label("Speed").select_option("16")
    page.get_by_role("button", name="Play").click()
    page.clock.run_for(60)
    expect(place).to_contain_text("Step 5 of 9")
    page.clock.resume()
    expect(place).to_contain_text("Step 9 of 9")
    expect(page.get_by_role("button", name="Play")).to_be_visible()

    page.get_by_role("slider").fill("1")
    expect(inspector(page)).to_contain_text("Pay invoice 2041")
    page.locator(".pin").last.click()
    expect(place).to_contain_text("Step 9 of 9")


def test_search_and_filters(page):
    page.get_by_label("Agent", exact=True).select_option("support-agent")
    expect(page.locator(".sessions li")).to_have_count(1)
    search(page, '"daily limit"')
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    page.get_by_role("link", name="Clear").click()
    page.locator(".hits mark", has_text="daily limit").click()
    expect(inspector(page)).to_contain_text("status: declined")

    page.get_by_role("link", name="Triage").click()
    page.locator(".groups a.bad").click()
    expect(page.locator(".sessions li")).to_have_count(1)
    page.get_by_label("to", exact=True).fill("2020-01-01")
    expect(page.get_by_text("No session fits")).to_be_visible()


def test_compare(page):
    for name in ("(paid)", "(declined)"):
        page.get_by_role("checkbox", name=name).check()
    page.get_by_role("link", name="Compare the two").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("2 differences in 6 aligned steps")
    expect(page.locator(".divergence + .pair mark")).to_have_text(["paid", "declined"])
    page.keyboard.press("n")
    page.locator(".pair.current").get_by_role("link", name="Failed").click()
    expect(inspector(page)).to_contain_text("daily limit reached")


def test_fleet(page):
    page.get_by_role("link", name="Fleet").click()
    expect(page.locator(".tile", has_text="Spend")).to_contain_text("$0.0070")
    expect(page.locator(".chart", has_text="Tokens").get_by_role("img", name="input")).to_have_count(12)
    expect(page.locator(".chart", has_text="Tool latency")).to_contain_text("No tool call was timed")
    page.get_by_role("link", name="Agent", exact=True).click()
    expect(page.get_by_role("row", name="support-agent")).to_contain_text("unknown")
    page.get_by_role("link", name="Need a look now").click()
    expect(page.locator(".sessions li")).to_have_count(1)


def test_a_running_session_updates_live(page):
    live = Forensics("live")
    live.user_message("Refund order 5512.")
    page.get_by_role("link", name="Refund order 5512").click()
    expect(page.locator(".summary")).to_contain_text("Running")
    for number in range(30):
        live.tool_call("get_order", {"page": number}, {"orders": [number]})
    expect(page.locator(".entry", has_text='"page":29')).to_be_in_viewport()
    live.tool_call("refund_order", {"id": 5512}, {"error": "card expired"})
    live.finish("I refunded order 5512.")
    expect(page.locator(".summary")).to_contain_text(re.compile("High.*card expired"))


def test_hostile_text_stays_text(page, console, cli):
    elsewhere = f"http://localhost:{console.port}/pixel.png"
    text = f'<img src="{elsewhere}" onerror="console.log(1)"><script>console.log(2)</script> ![x]({elsewhere}) [a](b)'
    call = {"id": "1", "function": {"name": text, "arguments": {text: text}}}
    messages = [
        {"role": "user", "content": text},
        {"role": "assistant", "name": text, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": f"Error: {text}"},
        {"role": "assistant", "name": text, "content": f"It worked. {text}"},
    ]
    cli("ingest", write_lines("hostile.jsonl", [{"id": f"<b>/#?&%{text}", "messages": messages}]))

    def inert(where):
        expect(where).to_contain_text("<img src=")
        assert page.locator("main :is(img, script, iframe, a[href]:not([href^='#/']))").count() == 0

    inert(page.locator(".sessions"))
    search(page, "onerror")
    inert(page.locator(".hits"))
    page.locator(".hits > a").first.click()
    expect(page.locator(".said").first).to_have_text(text)
    for tab in ("Overview", "Timeline", "Transcript"):
        page.get_by_role("link", name=tab, exact=True).click()
        page.keyboard.press("j")
        inert(inspector(page))
    page.locator(".summary").get_by_role("link", name="Compare").click()
    page.get_by_label("Second session").select_option(index=1)
    inert(page.locator(".alignment"))
    page.goto(f"{console.link}#/fleet?by=tool")
    inert(page.locator("table"))


def test_the_keyboard_is_enough(page):
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator(".root-cause")).to_be_visible()
    for key, shown in (("r", "send_payment"), ("n", "Step 9"), ("k", "Step 8")):
        page.keyboard.press(key)
        expect(inspector(page).locator("header")).to_contain_text(shown)
    page.keyboard.press("l")
    expect(page.locator(".moment", has_text="1,000 in")).to_contain_text("2 s")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 246, 244)")
    page.keyboard.press("d")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 17, 21)")


def test_the_report_downloads(page):
    page.get_by_role("link", name="(declined)").click()
    page.get_by_role("button", name="Report").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="HTML").click()
    assert download.value.suggested_filename == "tachograph-declined.html"
    assert "daily limit reached" in Path(download.value.path()).read_text()


def test_a_newcomer_signs_in_and_is_told_what_to_type(browser, cli):
    with serving() as console, browser.new_context() as context:
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{console.port}/")
        page.get_by_label("Token").fill(console.token)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_text("tachograph demo")).to_be_visible()
        cli("demo")
        expect(page.locator(".sessions li").first).to_contain_text("High")
