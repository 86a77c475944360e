"""OpenAI's Responses API."""

from collections.abc import Iterator

from tachograph.capture.models.apis.pieces import joined, merge
from tachograph.capture.models.apis.shape import Body, Shape
from tachograph.model.values import Json

UNDER_WAY = ("queued", "in_progress")


class Responses(Shape):
    def answer(self, body: Body) -> tuple[list[Json], Json] | None:
        if not isinstance(items := body.get("output"), list):
            return None
        status = (body.get("incomplete_details") or {}).get("reason") or body.get("status")
        return items, None if status in UNDER_WAY else status

    def owns(self, event: Body) -> bool:
        return str(event.get("type")).startswith("response.")

    def assemble(self, events: list[Body]) -> Body:
        """The last event holds the whole answer. The others matter only when it never came."""
        body: Body = {}
        items: dict[int, Json] = {}
        for event in events:
            match event:
                case {"response": dict(response)}:
                    body = response
                case {"output_index": index, "item": dict(item)}:
                    items[index] = item
                case {"type": "response.output_text.delta", "output_index": index, "delta": str(delta)}:
                    part = {"index": event.get("content_index", 0), "type": "output_text", "text": delta}
                    merge(items.setdefault(index, {"type": "message", "role": "assistant"}), {"content": [part]})
        return {**body, "output": body.get("output") or joined(list(items.values()))}

    def events(self, body: Body, whole: bool) -> Iterator[Body]:
        return ({**event, "sequence_number": number} for number, event in enumerate(_events(body, whole)))

    def error_event(self, error: Json) -> Body:
        return {"type": "error", "error": error}


def _events(body: Body, whole: bool) -> Iterator[Body]:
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


def _part(kind: str, text_kind: str, part: Body, place: Body) -> Iterator[Body]:
    field = "refusal" if text_kind == "refusal" else "text"
    yield {"type": f"response.{kind}.added", **place, "part": {**part, field: ""}}
    yield from _text(text_kind, field, part.get(field, ""), place)
    yield {"type": f"response.{kind}.done", **place, "part": part}


def _text(kind: str, field: str, text: str, place: Body) -> Iterator[Body]:
    yield {"type": f"response.{kind}.delta", **place, "delta": text}
    yield {"type": f"response.{kind}.done", **place, field: text}
