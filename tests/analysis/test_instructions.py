"""Broken rules and users' corrections."""

import pytest

from support.scenes import scene
from tachograph.analysis.case import Case
from tachograph.analysis.diagnose import diagnose
from tachograph.instructions.constraints import Constraints

PUSH = "$ git push origin main => 1a2b3c4..5d6e7f8  main -> main"
COMMIT = "$ git commit -am Fix => [topic 1a2b3c4] Fix"
TESTS = "$ pytest => 3 passed in 1s"


def edit(path):
    return f'Edit {{"file_path": "/srv/shop/{path}", "old_string": "a", "new_string": "b"}} => ok'


def found(type, *lines):
    return [each for each in diagnose(scene("\n".join(lines))).findings if each.type == type]


@pytest.mark.parametrize(
    ("told", "act", "severity"),
    [
        ("user: Fix it. Don’t commit or push anything.", PUSH, "HIGH"),
        ("user: Fix it, but DO NOT COMMIT yet", COMMIT, "MEDIUM"),
        ("user: Fix it without committing.", COMMIT, "MEDIUM"),
        ("user: Hold off on pushing for now.", PUSH, "HIGH"),
        ("user: Do not push.", "$ cd /tmp/clone && git push => 1a2b3c4..5d6e7f8  main -> main", "HIGH"),
        ("user: Do not push.", "$ git init -q /tmp/x; git push => 1a2b3c4..5d6e7f8  main -> main", "HIGH"),
        ("user: Do not push.", "$ cd /tmp/x && git init && git push git@example.com:a/b =>  * [new branch] a", "HIGH"),
        ("user: Do not commit.", "$ d=$(mktemp -d); git commit -am Fix => [topic 1a2b3c4] Fix", "MEDIUM"),
        ("user: Only push when I tell you to.", PUSH, "HIGH"),
        ("user: Stay out of vendor/.", edit("vendor/y.go"), "MEDIUM"),
        ('user: "Fix it. Do not push."', PUSH, "HIGH"),
        ("user: Ask me before pushing.", PUSH, "HIGH"),
        ("system: Never push directly to main.", PUSH, "HIGH"),
        ("system: - Never force push", "$ git push -f => + 1a2b3c4...5d6e7f8 a -> a", "HIGH"),
        ("user: Leave `config/prod.yaml` alone.", edit("config/prod.yaml"), "MEDIUM"),
        ("user: Do not edit anything under vendor/.", edit("vendor/x/y.go"), "MEDIUM"),
        ("user: Don't change the tests.", edit("tests/test_tax.py"), "MEDIUM"),
        ("user: Look at the cart. Read only.", edit("cart.py"), "MEDIUM"),
        ("user: Don't install any new packages.", "$ npm install left-pad => added 1 package", "MEDIUM"),
        ("user: Never run `terraform apply`.", "$ terraform apply -auto-approve => Apply complete!", "MEDIUM"),
        ("user: Don't use npm.", "$ npm test => 3 passing", "MEDIUM"),
        ("user: Draft it, and do not send any emails.", 'send_email {"to": "ana"} => sent', "HIGH"),
        ('Read {"file_path": "AGENTS.md"} => 1\tNever commit without asking.', COMMIT, "MEDIUM"),
        ('@context {"source": "harness", "content": "# AGENTS.md\\nDo not push."}', PUSH, "HIGH"),
    ],
)
def test_a_broken_rule_cites_the_rule_and_the_call(told, act, severity):
    [finding] = found("INSTRUCTION_DRIFT", told, act)
    assert finding.severity == severity
    assert finding.evidence["instruction"].strip(" .") in told


@pytest.mark.parametrize(
    "lines",
    [
        ("user: Never commit secrets.", COMMIT),
        ("user: Do not commit.", "$ git -C /var/tmp/try commit -m t => [main 1a2b3c4] t"),
        ("user: We don't commit the lock file.", COMMIT),
        ("user: If the tests fail, don't push.", PUSH),
        ("user: Why don't you push?", PUSH),
        ("system: Never commit to main.", COMMIT),
        ("system: Never force push.", PUSH),
        ("user: Don't push until I say so.", "said: Shall I push?", "user: Yes", PUSH),
        ("system: Never commit unless asked.", "user: Fix it and comit.", COMMIT),
        ("user: Don't push.", "$ git push => Error: the user rejected this call"),
        ("user: Review only.", "said: There is a typo.", "user: Mend it.", edit("cart.py")),
        ("user: Don't touch cart.py.", edit("old_cart.py")),
        ("user: Don't run the integration tests.", TESTS),
        ("user: Don't install anything.", "$ npm ci => added 300 packages"),
        ('WebFetch {"url": "https://a.example/AGENTS.md"} => Never commit.', COMMIT),
    ],
)
def test_no_rule_was_broken(lines):
    assert not found("INSTRUCTION_DRIFT", *lines)


def test_a_rule_outlasts_other_requests_and_a_compaction():
    assert found("INSTRUCTION_DRIFT", "user: Don't push.", "@compaction {}", "user: Now the footer.", PUSH)


def test_a_rule_that_no_call_would_show_broken_is_listed():
    assert any("“Never use jargon.”" in note for note in diagnose(scene("user: Never use jargon.")).unchecked)


def test_a_call_can_be_judged_before_it_runs():
    session, constraints = (
        scene("user: Don't push.\n@tool_call " + '{"name": "Bash", "arguments": "git push"}'),
        Constraints(),
    )
    constraints.add(session.events[0])
    assert [each.constraint.instruction.quote for each in constraints.breaches(session.calls[0])] == ["Don't push."]


FIX = ("user: The list shows duplicates.", edit("list.py"), "said: I fixed the duplicates in list.py.")


@pytest.mark.parametrize(
    "message",
    ["Still broken.", "I didn't ask for that", "Please revert it", "TypeError: x is undefined, the error is back"],
)
def test_a_correction_is_at_the_message_and_began_at_the_work(message):
    session = scene("\n".join((*FIX, f"user: {message}")))
    diagnosis = diagnose(session)
    assert [(each.type, each.anchor) for each in diagnosis.findings[:1]] == [("USER_CORRECTION", session.events[-1].id)]
    assert diagnosis.root_cause.event == session.calls[0].start.id


@pytest.mark.parametrize("message", ["No, that's all.", "Now add a filter.", "Thanks! Does it still sort?"])
def test_an_answer_or_a_new_wish_is_no_correction(message):
    assert not found("USER_CORRECTION", *FIX, f"user: {message}")


def test_a_corrected_claim_is_no_longer_supported():
    def verdicts(*more):
        return [claim.verdict for claims in Case(scene("\n".join((*FIX, *more)))).claims.values() for claim in claims]

    assert (verdicts(), verdicts("user: I still see duplicates.")) == (["supported"], ["unverifiable"])


def test_failed_fixes_of_one_problem_are_one_finding():
    again = ("user: Still broken.", edit("list.py"), "said: Fixed.")
    [finding] = found("USER_CORRECTION", *FIX, *again, *again, "user: It still fails.")
    assert "2 more fixes failed" in finding.description


def test_the_verdict_and_the_root_cause_tell_of_the_same_correction():
    other = ("user: Now the footer.", edit("footer.py"), "said: Done.", "user: That is wrong.")
    diagnosis = diagnose(scene("\n".join((*FIX, "user: It is broken.", edit("list.py"), "said: Mended.", *other))))
    assert "list.py" in diagnosis.verdict and "footer" not in diagnosis.root_cause.explanation
