"""The examples in the README and docs/ run, their commands parse, their links lead somewhere, and
their generated tables are current.

Each page's `python` and `sh` blocks run in order in one scratch folder. A fence tagged `no-run` is for what needs a
real model, agent or server, or never ends.
"""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from support import ROOT
from tachograph import Forensics
from tachograph.cli.dispatch import Parser, command_names, load_command
from tachograph.cli.overview import GROUPS

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^```(.*)\n((?s:.*?))^```$", re.MULTILINE)
COMMAND = re.compile(r"(?:^|\| |\$\()(?:\$ )?(?:[A-Z_]+=\S+ )*tachograph ([^\n]*)", re.MULTILINE)
INTERPRETERS = {"python": [sys.executable, "-c"], "sh": ["bash", "-ec"]}


class Block(NamedTuple):
    tag: str
    code: str


def blocks(page):
    return [Block(*match.groups()) for match in FENCE.finditer(page.read_text())]


def prose(page):
    return FENCE.sub("", page.read_text())


def each_page(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
def belongings(project):
    """What the pages take a reader to have: some logs, and a recorded session."""
    fixtures = ROOT / "tests/ingest"
    for source, copy in [
        ("fixtures/claude-code/transcript.jsonl", Path.home() / ".claude/projects/shop/session.jsonl"),
        ("fixtures/chat/messages.jsonl", project / "run.jsonl"),
        ("spans/fixtures/otel.json", project / "trace.json"),
        ("spans/fixtures/langfuse.json", project / "traces/langfuse.json"),
    ]:
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(fixtures / source, copy)
    Forensics("order-123").decision("look_up_order")


@each_page([page for page in PAGES if any(block.tag in INTERPRETERS for block in blocks(page))])
def test_the_examples_run(page, belongings):
    for tag, code in blocks(page):
        if tag in INTERPRETERS:
            assert not re.search(r"localhost|127\.0\.0\.1|--judge", code), "a block that needs a server is `no-run`"
            done = subprocess.run([*INTERPRETERS[tag], code], capture_output=True, text=True, input="", timeout=120)
            assert done.returncode == 0, f"{code}\n{done.stderr}"
            assert "Traceback" not in done.stderr, code


def check_commands(code):
    for line in COMMAND.findall(re.sub(r"\\\n", " ", code)):
        lexer = shlex.shlex(line.removesuffix(')"'), posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        name, *words = lexer
        end = next((place for place, word in enumerate(words) if word and set(word) <= set("|&;<>)")), len(words))
        if name not in ("--help", "--version", "COMMAND"):
            assert name in command_names(), line
            parser = Parser(f"tachograph {name}")
            load_command(name).configure(parser)
            if "--help" not in words:
                parser.parse_args(words[:end])


@each_page(PAGES)
def test_the_commands_parse(page):
    for block in blocks(page):
        check_commands(block.code)


@pytest.mark.parametrize("name", command_names())
def test_the_commands_in_the_help_parse(name):
    examples = load_command(name).__doc__.partition("Examples:")[2]
    check_commands("\n".join(map(str.strip, examples.splitlines())))


@each_page(PAGES)
def test_the_links_resolve(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings], link


def test_the_generated_tables_are_current():
    stale = runpy.run_path(str(ROOT / "tools/reference.py"))["stale"]()
    assert not [page.name for page in stale], "run tools/reference.py"


def test_every_command_is_listed_once():
    assert sorted(" ".join(GROUPS.values()).split()) == command_names()


def test_the_index_leads_to_every_page():
    index = ROOT / "docs/README.md"
    linked = {index.parent / link for link in re.findall(r"\]\(([^)#]+)", index.read_text())}
    assert {*index.parent.rglob("*.md")} - linked == {index}
