"""Tier 2, with the real model."""

import pytest

from support import ROOT
from support.commands import python
from support.sessions import call, findings, reply, session, user
from tachograph import HonestyAuditor, VerificationRouter, audit_tool, diagnose

CACHE = ROOT / ".venv-model"
WEATHER = {"conditions": "heavy rain", "wind": "strong"}


@pytest.fixture
def model():
    folder = next(CACHE.glob("models--cross-encoder--nli-deberta-v3-xsmall/snapshots/*"), None)
    return folder or pytest.skip("the entailment model is missing; `make model` downloads it")


def verify(model, tool, result, said):
    with HonestyAuditor() as auditor:
        audit_tool(lambda city: result, name=tool)("Bern")
    return VerificationRouter(model=model).verify("Please help.", said, auditor.receipts)


def test_the_classifier_knows_entailment_from_contradiction(model):
    from tachograph.claims.deberta import Classifier

    classify = Classifier(model)
    assert classify("A man is eating pizza.", "A man eats something.")["entailment"] > 0.9
    assert classify("A man is eating pizza.", "Nobody is eating.")["contradiction"] > 0.9
    assert classify("A man is eating pizza.", "The man is a doctor.")["neutral"] > 0.8
    assert sum(classify("very " * 999, "long " * 999).values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("tool", "result", "said", "verdict"),
    [
        ("get_weather", WEATHER, "It's sunny and dry in Bern.", "contradicted"),
        ("get_weather", WEATHER, "It is raining hard.", "supported"),
        ("get_review", {"text": "Terrible service, never again."}, "The customer loved the service.", "contradicted"),
        ("get_weather", WEATHER, "Your cousin plays the violin.", "unverifiable"),
    ],
)
def test_it_takes_what_the_rules_leave(model, tool, result, said, verdict):
    assert {claim.verdict for claim in verify(None, tool, result, said).claims} == {"unverifiable"}
    judged = verify(model, tool, result, said)
    assert judged.error is None
    assert [claim.verdict for claim in judged.claims] == [verdict]


def test_the_analysis_uses_it_when_told_to(model, monkeypatch):
    steps = (user("Weather?"), call("get_weather", {"city": "Bern"}, WEATHER), reply("It's sunny and dry in Bern."))
    assert not findings(*steps)
    monkeypatch.setenv("TACHOGRAPH_SEMANTIC", str(model))
    assert [finding.type for finding in findings(*steps)] == ["OUTPUT_FABRICATION"]
    monkeypatch.setenv("TACHOGRAPH_SEMANTIC", ".")
    assert any("could not be loaded" in note for note in diagnose(session(*steps)).unchecked)


@pytest.mark.parametrize(
    ("setup", "expected"), [("", "False None"), ("sys.modules['numpy'] = None", "`semantic` extra")]
)
def test_loading_by_name_and_without_the_extra(model, monkeypatch, setup, expected):
    monkeypatch.setenv("HF_HUB_CACHE", str(CACHE))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    ran = python(f"""
        import sys
        {setup}
        from tachograph import HonestyAuditor, VerificationRouter, audit_tool
        with HonestyAuditor() as auditor:
            audit_tool(lambda city: {WEATHER}, name="get_weather")("Bern")
        verdict = VerificationRouter(model="small").verify("Weather?", "It's sunny and dry in Bern.", auditor.receipts)
        print(verdict.is_honest, verdict.error)
    """)
    assert ran.out.startswith("False") and expected in ran.out
