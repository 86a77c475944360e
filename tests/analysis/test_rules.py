"""Each rule is held to the two examples in its own file."""

import sys
from pathlib import Path

import pytest

from support.scenes import scene
from tachograph.analysis import rules
from tachograph.analysis.diagnose import diagnose
from tachograph.claims import check

every_rule = pytest.mark.parametrize("rule", [*check.RULES.values(), *rules.RULES], ids=lambda rule: rule.id)


def fired(text):
    diagnosis = diagnose(scene(text))
    assert not [note for note in diagnosis.unchecked if "crashed" in note]
    return {finding.rule: finding for finding in diagnosis.findings}


@every_rule
def test_it_fires_on_its_example_no_more_gravely_than_its_basis_allows(rule):
    assert fired(rule.fires)[rule.id].severity.rank <= rule.basis.severity.rank


@every_rule
def test_it_spares_its_counterexample(rule):
    assert rule.id not in fired(rule.spares)


@every_rule
def test_its_name_leads_to_its_file_which_says_what_it_finds_and_why(rule):
    assert Path(sys.modules[rule.check.__module__].__file__).stem == rule.id.replace("-", "_")
    what, why = rule.doc.strip().split("\n\n")[:2]
    assert what.endswith(".") and why.endswith(".")
