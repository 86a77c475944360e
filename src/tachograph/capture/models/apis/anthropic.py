"""Anthropic's messages, also as Bedrock and Vertex serve them."""

from collections.abc import Iterator

from tachograph.capture.models.apis.pieces import joined, merge
from tachograph.capture.models.apis.shape import Body, Shape
from tachograph.ingest.containers import json_or_text
from tachograph.model.values import Json, text_of


class Messages(Shape):
    def answer(self, body: Body) -> tuple[list[Json], Json] | None:
        blocks = body.get("content")
        return ([{"role": "assistant", "content": blocks}], body.get("stop_reason")) if type(blocks) is list else None

    def owns(self, event: Body) -> bool:
        return event.get("type") == "message_start"

    def assemble(self, events: list[Body]) -> Body:
        body: Body = {}
        blocks: dict[int, Body] = {}
        for event in events:
            match event:
                case {"type": "message_start", "message": dict(message)}:
                    body = message
                case {"type": "content_block_start", "index": index, "content_block": dict(block)}:
                    blocks[index] = block
                case {"type": "content_block_delta", "index": index, "delta": {"citation": citation}}:
                    merge(blocks.setdefault(index, {}), {"citations": [citation]})
                case {"type": "content_block_delta", "index": index, "delta": dict(delta)}:
                    merge(blocks.setdefault(index, {}), {name: delta[name] for name in delta if name != "type"})
                case {"type": "message_delta", "delta": dict(delta)}:
                    counts = {name: count for name, count in (event.get("usage") or {}).items() if count is not None}
                    body |= {**delta, "usage": {**(body.get("usage") or {}), **counts}}
        content = joined(list(blocks.values()))
        for block in content:
            if arguments := block.pop("partial_json", None):
                block["input"] = json_or_text(arguments)
        return {**body, "content": content or body.get("content") or []}

    def events(self, body: Body, whole: bool) -> Iterator[Body]:
        stop = {name: body[name] for name in body if name.startswith("stop_")}
        yield {"type": "message_start", "message": {**body, "content": [], **dict.fromkeys(stop)}}
        for index, block in enumerate(body["content"]):
            texts = [name for name in ("text", "thinking", "signature") if isinstance(block.get(name), str)]
            empty: Body = dict.fromkeys(texts, "")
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

    def error_event(self, error: Json) -> Body:
        return {"type": "error", "error": error}
