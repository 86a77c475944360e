"""Google's generateContent, on the Gemini API and on Vertex."""

from collections.abc import Iterator

from tachograph.capture.models.apis.shape import Body, Shape
from tachograph.model.usage import known_sum
from tachograph.model.values import Json

_CHUNKS = "streamedAs"
"""For each chunk of a stream, the place and the length of its parts. Google's SDK puts each chunk in its history as a
message, so a rerun has to cut the answer in the same places."""


class Gemini(Shape):
    def answer(self, body: Body) -> tuple[list[Json], Json] | None:
        match body:
            case {"candidates": [dict(candidate), *_]}:
                return [{"parts": _parts(candidate), "role": "model"}], candidate.get("finishReason")
            case {"promptFeedback": dict(feedback)}:
                return [], feedback.get("blockReason")
        return None

    def owns(self, event: Body) -> bool:
        return "candidates" in event or "promptFeedback" in event

    def assemble(self, events: list[Body]) -> Body:
        body: Body = {}
        candidate: Body = {}
        parts: list[tuple[Body, list[str]]] = []
        chunks: list[list[list[int]]] = []
        for event in events:
            body |= event
            for piece in (event.get("candidates") or ())[:1]:
                candidate |= piece
                chunks.append([])
                for part in _parts(piece):
                    if not (parts and _goes_on(parts[-1][0], part)):
                        parts.append((part, []))
                    parts[-1][1].append(text := part.get("text") or "")
                    chunks[-1].append([len(parts) - 1, len(text)])
        whole = [{**part, "text": "".join(texts)} if "text" in part else part for part, texts in parts]
        content = {"role": "model", "parts": whole}
        return {**body, "candidates": [{**candidate, "content": content}], _CHUNKS: chunks} if chunks else body

    def events(self, body: Body, whole: bool) -> Iterator[Body]:
        last = {name: value for name, value in body.items() if name != _CHUNKS}
        if not (chunks := body.get(_CHUNKS)):
            yield last
            return
        candidate = body["candidates"][0]
        rest = [dict(part) for part in _parts(candidate)]
        head: Body = {name: last[name] for name in ("modelVersion", "responseId") if name in last}
        last_chunk = {place: number for number, chunk in enumerate(chunks) for place, _ in chunk}
        for number, chunk in enumerate(chunks):
            # Redaction can have changed a text's length, so its last piece takes what is left.
            parts = [_cut(rest[place], None if last_chunk[place] == number else length) for place, length in chunk]
            content = {"content": {"role": "model", "parts": parts}}
            closing = number == len(chunks) - 1
            yield {**last, "candidates": [candidate | content]} if closing else {**head, "candidates": [content]}

    def usage(self, body: Body) -> Json:
        count = (body.get("usageMetadata") or {}).get
        return {
            "prompt_tokens": known_sum(map(count, ("promptTokenCount", "toolUsePromptTokenCount"))),
            "completion_tokens": known_sum(map(count, ("candidatesTokenCount", "thoughtsTokenCount"))),
            "cached_tokens": count("cachedContentTokenCount"),
            "reasoning_tokens": count("thoughtsTokenCount"),
        }


def _parts(candidate: Body) -> list[Body]:
    return (candidate.get("content") or {}).get("parts") or []


def _goes_on(before: Body, part: Body) -> bool:
    return "text" in before and "text" in part and {**before, "text": ""} == {**part, "text": ""}


def _cut(part: Body, length: int | None) -> Body:
    if not isinstance(text := part.get("text"), str):
        return part
    piece = text[:length]
    part["text"] = text[len(piece) :]
    return {**part, "text": piece}
