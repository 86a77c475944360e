import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import model_server
from tachograph.capture.models.streams import assemble
from tachograph.rerun.streaming import stream_of

DIALECTS = [model_server._chat, model_server._responses, model_server._anthropic]
calls = st.lists(st.tuples(st.sampled_from("ab"), st.dictionaries(st.text(max_size=4), st.text())), max_size=3)


@pytest.mark.parametrize("dialect", DIALECTS)
@given(st.text(), calls, st.text())
def test_a_stream_assembles_to_the_body_that_it_was_made_from(dialect, text, calls, reasoning):
    body, _ = dialect(model_server.Answer(text, calls, reasoning), "m", "1")
    assert assemble(stream_of(body).decode()) == body


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_stream_that_ended_in_an_error_does_so_again(dialect):
    body, _ = dialect(model_server.Answer("Some text"), "m", "1")
    again = assemble(stream_of(body | {"error": {"message": "overloaded"}}, whole=False).decode())
    assert (again["error"], "Some text" in str(again)) == ({"message": "overloaded"}, True)
