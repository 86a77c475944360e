"""Bedrock's Converse API. Amazon's own models answer InvokeModel in the same shape."""

from collections.abc import Iterator

from tachograph.capture.models.apis.pieces import joined, merge
from tachograph.capture.models.apis.shape import Body, Shape
from tachograph.ingest.containers import json_or_text
from tachograph.model.values import Json, text_of


class Converse(Shape):
    def answer(self, body: Body) -> tuple[list[Json], Json] | None:
        match body:
            case {"output": {"message": dict(message)}}:
                return [message], body.get("stopReason")
        return None

    def owns(self, event: Body) -> bool:
        return "messageStart" in event

    def assemble(self, events: list[Body]) -> Body:
        body: Body = {}
        blocks: dict[int, Body] = {}
        for event in events:
            match event:
                case {"contentBlockStart": {"start": dict(piece)} as fields} | {
                    "contentBlockDelta": {"delta": dict(piece)} as fields
                }:
                    merge(blocks.setdefault(fields.get("contentBlockIndex", 0), {}), piece)
                case {"messageStop": dict(fields)} | {"metadata": dict(fields)}:
                    body |= {name: value for name, value in fields.items() if name != "p"}  # That is padding.
        content = joined(list(blocks.values()))
        for block in content:
            if call := block.get("toolUse"):
                call["input"] = json_or_text(call.get("input") or "{}")
            if "text" in (thought := block.get("reasoningContent") or {}):
                block["reasoningContent"] = {"reasoningText": thought}
        return {"output": {"message": {"role": "assistant", "content": content}}, **body}

    def events(self, body: Body, whole: bool) -> Iterator[Body]:
        yield {"messageStart": {"role": "assistant"}}
        for index, block in enumerate(body["output"]["message"].get("content") or ()):
            place, deltas = {"contentBlockIndex": index}, [block]
            if call := block.get("toolUse"):
                start = {name: value for name, value in call.items() if name != "input"}
                yield {"contentBlockStart": {**place, "start": {"toolUse": start}}}
                deltas = [{"toolUse": {"input": text_of(call.get("input"))}}]
            elif thought := (block.get("reasoningContent") or {}).get("reasoningText"):
                deltas = [{"reasoningContent": {name: value}} for name, value in thought.items()]
            yield from ({"contentBlockDelta": {**place, "delta": delta}} for delta in deltas)
            yield {"contentBlockStop": place}
        if whole:
            yield {"messageStop": {"stopReason": body.get("stopReason")}}
            yield {"metadata": {name: value for name, value in body.items() if name not in ("output", "stopReason")}}

    def usage(self, body: Body) -> Json:
        count = (body.get("usage") or {}).get
        return {
            "input_tokens": count("inputTokens"),
            "output_tokens": count("outputTokens"),
            "cache_read_input_tokens": count("cacheReadInputTokens", count("cacheReadInputTokenCount")),
            "cache_creation_input_tokens": count("cacheWriteInputTokens", count("cacheWriteInputTokenCount")),
        }
