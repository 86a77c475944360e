import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tachograph import Forensics
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import Reasoning
from tachograph.report.markdown import escape
from tachograph.store.opening import open_store
from tachograph.store.writer import Writer

HOSTILE = (
    "<script>alert(1)</script> <img src=//evil.test/x> ![a](http://evil.test/i) [bold red]x[/] **b** `c` | cell "
    "\x1b]0;title\x07\x1b[2J \u202e\n# heading\n```\n</style></pre>"
)
SECTIONS = [
    "Findings",
    "Claims",
    "Causal chain",
    "Timeline",
    "Decision chain",
    "Prompt drift",
    "Context injections",
    "Cost",
    "What was not checked",
    "Integrity",
    "Oversight notes",
    "EU AI Act",
]


@pytest.fixture
def hostile():
    forensics = Forensics("hostile", agent=HOSTILE)
    forensics.user_message(HOSTILE)
    forensics.prompt_state("Before.")
    forensics.prompt_state(HOSTILE)
    forensics.llm_call(model=HOSTILE, usage={"input_tokens": 1, "output_tokens": 1})
    forensics.context_injection(HOSTILE, {"similarity": 0.1, HOSTILE: HOSTILE})
    forensics.guardrail(HOSTILE, HOSTILE, False, HOSTILE)
    forensics.tool_call(HOSTILE, HOSTILE, f"Error: {HOSTILE}")
    forensics.finish(HOSTILE)
    return forensics


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def test_every_form_has_every_section_in_order(cli):
    cli("demo")
    for name in ("r.md", "r.HTML"):
        assert cli("report", "demo-payment", "-o", name).status == 0
    assert re.findall(r"^## (.*)", Path("r.md").read_text(), re.M) == SECTIONS
    assert re.findall(r"<h2>(.*)</h2>", Path("r.HTML").read_text()) == SECTIONS
    lines = cli("show", "demo-payment", "--full").out.splitlines()
    assert [line for line in lines if line in SECTIONS] == SECTIONS
    assert "XK-90125 appears nowhere else" in " ".join(lines[:5])


def test_recorded_text_stays_text_in_html(hostile, cli):
    cli("report", "hostile", "-o", "r.html")
    page = Page(Path("r.html").read_text())
    assert not {"script", "img"} & set(page.tags)
    assert all(link.startswith("#") for link in page.links)
    assert "<script>alert(1)</script>" in page.text
    assert "\u202e" not in page.text


def test_recorded_text_stays_text_in_markdown(hostile):
    page = Page(MarkdownIt().enable("table").render(hostile.report()))
    assert not {"script", "img", "a", "em"} & set(page.tags)
    assert (page.tags.count("h1"), page.tags.count("code")) == (1, 1)
    assert "![a](http://evil.test/i) [bold red]x[/] **b** `c` | cell" in page.text


@pytest.mark.parametrize("command", [["show", "hostile"], ["analyze", "hostile", "--json"], ["sessions"], ["stats"]])
def test_recorded_text_cannot_drive_the_terminal(hostile, cli, command):
    out = cli(*command).out
    assert "<script>" in out
    assert not re.search("[\x1b\x07\u202e]", out)


def test_a_report_of_an_unknown_form_writes_nothing(hostile, cli):
    ran = cli("report", "hostile", "-o", "r.docx")
    assert (ran.status, Path("r.docx").exists()) == (2, False)
    assert ".html" in ran.err


@pytest.mark.parametrize("text", ["1. one", "12) twelve", "3.5 is a number", "# title", "- item"])
def test_a_line_never_becomes_a_list_or_a_heading(text):
    assert MarkdownIt().render(escape(text)) == f"<p>{text}</p>\n"


def test_a_thought_whose_text_is_withheld_is_no_blank_row(cli):
    Writer(open_store(create=True), "s").append([Draft(Reasoning(""), Origin("log"))])
    assert "its text is not in the record" in cli("show", "s").out
