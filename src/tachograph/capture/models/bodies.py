"""What a rerun has to read or change in a request or an answer, in any vendor's words."""

from collections.abc import Iterator

from tachograph.capture.models.apis import answer_in
from tachograph.capture.models.apis.shape import Body
from tachograph.capture.models.messages import INSTRUCTING
from tachograph.ingest.chat import definitions, steps
from tachograph.model.payloads import ToolCall, ToolResult
from tachograph.model.values import Json

_RUN_BY_THE_PROGRAM = (None, "function", "custom", "shell", "local_shell", "apply_patch", "computer")


def with_system_prompt(body: Body, api: str, prompt: str) -> Body:
    """`api` is the last part of the URL's path."""
    body = {name: value for name, value in body.items() if name != "system_instruction"}
    field = "messages" if "messages" in body else "input"
    if isinstance(body.get(field), list):
        body[field] = [one for one in body[field] if one.get("role") not in INSTRUCTING]
    if api in ("completions", "chat"):
        return body | {field: [{"role": "system", "content": prompt}, *body.get(field, ())]}
    if "contents" in body:
        return body | {"systemInstruction": {"parts": [{"text": prompt}]}}
    if api.startswith("converse"):
        return body | {"system": [{"text": prompt}]}
    return body | {"instructions" if api == "responses" else "system": prompt}


def tools_to_run(body: Body) -> Iterator[str]:
    """The names of the tools on offer that the program runs, and not the provider."""
    offered = body.get("tools") or body.get("functions") or (body.get("toolConfig") or {}).get("tools")
    for tool in definitions(offered) if offered else ():
        is_ours = "input_schema" in tool or tool.get("type") in _RUN_BY_THE_PROGRAM
        if is_ours and (name := (tool.get("function") or tool.get("custom") or tool).get("name") or tool.get("type")):
            yield str(name)


def without_call_ids(message: Json) -> Json:
    """Gemini's calls need no ids, and frameworks that want some make up others on each run."""
    if not (isinstance(message, dict) and isinstance(parts := message.get("parts"), list)):
        return message
    bare = [
        {name: {**value, "id": None} if name.startswith("function") else value for name, value in part.items()}
        for part in parts
    ]
    return {**message, "parts": bare}


def calls_in(messages: list[Json]) -> set[str]:
    return {id for one in messages for step, id in steps(one) if id and isinstance(step, ToolCall)}


def calls_to_run(body: Json) -> tuple[set[str], set[str]]:
    """The ids of an answer's calls: those for the program to run, and those that the provider has run."""
    messages = answer.messages if (answer := answer_in(body)) else []
    ran = {id for one in messages for step, id in steps(one) if id and isinstance(step, ToolResult)}
    return calls_in(messages) - ran, ran
