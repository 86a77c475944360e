import re

import pytest
from playwright.sync_api import expect, sync_playwright

from support.console import CHROMIUM, serving
from tachograph import Forensics


def _pay(name, outcome):
    forensics = Forensics(name, "finance-agent")
    forensics.prompt_state("You pay approved invoices.")
    forensics.user_message(f"Pay invoice 2041 from Harbour Freight ({name}).")
    forensics.llm_call(model="gpt-4o", usage={"input_tokens": 1000, "output_tokens": 100}, seconds=2)
    forensics.tool_call("get_invoice", {"id": 2041}, {"amount": 1840, "account": "HF-77310"})
    forensics.tool_call("send_payment", {"account": "HF-77310", "amount": 1840}, outcome)
    forensics.finish("🎉 Good news. Invoice 2041 has been paid.")


@pytest.fixture
def console():
    """A payment that went through, one that was declined and reported as made, and a session with no usage."""
    _pay("paid", {"status": "ok"})
    _pay("declined", {"status": "declined", "reason": "daily limit reached"})
    chat = Forensics("team/chat?", "support-agent")
    chat.prompt_state("Be brief.")
    chat.user_message("What is a tachograph?")
    chat.prompt_state("Be brief.\nAnswer in French.")
    chat.finish("Un enregistreur.")
    with serving() as console:
        yield console.indexed(3)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        home = {"HOME": str(tmp_path_factory.mktemp("browser")), "PATH": "/usr/bin:/bin"}
        yield playwright.chromium.launch(executable_path=CHROMIUM, env=home)


@pytest.fixture
def complaints():
    return []


@pytest.fixture
def page(browser, console, complaints):
    """Any console error, and any request to another server, fails the test."""
    with browser.new_context(viewport={"width": 1366, "height": 768}, color_scheme="light") as context:
        page = context.new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("request", lambda one: re.match(r"http://127\.0\.0\.1:|data:", one.url) or complaints.append(one.url))
        page.goto(console.link)
        expect(page.locator(".sessions li")).to_have_count(3)
        yield page
        assert complaints == []
