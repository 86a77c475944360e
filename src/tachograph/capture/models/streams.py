"""Puts a streamed answer together as the body that the same request would have had unstreamed.

The record keeps that body and not the pieces: a secret that is split between two of them would escape redaction.
"""

import re
from collections.abc import Iterator

from tachograph.ingest.containers import json_or_text
from tachograph.model.values import Json

# Some servers repeat these in each piece. Every other text is a fragment.
_WHOLE = frozenset(("id", "type", "role", "name", "finish_reason", "format", "channel"))


def assemble(text: str) -> dict[str, Json]:
    """The stream may stop anywhere."""
    events = list(_events(text))
    kinds = {str(event.get("type")).partition(".")[0] for event in events}
    body = (
        _responses(events) if "response" in kinds else _messages(events) if "message_start" in kinds else _chat(events)
    )
    errors = [event.get("error") or event for event in events if event.get("error") or event.get("type") == "error"]
    return {**body, "error": errors[-1]} if errors else body


def _events(text: str) -> Iterator[dict[str, Json]]:
    for block in re.sub(r"\r\n?", "\n", text).split("\n\n"):
        event = json_or_text("\n".join(line[5:] for line in block.split("\n") if line.startswith("data:")))
        if isinstance(event, dict):
            yield event


class _Text(list[str]):
    """Fragments, joined once at the end."""


def _merge(whole: dict[str, Json], piece: dict[str, Json]) -> None:
    for name, value in piece.items():
        held = whole.get(name)
        if isinstance(value, str) and name not in _WHOLE:
            if not isinstance(held, _Text):
                held = whole[name] = _Text([held] if isinstance(held, str) else [])
            held.append(value)
        elif isinstance(value, dict):
            _merge(held if isinstance(held, dict) else _put(whole, name, {}), value)
        elif isinstance(value, list):
            members = held if type(held) is list else _put(whole, name, [])
            for member in value:
                if isinstance(member, dict) and "index" in member:
                    _merge(_at(members, member), member)
                else:
                    members.append(member)
        elif value or held is None:
            whole[name] = value


def _put(whole: dict[str, Json], name: str, value: Json) -> Json:
    whole[name] = value
    return value


def _at(members: list[Json], piece: dict[str, Json]) -> Json:
    """Some servers give every tool call the same index, and only the ids differ."""
    found = next((one for one in reversed(members) if one.get("index") == piece["index"]), None)
    if found is None or (piece.get("id") and found.get("id") not in (None, piece["id"])):
        members.append(found := {})
    return found


def _joined(value: Json) -> Json:
    if isinstance(value, _Text):
        return "".join(value)
    if isinstance(value, dict):
        return {name: _joined(member) for name, member in value.items()}
    return [_joined(member) for member in value] if isinstance(value, list) else value


def _chat(events: list[dict[str, Json]]) -> dict[str, Json]:
    body: dict[str, Json] = {}
    merged: dict[str, Json] = {"choices": []}
    for event in events:
        body |= {name: value for name, value in event.items() if value and name != "obfuscation"}
        if usage := (event.get("x_groq") or {}).get("usage"):
            body["usage"] = usage
        _merge(merged, {"choices": [{"index": 0, **choice} for choice in event.get("choices") or ()]})
    choices = _joined(merged["choices"])
    for choice in choices:
        choice["message"] = {"role": "assistant", "content": None, **(choice.pop("delta", None) or {})}
        for call in choice["message"].get("tool_calls") or ():
            call.pop("index", None)
    return {**body, "object": "chat.completion", "choices": choices}


def _messages(events: list[dict[str, Json]]) -> dict[str, Json]:
    body: dict[str, Json] = {}
    blocks: dict[int, dict[str, Json]] = {}
    for event in events:
        match event:
            case {"type": "message_start", "message": dict(message)}:
                body = message
            case {"type": "content_block_start", "index": index, "content_block": dict(block)}:
                blocks[index] = block
            case {"type": "content_block_delta", "index": index, "delta": {"citation": citation}}:
                _merge(blocks.setdefault(index, {}), {"citations": [citation]})
            case {"type": "content_block_delta", "index": index, "delta": dict(delta)}:
                _merge(blocks.setdefault(index, {}), {name: delta[name] for name in delta if name != "type"})
            case {"type": "message_delta", "delta": dict(delta)}:
                counts = {name: count for name, count in (event.get("usage") or {}).items() if count is not None}
                body |= {**delta, "usage": {**(body.get("usage") or {}), **counts}}
    content = _joined(list(blocks.values()))
    for block in content:
        if arguments := block.pop("partial_json", None):
            block["input"] = json_or_text(arguments)
    return {**body, "content": content or body.get("content") or []}


def _responses(events: list[dict[str, Json]]) -> dict[str, Json]:
    """The last event holds the whole answer. The others matter only when it never came."""
    body: dict[str, Json] = {}
    items: dict[int, Json] = {}
    for event in events:
        match event:
            case {"response": dict(response)}:
                body = response
            case {"output_index": index, "item": dict(item)}:
                items[index] = item
            case {"type": "response.output_text.delta", "output_index": index, "delta": str(delta)}:
                part = {"index": event.get("content_index", 0), "type": "output_text", "text": delta}
                _merge(items.setdefault(index, {"type": "message", "role": "assistant"}), {"content": [part]})
    return {**body, "output": body.get("output") or _joined(list(items.values()))}
