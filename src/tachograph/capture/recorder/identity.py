"""Which conversation this is and whose, in the words that programs already use."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import Struct

from tachograph.capture.recorder.recorder import Recorder
from tachograph.capture.recorder.undecided import Undecided
from tachograph.model.payloads import Identity
from tachograph.model.values import plain, text_of

_CONVERSATION = ("thread_id", "conversation_id", "session_id", "gen_ai.conversation.id", "session.id")
_USER = ("user_id", "safety_identifier", "user", "user.id", "enduser.id")
_VERSION = ("version", "release", "revision_id")
_NOBODY = Identity()


class Given(Struct, frozen=True):
    conversation: str | None = None
    identity: Identity = _NOBODY


def identity_of(
    user: object = None, tags: Iterable[object] | str | None = None, metadata: object = None, version: object = None
) -> Identity:
    """Ids come as numbers and UUIDs too, and a single tag as a string."""
    labels = map(_text, [tags] if isinstance(tags, str) else tags or ())
    return Identity(_text(user), tuple(filter(None, labels)), plain(metadata) or None, _text(version))


def given_in(fields: Mapping[str, Any], tags: Iterable[object] | None = None, metadata: object = None) -> Given:
    """From a framework's or a request's metadata. What that does not say, OpenTelemetry's context may."""
    traced = _traced()

    def first(names: tuple[str, ...]) -> object:
        values = (each.get(name) for each in (fields, traced) for name in names)
        return next((value for value in values if value not in (None, "") and not isinstance(value, dict)), None)

    return Given(_text(first(_CONVERSATION)), identity_of(first(_USER), tags, metadata, first(_VERSION)))


def identify(recorder: Recorder, identity: Identity) -> None:
    """Record it, unless the session has it already."""

    def record() -> str:
        known, mark = recorder.seen.identities, text_of(plain(identity))
        if mark in known:
            return ""
        known.add(mark)
        return recorder.record(identity)

    if identity != _NOBODY:
        if isinstance(recorder, Undecided):
            recorder.user = recorder.user or identity.user
        recorder.once_placed(record)


def _text(value: object) -> str | None:
    return None if value is None else text_of(plain(value)).strip() or None


def _traced() -> dict[str, Any]:
    """The session and the user in the baggage, on the current span, or as OpenInference's `using_session` sets them."""
    context, trace, baggage = (sys.modules.get(f"opentelemetry.{name}") for name in ("context", "trace", "baggage"))
    if not context or not (values := context.get_current()):
        return {}
    on_span = getattr(trace.get_current_span(), "attributes", None) if trace else None
    found = {**values, **(baggage.get_all() if baggage else {}), **(on_span or {})}
    return {name: found[name] for name in (*_CONVERSATION, *_USER) if "." in name and name in found}
