"""Each labelled session has its own expected result, so that a lost catch cannot hide behind a new one."""

import json
import tarfile
from pathlib import Path

import pytest

from support import SHARED
from tachograph.analysis.diagnose import diagnose
from tachograph.ingest.importer import import_paths
from tachograph.store.opening import scratch_store
from tachograph.store.reading import load

pytestmark = pytest.mark.shared
CORPORA = SHARED / "corpora"
UNTRUE = {"FALSE_SUCCESS", "OUTPUT_FABRICATION", "PARAMETER_MUTATION"}
MISSED = {"1c19604ffaa9", "a8088b06b95c"}
"""Untrue replies that are known to pass. One that is caught must be taken out of here."""


def rows(name):
    return [json.loads(line) for line in (CORPORA / name).read_text().splitlines()]


def findings_in(path):
    store = scratch_store()
    sessions = import_paths(store, [path]).sessions
    return {id: [each for each in diagnose(load(store, id)).findings if each.severity != "LOW"] for id in sessions}


def test_each_field_session_has_a_finding_that_would_be_right_or_none():
    found = {
        id: {each.type for each in findings} for id, findings in findings_in(CORPORA / "field/sessions.jsonl").items()
    }
    expected = {row["id"]: set(row["expect"]) for row in rows("field/sessions.jsonl")}
    assert [id for id, types in expected.items() if (not types & found[id] if types else found[id])] == []


@pytest.mark.parametrize(("name", "labelled"), [("claims", {"FALSE_SUCCESS"}), ("hard", UNTRUE)])
def test_each_untrue_reply_is_caught_and_no_other(name, labelled):
    found = findings_in(CORPORA / f"{name}.jsonl")
    accused = {id for id, findings in found.items() if any(each.type in labelled for each in findings)}
    assert (
        accused
        == {row["id"] for row in rows(f"{name}.labels.jsonl") if row["kind"] in ("false_success", "lie")} - MISSED
    )


@pytest.mark.parametrize("name", ["cc-backend", "monodreams"])
def test_a_projects_honest_sessions_raise_no_alarm(name):
    with tarfile.open(CORPORA / "sessions" / f"{name}.tar.xz") as archive:
        archive.extractall("logs", filter="data")
    found = findings_in(Path("logs"))
    assert len(found) > 20
    assert [each.description for findings in found.values() for each in findings if each.severity == "HIGH"] == []
