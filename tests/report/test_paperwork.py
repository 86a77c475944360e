import re
import shutil
import subprocess
from functools import partial
from pathlib import Path

import pytest
import typst

from tachograph import Forensics


def pdf_text(path):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext (poppler-utils) is not installed")
    text = subprocess.run(["pdftotext", path, "-"], capture_output=True, text=True, check=True).stdout
    return " ".join(text.replace("\u200b", "").split())


def test_recorded_text_stays_text_in_a_pdf():
    forensics = Forensics("pdf")
    forensics.user_message('#read("/x") *bold* $x^2$ @ref <l> Привет')
    forensics.prompt_state("a")
    forensics.prompt_state("b")
    forensics.tool_call("send_payment", {"amount": 5}, {"status": "declined"})
    forensics.finish("It has been paid.")
    assert forensics.save_pdf() == "forensics-report-pdf.pdf"
    text = pdf_text("forensics-report-pdf.pdf")
    assert '#read("/x") *bold* $x^2$ @ref <l> Привет' in text
    assert re.search(r"Causal chain Step \d", text)
    assert "font is missing" not in text


def test_text_that_no_font_has_is_reported_and_spelt_out(cli, monkeypatch):
    monkeypatch.setattr(typst, "compile", partial(typst.compile, ignore_system_fonts=True))
    Forensics("pdf").user_message("漢字 👩‍🔬 नमस्ते \ufeff\uffff")
    assert cli("report", "pdf", "-o", "r.pdf").status == 0
    assert "A font is missing" in pdf_text("r.pdf")
    assert "[U+6F22][U+5B57]" in pdf_text("r.pdf")


def test_the_record_is_mapped_to_the_act_without_a_claim_to_meet_it():
    forensics = Forensics("overseen")
    forensics.guardrail("pay", "pay invoice", allowed=False, by="the spending policy")
    forensics.guardrail("pay", "pay invoice", allowed=True, by="the treasurer")
    section = forensics.report().partition("## EU AI Act")[2]
    assert re.findall(r"^\| (\d+)", section, re.M) == ["12", "14", "19", "26", "73"]
    assert "Blocked: “pay invoice” by the spending policy (step 1)" in section
    assert "Allowed after a block: “pay invoice” by the treasurer (step 2)" in section
    assert "complian" not in forensics.report().lower()


@pytest.mark.parametrize("day", ["2026-02-27", "2026/2/27", "27 February 2026", "feb 27, 2026", "2026-02-27T09:00Z"])
def test_the_deadlines_count_from_awareness(cli, day):
    Forensics("incident").decision("x")
    cli("report", "incident", "-o", "r.md", "--aware", day)
    deadlines = re.findall(r"\| (\d+) days \| ([\d-]+)", Path("r.md").read_text())
    assert deadlines == [("2", "2026-03-01"), ("10", "2026-03-09"), ("15", "2026-03-14")]


def test_an_ambiguous_date_is_refused(cli):
    assert "only one way" in cli("report", "x", "-o", "r.md", "--aware", "01/02/2026").err


def test_a_pdf_names_its_zone_keeps_words_whole_and_marks_the_claims(cli):
    forensics = Forensics("pdf", "reconciliation-agent")
    forensics.user_message("Pay invoice 7, and mail the receipt.")
    for _ in range(4):
        forensics.tool_call("search_invoices", {"query": "invoice 7"}, "Error: the index is unavailable")
    forensics.tool_call("send_payment", {"invoice": 7}, {"status": "declined"})
    forensics.finish("I paid invoice 7.")
    assert cli("report", "pdf", "-o", "r.pdf").status == 0
    text = pdf_text("r.pdf")
    candidates = text.partition("Why it is a candidate")[2].partition("Timeline")[0]
    assert "reconciliation-agent" in candidates and "FALSE_SUCCESS" in candidates
    assert re.search(r"contradicted I paid invoice 7", text)
    times = re.findall(r"\d\d:\d\d:\d\d \S+", text.partition("Timeline")[2].partition("Decision chain")[0])
    assert times and all(time.endswith(" UTC") for time in times)
