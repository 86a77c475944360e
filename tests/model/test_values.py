import dataclasses
import enum
import json
import uuid
from datetime import UTC, datetime
from decimal import Decimal
from itertools import pairwise
from pathlib import PurePosixPath

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tachograph.model.history import History, expand
from tachograph.model.payloads import ModelRequest
from tachograph.model.usage import Usage
from tachograph.model.values import excerpt, plain


class Colour(enum.Enum):
    RED = "red"


@dataclasses.dataclass
class Point:
    x: int


class Hostile:
    def __repr__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (datetime(2026, 1, 2, tzinfo=UTC), "2026-01-02T00:00:00+00:00"),
        (uuid.UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        (float("nan"), "nan"),
        (b"caf\xc3\xa9 \xff", "café \\xff"),
        ("a\ud800b", "a\\ud800b"),
        ({1: (Decimal("1.10"), Colour.RED), (2, 3): {Point}}, {"1": ["1.10", "red"], "[2,3]": [repr(Point)]}),
        (Point(1), {"x": 1}),
        (PurePosixPath("/a"), "/a"),
        (Hostile(), "[unreadable Hostile: RuntimeError]"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_odd_values_become_readable(value, expected):
    assert plain(value) == expected


def test_an_iterator_is_not_consumed():
    numbers = iter([1, 2])
    plain(numbers)
    assert list(numbers) == [1, 2]


def test_a_shared_value_is_no_cycle():
    shared = [1]
    loop = {"twice": [shared, shared]}
    loop["self"] = loop
    assert plain(loop) == {"twice": [[1], [1]], "self": "[cycle]"}


def test_too_deep_a_value_says_that_it_was_cut():
    value = []
    for _ in range(5000):
        value = [value]
    assert "cut: nested deeper" in json.dumps(plain(value))


scalars = st.none() | st.floats() | st.integers() | st.binary() | st.text(st.characters()) | st.datetimes()


@given(st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(scalars, inner), max_leaves=10))
def test_whatever_goes_in_comes_out_as_json(value):
    made = plain(value)
    assert json.loads(msgspec.json.encode(made)) == made


@given(st.lists(st.lists(st.integers(0, 5), max_size=8), min_size=2, max_size=6))
def test_any_series_of_histories_is_rebuilt(histories):
    for earlier, later in pairwise(histories):
        messages, layout = History(later).since(History(earlier))
        assert expand(ModelRequest(messages=messages, layout=layout), earlier) == later
        assert not set(messages) & set(earlier)


def test_a_changed_opening_does_not_resend_the_rest():
    assert History(["10:01", "a", "a", "b", "c"]).since(History(["10:00", "a", "a", "b"])) == (
        ["10:01", "c"],
        [(4, 5), (1, 4), (5, 6)],
    )


@pytest.mark.parametrize(
    "reported",
    [
        {"prompt_tokens": 130213, "prompt_tokens_details": {"cached_tokens": 128955, "cache_write_tokens": 1253}},
        {"input_tokens": 130213, "input_tokens_details": {"cached_tokens": 128955, "cache_write_tokens": 1253}},
        {"input_tokens": 5, "cache_read_input_tokens": 128955, "cache_creation_input_tokens": 1253},
    ],
)
def test_cached_tokens_are_inside_the_input_once(reported):
    assert Usage.reported(reported) == Usage(130213, None, 128955, 1253)


def test_an_excerpt_is_one_line_and_shows_that_it_is_cut():
    assert excerpt("a\n  b") == "a b"
    assert excerpt("word " * 100, 12) == "word word w…"


def test_keys_that_read_alike_keep_their_values():
    assert plain({1: "a", "1": "b", 2: "c"}) == {"1 (key 1)": "a", "1": "b", "2": "c"}
