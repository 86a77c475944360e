import random
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.commands import write_lines
from support.sessions import call, reply, session, user
from tachograph import Forensics, track_tool
from tachograph import session as recording
from tachograph.rerun.alignment import common
from tachograph.rerun.diff import align, differences


def longest(left, right):
    row = [0] * (len(right) + 1)
    for one in left:
        above, row = row, [0]
        for place, other in enumerate(right):
            row.append(above[place] + 1 if one == other else max(above[place + 1], row[-1]))
    return row[-1]


def checked(left, right):
    matches = common(left, right)
    assert all(left[x] == right[y] for x, y in matches)
    assert all(x < next_x and y < next_y for (x, y), (next_x, next_y) in pairwise(matches))
    return len(matches)


@given(st.text("abcd", max_size=30), st.text("abce", max_size=30))
def test_few_edits_give_the_longest_common_subsequence(left, right):
    assert checked(left, right) == longest(left, right)


@pytest.mark.parametrize("kinds", [2, 50, 10**6])
def test_many_edits_in_long_sequences_lose_little(kinds):
    chance = random.Random(kinds)
    left = [chance.randrange(kinds) for _ in range(5000)]
    right = [item for item in left if chance.random() > 0.03]
    kept = len(right)
    for _ in range(150):
        right.insert(chance.randrange(len(right)), chance.choice(left))
    assert checked(left, right) >= 0.99 * kept
    assert checked(left, chance.sample(left, len(left))) > 0


def test_one_inserted_call_is_one_difference():
    steps = [call("poll", {}, "waiting") for _ in range(5)]
    longer = session(user("Go"), *steps[:2], call("sleep", {}, "waiting"), *steps[2:], reply("Done"))
    (difference,) = differences(align(session(user("Go"), *steps, reply("Done")), longer))
    assert (difference.first, difference.second.payload.name) == (None, "sleep")


def test_parallel_results_may_come_in_any_order_and_a_change_is_paired_with_its_like():
    (a, a_end), (b, b_end) = call("a", {}, 1), call("b", {}, 2)
    assert not differences(align(session([a, b, a_end, b_end]), session([a, b, b_end, a_end])))
    pairs = differences(align(session(call("pay", 1)), session(reply("Paying"), call("pay", 2))))
    assert [(pair.first and pair.first.kind, pair.second.kind) for pair in pairs] == [
        (None, "reply"),
        ("tool_call", "tool_call"),
    ]


def test_findings_settings_and_cost_are_compared(model, cli):
    for name, status, temperature in [("bad", "declined", 1), ("good", "sent", 0)]:
        with recording(name):
            model.ask("Hello", temperature=temperature)
            model.agent("Pay acc_2", {"pay": track_tool(name="pay")(lambda account, s=status: {"status": s})})
    row = cli("diff", "bad", "good", "--json").row
    assert [(one["type"], one["b"]["output"]) for one in row["differences"]] == [("changed", {"status": "sent"})]
    for result in (row, Forensics().replay_diff("bad", "good")):
        assert ("FALSE_SUCCESS" in [one["type"] for one in result["findings_gone"]], result["findings_new"]) == (
            True,
            [],
        )
        assert {name: list(sides) for name, sides in result["settings"].items()} == {"temperature": [[1], [0]]}
        assert [side["input_tokens"] for side in result["usage"]] == [360, 360]
    shown = cli("diff", "bad", "good", "--exit-code")
    assert shown.status == 1
    assert all(part in shown.out for part in ("1 difference", "gone  HIGH FALSE_SUCCESS", "temperature", "360 → 360"))


def test_log_files_that_differ_late_in_a_long_text(cli):
    for name in ("left", "right"):
        write_lines(f"{name}.jsonl", [{"id": "s", "messages": [{"role": "user", "content": "word " * 99 + name}]}])
    assert 'word right"' in cli("diff", "left.jsonl", "right.jsonl").out
