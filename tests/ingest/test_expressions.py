import json
from pathlib import Path

import jmespath
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tachograph import TachographError
from tachograph.ingest.expressions import compile_expression
from tachograph.ingest.functions import to_time
from tachograph.ingest.mapping import load_mapping

atoms = st.sampled_from(
    ["a", "b", "a.b", "a.b.a", "a[0]", "a[?b]", "'x'", "`0`", "`false`", "type(a)", "not_null(a, b)"]
) | st.sampled_from(["a | b", "[a, b]", "(a || b).a", "contains(['x'], a)", "{a: b}.a"])
expressions = st.recursive(
    atoms,
    lambda inner: (
        st.builds("!({})".format, inner)
        | st.builds("({}) {} ({})".format, inner, st.sampled_from(["||", "&&", "==", "!="]), inner)
    ),
    max_leaves=5,
)
values = st.recursive(
    st.sampled_from([None, True, False, 0, 1, "", "x"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=6,
)


@given(st.lists(expressions, min_size=10, max_size=10), values, values)
def test_compiled_expressions_agree_with_the_library(sources, a, b):
    for source in sources:
        ours, theirs = compile_expression(source)({"a": a, "b": b}), jmespath.search(source, {"a": a, "b": b})
        assert repr(ours) == repr(theirs), source


def test_no_text_of_an_expression_is_taken_for_python():
    name = "'), 1 / 0, ('\n"
    assert compile_expression({name: f"{json.dumps(name)}.it || `{json.dumps(name)}`"})({name: {}}) == {name: name}


def test_a_long_expression_works_and_a_deep_one_is_refused():
    assert compile_expression(" || ".join(f"a{number}" for number in range(300)))({"a299": 0}) == 0
    with pytest.raises(ValueError, match="nested too deeply"):
        compile_expression(".".join("a" * 300))


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-01T10:00:00Z",
        "2026-03-01t10:00:00z",
        "2026-03-01 11:00:00+01:00",
        "2026/03/01 10:00 UTC",
        1772359200,
        1772359200_000,
        "1772359200000000000",
    ],
)
def test_spellings_of_a_time(spelling):
    assert to_time(spelling) == 1772359200


@pytest.mark.parametrize("spelling", ["01/02/2026", "soon", {}, float("nan")])
def test_an_ambiguous_time_is_not_guessed(spelling):
    assert to_time(spelling) is None


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("emit: replly", "no kind of event 'replly'"),
        ("wen: a", "unknown field `wen`"),
        ("when: nope(a)", "no function"),
    ],
)
def test_a_mistake_in_a_mapping_is_named(rule, cause):
    Path("m.yaml").write_text(f"name: m\ntitle: M\ndetect: a\nall:\n- {rule}\n")
    with pytest.raises(TachographError, match=cause):
        load_mapping(Path("m.yaml"))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("add(`1`, missing, '2')", 3),
        ("add(`1`, 'n/a')", None),
        ("subtract(`5`, missing)", 5),
        ("divide(`1500`, `1000`)", 1.5),
        ("divide(`1`, `0`)", None),
        ("concat('a', `1`)", "a1"),
        ("concat('a', missing)", None),
        ("get(table, 'a')", 1),
        ("get(`[7]`, `1`)", None),
        ("entries(table)", [{"key": "a", "value": 1}]),
        ("if(`0`, 'yes', 'no')", "yes"),
        ("seconds('1970-01-01T00:01:00Z')", 60),
    ],
)
def test_the_added_functions(source, expected):
    assert compile_expression(source)({"table": {"a": 1}}) == expected
