"""Ollama's own API, and Llama's answers to Bedrock's InvokeModel: a flat body, of which a stream sends many."""

from collections.abc import Iterator

from tachograph.capture.models.apis.pieces import joined, merge
from tachograph.capture.models.apis.shape import Body, Shape
from tachograph.model.values import Json

_STREAMED = ("message", "response", "thinking", "generation")


class Flat(Shape):
    def answer(self, body: Body) -> tuple[list[Json], Json] | None:
        if not self.owns(body):
            return None
        text = body.get("response") or body.get("generation")
        message = body.get("message") or {"content": text, "thinking": body.get("thinking")}
        stop = body.get("done_reason") or body.get("stop_reason") or ("stop" if body.get("done") else None)
        return [{**message, "role": "assistant"}], stop

    def owns(self, event: Body) -> bool:
        return "done" in event or "generation" in event

    def assemble(self, events: list[Body]) -> Body:
        body: Body = {}
        merged: Body = {}
        for event in events:
            body |= {name: value for name, value in event.items() if value is not None}
            merge(merged, {name: event[name] for name in _STREAMED if name in event})
        return {**body, **joined(merged)}

    def events(self, body: Body, whole: bool) -> Iterator[Body]:
        yield body

    def usage(self, body: Body) -> Json:
        return {
            "prompt_tokens": body.get("prompt_eval_count", body.get("prompt_token_count")),
            "completion_tokens": body.get("eval_count", body.get("generation_token_count")),
        }
