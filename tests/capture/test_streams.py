"""Each vendor's stream gives the body that it would have had unstreamed, and that body gives the stream again."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import model_server as mock
from tachograph.capture.models.apis import assemble, stream_of
from tachograph.capture.models.apis.framing import events_in

VENDORS = {
    "chat": (mock._chat, mock._server_sent, "events"),
    "responses": (mock._responses, mock._server_sent, "events"),
    "anthropic": (mock._anthropic, mock._server_sent, "events"),
    "invoke": (mock._anthropic, mock._aws_frames, "chunks"),
    "converse": (mock._converse, mock._aws_frames, "frames"),
    "gemini": (mock._gemini, mock._server_sent, "events"),
    "ollama": (mock._ollama, mock._lines, "lines"),
}
each_vendor = pytest.mark.parametrize(("dialect", "frame", "framing"), VENDORS.values(), ids=VENDORS)
calls = st.lists(st.tuples(st.sampled_from("ab"), st.dictionaries(st.text(), st.text(), min_size=1)), max_size=3)
answers = st.builds(mock.Answer, st.text(min_size=1), calls, st.text())


def read(content_type, content):
    return assemble(events_in(content, content_type))


@each_vendor
@given(answers, st.floats(0, 1))
def test_a_stream_assembles_to_the_plain_body_and_back(dialect, frame, framing, answer, part):
    body, events = dialect(answer, "m", "1")
    content_type, chunks = frame(events)
    stream = b"".join(chunks)
    assembled = read(content_type, stream)
    assert {name: value for name, value in assembled.items() if name != "streamedAs"} == body
    assert read(*stream_of(assembled, framing)) == assembled
    assert isinstance(read(content_type, stream[: int(len(stream) * part)]), dict)
    if framing == "events":
        assert read(content_type, stream.replace(b"\n", b"\r\n")) == assembled


@each_vendor
def test_a_stream_that_ended_in_an_error_does_so_again(dialect, frame, framing):
    body, _ = dialect(mock.Answer("Some text"), "m", "1")
    error = {"type": "throttlingException", "message": "overloaded"}
    again = read(*stream_of(body | {"error": error}, framing, whole=False))
    assert (again["error"], "Some text" in str(again)) == (error, True)


def test_gemini_is_streamed_again_in_the_same_pieces_and_also_comes_as_an_array():
    _, events = mock._gemini(mock.Answer("A text that comes in several pieces"), "m", "1")
    body = read("application/json", json.dumps(events).encode())
    content_type, content = stream_of(body)
    assert events_in(content, content_type) == events


@pytest.mark.parametrize("no_id", ["null", "", None])
def test_a_call_that_is_continued_without_an_id_is_one_call(no_id):
    body, events = mock._chat(mock.Answer(calls=(("pay", {"amount": 250}), ("look", {"at": "it"}))), "m", "1")
    for event in events[:-1]:
        for piece in event["choices"][0]["delta"].get("tool_calls", ()) if event["choices"] else ():
            piece.setdefault("id", no_id)
    assert assemble(events[:-1]) == body
