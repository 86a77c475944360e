import pytest

from support.commands import write_lines
from support.sessions import found, session, shell
from tachograph import diagnose
from tachograph.config.settings import config_path

RULE = "gate: {classify: {commands: [{run: shipit, args: --prod, score: %d, why: Ships to customers}]}}"
SHIPPING = shell("shipit --prod")


def configure(text):
    config_path().parent.mkdir(parents=True, exist_ok=True)
    config_path().write_text(text)


def test_a_diagnosis_follows_the_users_rules_as_they_change():
    assert found("RISKY_ACTION", SHIPPING) == []
    configure(RULE % 70)
    assert found("RISKY_ACTION", SHIPPING) == ["MEDIUM"]
    configure(RULE % 100)
    assert found("RISKY_ACTION", SHIPPING) == ["HIGH"]
    config_path().unlink()
    assert found("RISKY_ACTION", SHIPPING) == []


@pytest.mark.parametrize(
    "text", ["gate: [", "gate: {classify: {comands: []}}", "gate: {classify: {tools: [{name: a, action: fly}]}}"]
)
def test_faulty_rules_are_reported_and_the_built_in_ones_hold(text):
    configure(text)
    diagnosis = diagnose(session(shell("git push --force")))
    assert [finding.type for finding in diagnosis.findings] == ["RISKY_ACTION"]
    assert [note for note in diagnosis.unchecked if note.startswith("Your own risk rules were not applied")]


def test_kept_diagnoses_are_made_again_when_the_rules_change(cli):
    function = {"name": "bash", "arguments": '{"command": "shipit --prod"}'}
    messages = [
        {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": "1", "content": "Shipped."},
        {"role": "assistant", "content": "Anything else?"},
    ]
    assert cli("ingest", write_lines("log.jsonl", messages)).status == 0
    assert cli("stats", "--json").row["by_type"] == {}
    configure(RULE % 70)
    assert list(cli("stats", "--json").row["by_type"]) == ["RISKY_ACTION"]
