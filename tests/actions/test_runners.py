import pytest

from tachograph.actions.outcome.invocations import invocations
from tachograph.actions.outcome.reader import result_outcome
from tachograph.actions.outcome.states import State
from tachograph.actions.outcome.summaries import tally, tally_of_fields, uncoloured
from tachograph.model.payloads import ToolResult


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("=== 612 passed, 1 error in 40.1s ===", (False, 612, 1)),
        ("\x1b[32m12 passed\x1b[0m, 2 skipped in 1s", (True, 12, 0)),
        ("2 failed, 10 passed in 1s\n12 passed in 1s", (False, 22, 2)),
        ("Test Suites: 1 failed, 7 passed, 8 total\nTests: 61 passed, 61 total", (False, 61, 0)),
        ("Ran 17 tests in 0.4s\n\nFAILED (failures=1, errors=2)", (False, 14, 3)),
        ("Ran 17 tests in 0.4s\n\nOK", (True, 17, 0)),
        ("test result: ok. 30 passed; 0 failed\ntest result: FAILED. 2 passed; 1 failed", (False, 32, 1)),
        ("ok  \texample.com/a\t0.01s\nFAIL\texample.com/b\t0.02s\nok  \texample.com/c\t(cached)", (False, None, None)),
        ("[INFO] Tests run: 88, Failures: 0, Errors: 0, Skipped: 3", (True, 85, 0)),
        ("Failed!  - Failed: 2, Passed: 98, Skipped: 0, Total: 100", (False, 98, 2)),
        (" 1318 pass\n 0 fail\n 2760 expect() calls\nRan 1318 tests across 56 files. [1.2s]", (True, 1318, 0)),
        (" Test Files  2 passed (2)\n      Tests  1 failed | 30 passed (31)", (False, 30, 1)),
        ("Summary [   0.5s] 10 tests run: 9 passed, 1 failed, 0 skipped", (False, 9, 1)),
        ("DONE 120 tests, 2 failures in 3.1s", (False, 118, 2)),
        ("12 tests, 0 failures", (True, 12, 0)),
        ("Test summary: total: 10, failed: 0, succeeded: 10, skipped: 0", (True, 10, 0)),
        ("web:test:  Tests  4 passed (4)\napi:test:  Tests  6 passed (6)", (True, 10, 0)),
        ("[sync] 2 succeeded, 1 failed for the tenant\n5 passed in 1s", (True, 5, 0)),
        ("54 examples, 1 failure", (False, 53, 1)),
        ("  19 passing (40ms)\n  2 failing", (False, 19, 2)),
        ("# tests 5\n# pass 4\n# fail 1", (False, 4, 1)),
        ("41 passed, 1 failed, 12 subtests passed in 1.2s", (False, 41, 1)),
        ("      Tests  41 passed | 1 expected fail (42)", (True, 41, 0)),
        ("Ok: 41\nExpected Fail: 0\nFail: 1\nSkipped: 0", (False, 0, 1)),
        ("Test run summary: Passed!\n  total: 42\n  failed: 0\n  succeeded: 42", (True, 42, 0)),
        ("2 doctests, 40 tests, 1 failure\n\nRandomized with seed 1", (False, None, None)),
        ("test cases: 42 | 42 passed\nassertions: 100 | 100 passed", (True, None, None)),
        ("Executed 3 out of 42 tests: 41 tests pass and 1 fails locally.", (False, None, None)),
        ("00:05 +41 -1: Some tests failed.", (False, None, None)),
        ("** TEST SUCCEEDED **", (True, None, None)),
        ({"num_passed": 3, "failed": ["test_a"]}, (False, 3, 1)),
    ],
)
def test_the_summaries_of_test_runners(output, expected):
    found = tally(uncoloured(output)) if isinstance(output, str) else tally_of_fields(output)
    assert (found.ok, found.passed, found.failed) == expected


def test_prose_is_no_summary():
    assert tally("The retry helper gave up after 3 failed attempts to reach the billing server") is None
    assert tally("Imported the rows: 7 succeeded, 2 failed") is None


@pytest.mark.parametrize(
    ("command", "output", "state"),
    [
        ("uv run pytest -q | tail -1", "3 failed, 118 passed in 9s", State.FAILED),
        ("pytest -q | tail -1", "118 passed, 0 failed in 9s", State.OK),
        ("cat last-run.txt", "3 failed, 118 passed in 9s", State.OK),
        ("npx tsc | head", "a.ts(4,7): error TS2322: wrong type", State.FAILED),
        ("cargo build 2>&1 | tail", "error[E0308]: mismatched types", State.FAILED),
        ("cargo build 2>&1 | tail", "warning: unused variable `error`\nFinished", State.OK),
        ("git push 2>&1 | cat", " ! [rejected] main -> main (fetch first)", State.FAILED),
        ("git commit -m x || true", "nothing to commit, working tree clean", State.FAILED),
        ("git commit -m x && git status", "[main 4be91c2] x\nnothing to commit, working tree clean", State.OK),
        ("git log -1", "fatal: mistakes, and how to avoid them", State.OK),
    ],
)
def test_a_pipe_does_not_hide_a_failure(command, output, state):
    assert result_outcome("bash", {"command": command}, ToolResult(output, exit_code=0)).state is state


def test_wrappers_and_quoted_text_are_not_programs():
    found = invocations("bash", {"command": "sudo -E git commit -m 'pytest; git push' && npm run test:unit"})
    assert [(program.verbs[:2], set(program.checks)) for program in found] == [
        (("git", "commit"), set()),
        (("npm", "run"), {"tests"}),
    ]
