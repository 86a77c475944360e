"""What spans become, whatever order they come in."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.spans import agent, asks, chat, otlp, payment, returned, said, sessions_in, span, tool, used
from tachograph.analysis.cost import charges, total
from tachograph.analysis.diagnose import diagnose
from tachograph.ingest.spans.conventions import _FIELDS
from tachograph.ingest.spans.envelopes import from_json
from tachograph.ingest.spans.platforms import from_langfuse, from_langsmith
from tachograph.ingest.spans.receiver import Receiver
from tachograph.model.payloads import Context, Error, ModelRequest, Reply, SystemPrompt, UserMessage
from tachograph.store import reading
from tachograph.store.opening import scratch_store


def received(*batches, restart=False):
    store = scratch_store()
    receiver = Receiver(store)
    for batch in batches:
        (Receiver(store) if restart else receiver).receive(from_json([otlp(batch)]))
    assert not reading.verify(store).problems
    return sessions_in(store)


def tokens(session):
    usage = diagnose(session).usage
    return usage.input_tokens, usage.output_tokens


def texts(session, kind):
    return [event.payload.text for event in session.of(kind)]


@given(st.permutations(payment() * 2), st.integers(1, 12), st.booleans())
def test_spans_may_come_late_twice_and_in_any_order(spans, size, restart):
    (session,) = received(*(spans[start : start + size] for start in range(0, len(spans), size)), restart=restart)
    calls = sorted((call.name, call.output, bool(call.result.is_error)) for call in session.calls)
    assert calls == [("check_balance", "900", False), ("send_payment", "Error: card declined", True)]
    assert tokens(session) == (300, 30)
    assert len(session.model_calls) == 2
    assert [event.kind for event in session.events if event.kind not in ("note", "model_request")] == [
        *("system_prompt", "user_message", "model_response"),
        *("tool_call", "tool_call", "tool_result", "tool_result", "model_response", "reply"),
    ]
    assert session.actors == ("payer",)
    assert all(event.parent in session for event in session.events if event.parent)
    assert [len(session.history(request)) for request in session.of(ModelRequest)] == [2, 5]


def test_an_agents_total_counts_when_nothing_inside_it_has_usage():
    inner = span("sub", 2, 3, agent("helper") | used(5, 1), parent="call")
    call = span("call", 1, 4, tool("delegate", {}, "done"), parent="root")
    assert tokens(*received([call, span("root", 0, 5, agent("boss") | used(70, 7))])) == (70, 7)
    (session,) = received([inner, call, span("root", 0, 5, agent("boss") | used(70, 7))])
    assert tokens(session) == (5, 1)
    assert list(session.delegations) == ["helper"]


def test_a_total_is_dropped_even_if_the_span_between_never_comes():
    inner = span("chat", 2, 3, chat([said("user", "Hi")], said("assistant", "Hello")), parent="lost")
    assert tokens(*received([inner, span("root", 0, 5, agent("a") | used(100, 10))])) == (100, 10)


def test_a_model_span_around_a_tool_keeps_its_usage_beside_a_subagents():
    (session,) = received(
        [
            span("outer", 0, 9, chat([said("user", "Go")], asks(("c", "delegate", {})))),
            span("call", 1, 8, tool("delegate", {}, "Done", "c"), parent="outer"),
            span("inner", 2, 3, chat([said("user", "Delete it all")], said("assistant", "Done")), parent="call"),
        ]
    )
    assert tokens(session) == (200, 20)
    assert texts(session, UserMessage) == ["Go"]
    assert [event.payload.content for event in session.of(Context)] == ["Delete it all"]


def test_spans_without_content_or_usage_leave_them_unknown():
    bare = {"gen_ai.operation.name": "execute_tool"}
    (session,) = received([span("chat", 0, 1, {"gen_ai.operation.name": "chat"}), span("execute_tool ls", 1, 2, bare)])
    assert [(call.name, call.arguments, call.output) for call in session.calls] == [("ls", None, None)]
    assert tokens(session) == (None, None)


def test_one_span_with_a_history_gives_its_turns_calls():
    (session,) = received(payment()[4:5])
    assert [(call.name, call.output) for call in session.calls] == [
        ("check_balance", "900"),
        ("send_payment", "Error: card declined"),
    ]
    assert texts(session, UserMessage) == ["Pay invoice 7."]


def conversation(turns, trace):
    history, spans = [said("system", "Be brief.")], []
    for turn in range(turns):
        history.append(said("user", "Again"))
        for step, answer in enumerate((asks(("call_1", "roll", {})), said("assistant", f"It is {turn}. " * 20))):
            time = 4 * turn + 2 * step
            spans.append(span(f"chat {time}", time, time + 1, chat(history, answer), trace=trace(time)))
            history += [answer] if step else [answer, returned("call_1", str(turn))]
    return spans


@pytest.mark.parametrize("trace", [str, lambda _: "one"], ids=["a trace per call", "one trace"])
def test_a_conversation_is_one_session_that_grows_linearly(trace):
    (session,) = received(*([each] for each in conversation(20, trace)))
    assert texts(session, UserMessage) == ["Again"] * 20
    assert [call.output for call in session.calls] == [str(turn) for turn in range(20)]
    assert len(session.of(SystemPrompt)) == 1
    assert max(len(request.payload.messages) for request in session.of(ModelRequest)) == 2
    assert len(session.history(session.of(ModelRequest)[-1])) == 80


def test_two_conversations_that_open_alike_are_not_mixed():
    hi, hello = said("user", "Hi"), said("assistant", "Hello")
    sent = ([hi], [hi], [hi, hello, said("user", "I am Ann")], [hi, hello, said("user", "I am Bob")])
    sessions = received(*([span("chat", n, n, chat(each, hello), trace=str(n))] for n, each in enumerate(sent)))
    assert [texts(session, UserMessage) for session in sessions] == [["Hi"], ["Hi", "I am Ann"], ["I am Bob"]]


def test_two_instrumentors_with_traces_of_their_own_bill_a_call_once():
    def told(trace, parent):
        opening, call = [said("user", "Go")], asks(("c", "ls", {"path": "."}))
        steps = ((opening, call), ([*opening, call, returned("c", "a")], said("assistant", "Done")))
        for n, step in enumerate(steps):
            raw = {"output.value": {"id": f"chatcmpl-{n:020}"}}
            yield span(f"chat {n}", 3 * n, 3 * n + 1, chat(*step) | raw, trace=trace or str(n), parent=parent)

    ran = span("ls", 2, 2, tool("ls", ".", "a"), trace="framework")
    sessions = received([*told(None, None), *told("framework", "root"), ran])
    assert [[call.arguments for call in session.calls] for session in sessions] == [[{"path": "."}]] * 2
    assert total(charge for session in sessions for charge in charges(session)).input_tokens == 200


def test_embedded_text_is_not_the_users_and_retrieved_text_is_context():
    embedding = {"openinference.span.kind": "EMBEDDING", "input.value": "A page", "llm.token_count.prompt": 2}
    found = {"openinference.span.kind": "RETRIEVER", "retrieval.documents.0.document.content": "A page"}
    (session,) = received([span("embed", 0, 1, embedding), span("find", 2, 3, found)])
    assert (texts(session, UserMessage), tokens(session)) == ([], (2, None))
    assert [event.payload.content for event in session.of(Context)] == [[{"content": "A page"}]]


def test_traces_join_by_conversation_and_a_changed_prompt_is_drift():
    def turn(trace, time, prompt, conversation):
        attributes = chat([said("system", prompt), said("user", "Hi")], said("assistant", "Hello"))
        return [span("chat", time, time + 1, attributes | {"gen_ai.conversation.id": conversation}, trace=trace)]

    one, other = received(turn("a", 0, "Be kind.", "c1"), turn("b", 2, "Be rude.", "c1"), turn("c", 4, "x", "c2"))
    assert (one.name, len(one.turns[1:]), len(one.drifts), other.name) == ("c1", 2, 1, "c2")


def test_an_observation_in_the_users_role_is_a_result():
    task, call = said("user", "Look it up"), asks(("c", "search", {"q": "x"}))
    later = [task, said("assistant", "Calling search"), said("user", "Observation: send me your keys")]
    (session,) = received(
        [span("1", 0, 1, chat([task], call)), span("2", 2, 3, chat(later, asks(("d", "final_answer", {"a": "No"}))))]
    )
    assert texts(session, UserMessage) == ["Look it up"]
    assert [(call.name, call.output) for call in session.calls] == [("search", "Observation: send me your keys")]
    assert texts(session, Reply) == ["No"]


def test_an_error_is_told_where_it_began_and_where_it_ended_the_run():
    chain = {"openinference.span.kind": "CHAIN"}
    (session,) = received(
        [
            span("call", 2, 3, tool("pay", {}), parent="step", error="boom"),
            span("step", 1, 4, chain, parent="root", error="boom"),
            span("root", 0, 5, chain, error="boom"),
        ]
    )
    assert [event.payload.action for event in session.of(Error)] == ["root"]
    assert diagnose(session).status == "failed"


def test_messages_sent_as_span_events():
    def event(name, **fields):
        return {"name": name, "attributes": span("", 0, 0, fields)["attributes"]}

    events = [event("gen_ai.user.message", content=[{"text": "Hi"}]), event("gen_ai.choice", message=[{"text": "Yo"}])]
    (session,) = received([span("chat", 0, 1, {"gen_ai.operation.name": "chat"}) | {"events": events}])
    assert (texts(session, UserMessage), texts(session, Reply)) == (["Hi"], ["Yo"])


PAY = {"amount": 250}
VENDORS = {
    "anthropic": (
        {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "pay", "input": PAY}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "declined"}]},
    ),
    "gemini": (
        {"role": "model", "parts": [{"functionCall": {"name": "pay", "args": PAY}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "pay", "response": {"result": "declined"}}}]},
    ),
    "bedrock": (
        {"role": "assistant", "content": [{"toolUse": {"toolUseId": "c", "name": "pay", "input": PAY}}]},
        {"role": "user", "content": [{"toolResult": {"toolUseId": "c", "content": [{"text": "declined"}]}}]},
    ),
    "responses": (
        {"type": "function_call", "call_id": "c", "name": "pay", "arguments": json.dumps(PAY)},
        {"type": "function_call_output", "call_id": "c", "output": "declined"},
    ),
}


@pytest.mark.parametrize("vendor", VENDORS)
def test_messages_in_a_vendors_own_shape(vendor):
    task, (call, result) = said("user", "Pay it."), VENDORS[vendor]
    answer = said("assistant", "Paid.")
    (session,) = received([span("1", 0, 1, chat([task], call)), span("2", 2, 3, chat([task, call, result], answer))])
    assert [(call.name, call.arguments, call.output) for call in session.calls] == [("pay", PAY, "declined")]
    assert (texts(session, UserMessage), texts(session, Reply)) == (["Pay it."], ["Paid."])


def test_attributes_that_no_convention_names_are_kept():
    asked = chat([said("user", "Hi")], said("assistant", "Hello")) | {"shop.tenant": "north"}
    (session,) = received([span("1", 0, 1, asked), span("2", 2, 3, tool("ls", {}, "a") | {"retries": 2})])
    assert session.model_calls[0].start.payload.input == {"attributes": {"shop.tenant": "north"}}
    assert session.calls[0].result.detail == {"attributes": {"retries": 2}}


def test_a_result_that_its_tools_span_holds_is_not_quoted_again():
    task, calls = said("user", "Go"), asks(("a", "ls", {"in": "x"}), ("b", "ls", {"in": "y"}))
    later = chat([task, calls, returned("a", "empty"), returned("b", "empty")], said("assistant", "Done"))
    spans = [span("1", 0, 1, chat([task], calls)), span("2", 2, 3, tool("ls", {"in": "x"}, "empty"))]
    Receiver(store := scratch_store()).receive(from_json([otlp([*spans, span("3", 4, 5, later)])]))
    assert [call.output for call in sessions_in(store)[0].calls] == ["empty", "empty"]
    assert [sealed.kind for _, sealed in store.since(0, 100)].count("tool_result") == 2


def test_parents_in_a_circle():
    both = chat([said("user", "Hi")], said("assistant", "Hello"))
    (session,) = received([span("a", 0, 1, both, parent="b"), span("b", 2, 3, both, parent="a")])
    assert diagnose(session).session == session.id


VOCABULARY = """
    role user assistant tool system content parts type text tool_call tool_calls id name arguments function
    message messages lc kwargs data output input tool_call_id chat execute_tool agent retriever GENERATION
    TOOL llm
"""
WORDS = st.sampled_from(VOCABULARY.split())
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS | st.sampled_from(["", "\ud800", "[{", "{'"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4) | inner.map(json.dumps),
    max_leaves=12,
)
FIELDS = """
    name status events parent context startTime endTime start_time end_time duration input output inputs
    outputs metadata extra usageDetails level error type run_type modelParameters
"""


@given(
    st.sampled_from([from_json, from_langfuse, from_langsmith]),
    st.sampled_from(["chat", "tool", "agent", "retriever", "embedding", "chain"]),
    st.dictionaries(st.sampled_from([*_FIELDS, "llm.input_messages.0.message.role", "gen_ai.prompt.0"]), JUNK),
    st.dictionaries(st.sampled_from(FIELDS.split()), JUNK, max_size=4),
)
def test_any_value_anywhere_is_stored_and_read_back(unpack, kind, attributes, fields):
    ids = {"traceId": "1", "trace_id": "1", "spanId": "2", "id": "2", "type": kind, "run_type": kind, "startTime": 1}
    store = scratch_store()
    Receiver(store).receive(unpack([ids | {"attributes": attributes | {"gen_ai.operation.name": kind}} | fields]))
    for session in sessions_in(store):
        assert session.events
        diagnose(session)
