"""What a span that has ended now says otherwise, in a file or sent to the server again. Its first version stands."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec import convert
from msgspec.structs import replace

from tachograph.model.event import Draft, Event, stable_id
from tachograph.model.payloads import REWRITTEN, ModelResponse, Note, ToolResult
from tachograph.model.values import plain
from tachograph.store.protocol import Store
from tachograph.store.revisions import Settled, is_rewrite

Stored = Mapping[str, Event[Any]]

_SAID = ("user_message", "reply", "tool_call")


def stored_under(store: Store, id: str, session: str, keys: Iterable[str]) -> Stored:
    """The latest version of each that is stored. `id` is the session's own, or its pseudonym."""
    by_id = {stable_id(session, key): key for key in keys}
    return {by_id[sealed.key or ""]: sealed.event() for sealed in store.versions(id, by_id)}


def own_keys(key: str) -> list[str]:
    return [f"{key}/model_response", f"{key}/tool_result", key]


def quote_keys(key: str, drafts: list[Draft]) -> list[str]:
    """Quotes are numbered, and the first two are left out where the call before this one is known."""
    numbers = range(len(drafts) + 3) if any(one.origin.quoted and one.payload.kind in _SAID for one in drafts) else ()
    return [f"{key}/{kind}/{number}" for number in numbers for kind in _SAID]


def end_of(key: str, stored: Stored) -> Event[Any] | None:
    return next((stored[one] for one in own_keys(key) if one in stored and _shows_an_end(stored[one])), None)


def in_what_was_said(key: str, stored: Stored, drafts: list[Draft]) -> Iterator[Draft]:
    """A note on each prompt, reply and call that differs."""
    events = [stored[one] for one in (key, *quote_keys(key, drafts)) if one in stored]
    said = [draft for draft in drafts if (draft.key or "").startswith(key)]
    for kind in _SAID:
        was, now = [one for one in events if one.kind == kind], [one for one in said if one.payload.kind == kind]
        for event, draft in zip(was, now, strict=True) if len(was) == len(now) else ():
            # An export may leave content out, or have it where another did not.
            if _has_content(event) and _has_content(draft) and _differs(event, draft):
                yield _note(event, draft)


def in_the_result(end: Event[Any], drafts: list[Draft]) -> Iterator[Draft]:
    for draft in drafts:
        was, now = end.payload, draft.payload
        if isinstance(was, ToolResult) and isinstance(now, ToolResult) and not draft.origin.quoted:
            output = was.output if None in (was.output, now.output) else now.output
            if _differs(end, replace(draft, payload=replace(now, output=output, detail=was.detail))):
                yield _note(end, draft)


def _note(event: Event[Any], draft: Draft) -> Draft:
    # A copy may have been anonymised.
    is_a_copy = event.origin.file != draft.origin.file and os.path.exists(event.origin.file or "")  # noqa: PTH110
    note = Note(REWRITTEN, {"event": event.id, "settled": not is_a_copy, "now": plain(draft.payload)})
    return Draft(note, draft.origin, f"{event.id}/{REWRITTEN}")


def _shows_an_end(event: Event[Any]) -> bool:
    payload = event.payload
    is_timed_step = isinstance(payload, Note) and isinstance(payload.data, dict) and "seconds" in payload.data
    return is_timed_step or isinstance(payload, ModelResponse | ToolResult)


def _has_content(one: Event[Any] | Draft) -> bool:
    return bool(getattr(one.payload, "text", None) or getattr(one.payload, "arguments", None))


def _differs(event: Event[Any], draft: Draft) -> bool:
    """Nothing grows in a span that has ended."""
    now = replace(event, payload=convert(plain(draft.payload), type(event.payload)))
    return is_rewrite(event, now, Settled.EVERYTHING) or is_rewrite(now, event, Settled.EVERYTHING)
