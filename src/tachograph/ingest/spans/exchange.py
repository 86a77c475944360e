"""The messages of a model's span, and the marks by which the next call of its conversation is known."""

from collections.abc import Hashable, Sequence
from hashlib import sha256

import msgspec

from tachograph.ingest.spans.conventions import Reading
from tachograph.ingest.spans.messages import Message
from tachograph.ingest.spans.span import Span
from tachograph.model.values import plain


class Exchange:
    __slots__ = ("before", "continues", "leaves", "news", "received", "sent")

    def __init__(self, reading: Reading) -> None:
        sent = reading.messages("sent", "user") or reading.messages("input", "user")
        if not (sent and sent[0].role == "system"):
            sent = reading.messages("instructions", "system") + sent
        self.sent = sent
        self.received = reading.messages("received", "assistant") or reading.messages("output", "assistant")
        end = start = next((i + 1 for i in reversed(range(len(sent))) if sent[i].role == "assistant"), 0)
        while start and sent[start - 1].role == "assistant":
            start -= 1
        self.news = end
        """Where the messages begin that came after the model last spoke."""
        self.before = start
        """How many messages the call before this one sent, if this one continues it."""
        self.continues = _fingerprints(sent[:start], sent[start:end], reading.span) if end else []
        self.leaves = _fingerprints(sent, self.received, reading.span) if sent and self.received else []


def _fingerprints(sent: Sequence[Message], answer: Sequence[Message], span: Span) -> list[Hashable]:
    """What a later request knows this exchange by. An answer is reworded on its way into that request's history.

    Its calls' ids, or else its text, stay. Where the ids change too, the trace has to be the same.
    """
    try:
        history = sha256(msgspec.json.encode(sent)).digest()
    except (UnicodeError, TypeError, RecursionError):
        history = sha256(msgspec.json.encode(plain(sent))).digest()
    calls = tuple(call.id or call.name for message in answer for call in message.tool_calls)
    text = "".join(message.content or "" for message in answer if message.role == "assistant")
    # A framework's instrumentor and the SDK's may each tell of the call, in traces of their own.
    return [(history, calls or hash(text.strip()), span.parent is None), (history, span.trace)]
