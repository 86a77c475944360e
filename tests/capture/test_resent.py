import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tachograph.capture.models import resent

messages = st.lists(st.dictionaries(st.sampled_from("ab"), st.text(']},[ "é', max_size=3)) | st.none(), max_size=2)


@pytest.fixture(autouse=True)
def any_size(monkeypatch):
    monkeypatch.setattr(resent, "_SMALLEST", 0)


@given(st.lists(st.tuples(messages, st.integers(0, 9), messages)), st.sampled_from([None, 1]))
def test_a_request_reads_the_same_whatever_came_before(turns, indent):
    history = []
    for new, kept, other in turns:
        history = history[:kept] + new
        for body in ({"model": "m", "input": history, "tools": other}, {"tools": history, "input": other}):
            for whole in (body, body | {"messages": other}):
                assert resent.decode(json.dumps(whole, indent=indent).encode()) == whole


def test_what_was_sent_before_is_not_parsed_again():
    first = resent.decode(b'{"messages": [{"n": 1}], "seed": 1}')
    second = resent.decode(b'{"messages": [{"n": 1}, {"n": 2}], "seed": 2}')
    assert (second["messages"][0] is first["messages"][0], second["messages"].encoded) == (
        True,
        [b'{"n":1}', b'{"n":2}'],
    )
