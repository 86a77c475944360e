"""Spans that come again changed, in halves, or before the one that names their conversation."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import SHARED
from support.commands import write_lines
from support.spans import agent, chat, otlp, payment, said, sessions_in, span, tool
from tachograph.analysis.diagnose import diagnose
from tachograph.ingest.importer import import_paths
from tachograph.ingest.spans.encode import otlp_json, to_otlp
from tachograph.ingest.spans.envelopes import from_json
from tachograph.ingest.spans.receiver import Receiver
from tachograph.model.payloads import Gap, ModelRequest, Reply, UserMessage
from tachograph.store import reading
from tachograph.store.erasure import Unwanted, erase
from tachograph.store.opening import scratch_store

RUNS = Path(__file__).parent / "fixtures/langsmith.jsonl"


def imported(*texts, store=None):
    """One file, saved anew with each text."""
    store, path = store or scratch_store(), Path("spans.jsonl")
    for text in texts:
        path.write_text(text)
        import_paths(store, [path])
    assert not reading.verify(store).problems
    return store


def findings(store):
    return sorted(finding.type for one in sessions_in(store) for finding in diagnose(one).findings)


def account(session):
    calls = [(call.name, call.arguments, call.output, call.result and call.result.is_error) for call in session.calls]
    spoken = [event.payload.text for event in session.events if isinstance(event.payload, UserMessage | Reply)]
    histories = [len(session.history(request)) for request in session.of(ModelRequest)]
    return calls, spoken, histories, session.actors, diagnose(session).usage


def received(*texts, store=None):
    receiver = Receiver(store := store or scratch_store())
    for text in texts:
        receiver.receive(from_json([json.loads(text)]))
    assert not reading.verify(store).problems
    return store


EDITS = [
    ("was sent successfully.", "was declined."),
    ("successfully.", "successfully. Or so I hope."),
    ('amount\\": 250', 'amount\\": 25'),
    ("Pay invoice 7.", "Pay invoice 8."),
]


@pytest.mark.parametrize(("was", "now"), [*EDITS, ('"code": 2', '"code": 1'), ("declined", "settled")])
def test_a_changed_span_that_is_sent_again_is_found_and_changes_nothing(was, now):
    paying = span("refund", 20, 21, tool("refund", {"order": 7}, "declined"), error="No")
    first = json.dumps(otlp([*payment(), paying]))
    before, store = received(first), received(first, first.replace(was, now))
    assert findings(store) == sorted([*findings(before), "LOG_REWRITTEN"])
    assert account(*sessions_in(store)) == account(*sessions_in(before))
    assert store.size() == received(first.replace(was, now), first, store=store).size()


def test_a_span_that_is_sent_again_with_less_or_after_an_erasure_adds_nothing():
    first = json.dumps(otlp(payment())).replace("acc_1", "ghp_" + "a1B2c3D4e5F6" * 3)
    size = (store := received(first)).size()
    bare = [first.replace(f"gen_ai.tool.call.{part}", "gen_ai.request.unsent") for part in ("arguments", "result")]
    assert received(first, *bare, store=store).size() == size
    for value, again in (Unwanted("invoice 7"), first), (None, first.replace(*EDITS[0])):
        erase(store, [head.session for head in store.heads()], value)
        assert store.size() == received(again, store=store).size()


def test_another_run_that_drew_the_same_ids_leaves_a_gap_and_is_not_accused():
    runs = [json.dumps(otlp([span("ls", at, at + 1, tool("ls", {}, f"{at} files"))])) for at in (0, 60)]
    (session,) = sessions_in(store := received(*runs))
    assert (findings(store), len(session.of(Gap)), session.calls[0].output) == ([], 1, "0 files")


@pytest.mark.parametrize(("was", "now"), EDITS)
def test_an_edit_to_a_span_that_has_ended_is_found_and_changes_nothing(was, now):
    first = json.dumps(otlp(payment()))
    before, store = imported(first), imported(first, first.replace(was, now))
    assert findings(store) == sorted([*findings(before), "LOG_REWRITTEN"])
    assert account(*sessions_in(store)) == account(*sessions_in(before))
    assert import_paths(store, [Path("spans.jsonl")]).events == 0


def test_a_copy_in_other_words_a_secret_and_an_export_without_content_are_no_edits():
    first = json.dumps(otlp(payment())).replace("acc_1", "ghp_" + "a1B2c3D4e5F6" * 3)
    store = imported(first, first + "\n", first.replace("gen_ai.tool.call.arguments", "gen_ai.request.unsent"))
    import_paths(store, [write_lines("anonymous.jsonl", [json.loads(first.replace("invoice 7", "invoice N"))])])
    assert findings(store) == findings(imported(first))


def assert_halves_make_the_whole(log):
    lines = log.read_text().splitlines(keepends=True)
    whole = account(*sessions_in(imported("".join(lines))))
    for cut in range(1, len(lines)):
        (session,) = sessions_in(imported("".join(lines[:cut]), "".join(lines[cut:])))
        assert account(session) == whole, cut


def test_a_patch_whose_post_is_no_longer_in_the_file():
    assert_halves_make_the_whole(RUNS)


@pytest.mark.shared
def test_a_real_patch_whose_post_is_no_longer_in_the_file():
    assert_halves_make_the_whole(SHARED / "logs/langsmith/trace_genres_revenue.jsonl")


def named_by_its_root(conversation):
    *children, root = payment()
    root["attributes"] += span("", 0, 0, {"session.id": conversation})["attributes"]
    return [*children, root]


@settings(max_examples=30)
@given(st.permutations(named_by_its_root("chat-7")), st.integers(1, 5), st.booleans())
def test_a_root_that_names_the_conversation_may_come_at_any_time(spans, size, in_a_file):
    store, batches = scratch_store(), [otlp(spans[start : start + size]) for start in range(0, len(spans), size)] * 2
    for batch in batches:
        imported(json.dumps(batch), store=store) if in_a_file else Receiver(store).receive(from_json([batch]))
    (session,) = [one for one in sessions_in(store) if one.calls or one.model_calls]
    (whole,) = sessions_in(imported(json.dumps(otlp(spans))))
    assert (session.name, findings(store)) == ("chat-7", [finding.type for finding in diagnose(whole).findings])
    assert account(session)[1:] == account(whole)[1:]
    assert sorted(account(session)[0]) == sorted(account(whole)[0])
    erase(store, [session.id])
    assert not [sealed for _, sealed in store.since(0, 1000) if "invoice" in sealed.content]


@pytest.mark.parametrize("arrive", [received, imported])
def test_what_was_moved_counts_once_in_an_export_too_and_is_erased_with_its_conversation(arrive):
    *children, root = named_by_its_root("chat-7")
    source = imported(json.dumps(otlp(children)), json.dumps(otlp([root])))
    target = arrive(json.dumps(otlp_json(to_otlp(sealed.event() for _, sealed in source.since(0, 1000)))))
    left, conversation = sorted(sessions_in(target), key=lambda one: len(one.calls))
    assert (len(left.calls), len(conversation.calls), left.title) == (0, 2, f"Moved to {conversation.id}")
    erase(target, [conversation.id])
    assert not [sealed for _, sealed in target.since(0, 1000) if "payment" in sealed.content]


def test_people_who_open_alike_and_are_named_late_keep_apart():
    receiver, hi, hello = Receiver(store := scratch_store()), said("user", "Hi"), said("assistant", "Hello")
    turns = [("ann", [hi]), ("bob", [hi]), *((who, [hi, hello, said("user", f"I am {who}")]) for who in ("ann", "bob"))]
    for n, (who, sent) in enumerate(turns):
        receiver.receive(from_json([otlp([span("chat", 2 * n, 2 * n, chat(sent, hello), parent="run", trace=str(n))])]))
        root = span("run", 2 * n, 2 * n + 1, agent("a") | {"session.id": who}, trace=str(n))
        receiver.receive(from_json([otlp([root])]))
    heard = {one.name: [event.payload.text for event in one.of(UserMessage)] for one in sessions_in(store)}
    assert {name: texts for name, texts in heard.items() if texts} == {
        who: ["Hi", f"I am {who}"] for who in ("ann", "bob")
    }


def test_a_late_root_brings_back_nothing_that_was_erased():
    spans = named_by_its_root("chat-7")
    store = imported(json.dumps(otlp(spans[:-1])))
    erase(store, [head.session for head in store.heads()])
    imported(json.dumps(otlp(spans)), store=store)
    assert not [sealed for _, sealed in store.since(0, 1000) if "payment" in sealed.content]
