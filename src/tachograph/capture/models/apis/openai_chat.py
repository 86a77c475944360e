"""OpenAI's chat completions, which most other servers speak too, and its older text completions."""

from collections.abc import Iterator

from tachograph.capture.models.apis.pieces import joined, merge
from tachograph.capture.models.apis.shape import Body, Shape
from tachograph.model.values import Json


class Chat(Shape):
    def answer(self, body: Body) -> tuple[list[Json], Json] | None:
        match body:
            case {"choices": [{"message": dict(message)} as choice, *_]}:
                return [{**message, "role": "assistant"}], choice.get("finish_reason")
            case {"choices": [{"text": str(text)} as choice, *_]}:
                return [{"role": "assistant", "content": text}], choice.get("finish_reason")
            case {"choices": []}:
                return [], None
        return None

    def owns(self, event: Body) -> bool:
        return "choices" in event

    def assemble(self, events: list[Body]) -> Body:
        body: Body = {}
        merged: Body = {"choices": []}
        for event in events:
            body |= {name: value for name, value in event.items() if value and name != "obfuscation"}
            if usage := (event.get("x_groq") or {}).get("usage"):
                body["usage"] = usage
            merge(merged, {"choices": [{"index": 0, **choice} for choice in event.get("choices") or ()]})
        choices = joined(merged["choices"])
        if body.get("object") == "text_completion":
            return {**body, "choices": choices}
        for choice in choices:
            choice["message"] = {"role": "assistant", "content": None, **(choice.pop("delta", None) or {})}
            for call in choice["message"].get("tool_calls") or ():
                call.pop("index", None)
        return {**body, "object": "chat.completion", "choices": choices}

    def events(self, body: Body, whole: bool) -> Iterator[Body]:
        if body.get("object") == "text_completion":
            yield body
            return
        head = {name: value for name, value in body.items() if name != "usage"} | {"object": "chat.completion.chunk"}
        for choice in body["choices"]:
            delta = dict(choice.get("message") or {})
            calls = [{"index": index, **call} for index, call in enumerate(delta.pop("tool_calls", None) or ())]
            place = {"index": choice.get("index", 0), "finish_reason": None}
            yield {**head, "choices": [{**place, "delta": delta}]}
            yield from ({**head, "choices": [{**place, "delta": {"tool_calls": [call]}}]} for call in calls)
            if choice.get("finish_reason"):
                closing = {name: choice[name] for name in choice if name != "message"}
                yield {**head, "choices": [closing | {"delta": {}}]}
        if body.get("usage") and "x_groq" not in body:  # Groq reports it under that name, in a chunk with a choice.
            yield {**head, "choices": [], "usage": body["usage"]}
