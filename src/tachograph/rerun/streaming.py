"""Turns a recorded answer back into a stream. It is the reverse of `capture.streams.assemble`."""

from collections.abc import Iterator

import msgspec

from tachograph.model.values import Json, text_of

_Events = Iterator[dict[str, Json]]


def stream_of(body: dict[str, Json], *, whole: bool = True) -> bytes:
    """Server-sent events. A stream that was not `whole` stops short of its closing events, as it did."""
    error, body = body.get("error"), {name: value for name, value in body.items() if name != "error"}
    if "choices" in body:
        events = [*_chat(body), *([{"error": error}] if error else [])]
        return b"".join(b"data: %s\n\n" % msgspec.json.encode(one) for one in events) + b"data: [DONE]\n\n" * whole
    if body.get("status") == "failed":
        body["error"], error = error, None
    events = [*(_responses if "output" in body else _messages)(body, whole)]
    events += [{"type": "error", "error": error}] if error else []
    if "output" in body:
        events = [{**event, "sequence_number": number} for number, event in enumerate(events)]
    return b"".join(b"event: %s\ndata: %s\n\n" % (one["type"].encode(), msgspec.json.encode(one)) for one in events)


def _chat(body: dict[str, Json]) -> _Events:
    head = {name: value for name, value in body.items() if name != "usage"} | {"object": "chat.completion.chunk"}
    for choice in body["choices"]:
        delta = dict(choice.get("message") or {})
        calls = [{"index": index, **call} for index, call in enumerate(delta.pop("tool_calls", None) or ())]
        place = {"index": choice.get("index", 0), "finish_reason": None}
        yield {**head, "choices": [{**place, "delta": delta}]}
        yield from ({**head, "choices": [{**place, "delta": {"tool_calls": [call]}}]} for call in calls)
        if choice.get("finish_reason"):
            yield {**head, "choices": [{name: choice[name] for name in choice if name != "message"} | {"delta": {}}]}
    if body.get("usage") and "x_groq" not in body:  # Groq reports it under that name, in a chunk with a choice.
        yield {**head, "choices": [], "usage": body["usage"]}


def _messages(body: dict[str, Json], whole: bool) -> _Events:
    stop = {name: body[name] for name in body if name.startswith("stop_")}
    yield {"type": "message_start", "message": {**body, "content": [], **dict.fromkeys(stop)}}
    for index, block in enumerate(body.get("content") or ()):
        texts = [name for name in ("text", "thinking", "signature") if isinstance(block.get(name), str)]
        empty: dict[str, Json] = dict.fromkeys(texts, "")
        deltas = [{"type": f"{name}_delta", name: block[name]} for name in texts]
        if block.get("input"):
            empty["input"] = {}
            deltas.append({"type": "input_json_delta", "partial_json": text_of(block["input"])})
        if isinstance(block.get("citations"), list):
            empty["citations"] = []
            deltas += ({"type": "citations_delta", "citation": citation} for citation in block["citations"])
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        if whole or index < len(body["content"]) - 1:
            yield {"type": "content_block_stop", "index": index}
    if whole:
        yield {"type": "message_delta", "delta": stop, "usage": body.get("usage") or {}}
        yield {"type": "message_stop"}


def _responses(body: dict[str, Json], whole: bool) -> _Events:
    opening: Json = {**body, "status": "in_progress", "output": [], "usage": None}
    yield {"type": "response.created", "response": opening}
    yield {"type": "response.in_progress", "response": opening}
    for index, item in enumerate(body["output"]):
        kinds = {"message": "content", "reasoning": "summary", "function_call": "arguments"}
        field = kinds.get(item.get("type"), "")
        empty = {field: type(item[field])()} if item.get(field) else {}
        yield {"type": "response.output_item.added", "output_index": index, "item": item | empty}
        place = {"output_index": index, "item_id": item.get("id")}
        if "arguments" in empty:
            yield from _text("function_call_arguments", "arguments", item["arguments"], {**place, "name": item["name"]})
        for number, part in enumerate(item["content"] if "content" in empty else ()):
            yield from _part("content_part", part.get("type"), part, {**place, "content_index": number, "logprobs": []})
        for number, part in enumerate(item["summary"] if "summary" in empty else ()):
            yield from _part(
                "reasoning_summary_part", "reasoning_summary_text", part, {**place, "summary_index": number}
            )
        if whole or index < len(body["output"]) - 1:
            yield {"type": "response.output_item.done", "output_index": index, "item": item}
    if whole:
        yield {"type": f"response.{body.get('status') or 'completed'}", "response": body}


def _part(kind: str, text_kind: str, part: dict[str, Json], place: dict[str, Json]) -> _Events:
    field = "refusal" if text_kind == "refusal" else "text"
    yield {"type": f"response.{kind}.added", **place, "part": {**part, field: ""}}
    yield from _text(text_kind, field, part.get(field, ""), place)
    yield {"type": f"response.{kind}.done", **place, "part": part}


def _text(kind: str, field: str, text: str, place: dict[str, Json]) -> _Events:
    yield {"type": f"response.{kind}.delta", **place, "delta": text}
    yield {"type": f"response.{kind}.done", **place, field: text}
