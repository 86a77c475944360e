"""What a request sends to a model."""

import msgspec

from tachograph.model.history import History
from tachograph.model.payloads import ModelRequest
from tachograph.model.values import Json

INSTRUCTING = ("system", "developer")
_SYSTEM = ("system", "instructions", "systemInstruction", "system_instruction")


class Sent:
    """A request's messages: its instructions, and then the conversation so far."""

    def __init__(self, request: ModelRequest) -> None:
        rest, self.history = (
            request.input or {},
            History(request.messages or [], getattr(request.messages, "encoded", None)),
        )
        messages = self.history.messages
        if {*map(type, messages)} != {dict}:
            messages = [message if type(message) is dict else {} for message in messages]
        opening = next((n for n, one in enumerate(messages) if one.get("role") not in INSTRUCTING), len(messages))
        self.system = [{"role": "system", "content": rest[name]} for name in _SYSTEM if rest.get(name)]
        self.system += messages[:opening]
        self.instructions = hash(msgspec.json.encode(self.system))
        self.tools = rest.get("tools") or (rest.get("toolConfig") or {}).get("tools")
        self.messages = messages = messages[opening:]
        self.marks = tuple(map(hash, self.history.encoded[opening:]))
        self.news = next((n + 1 for n in reversed(range(len(messages))) if is_the_models(messages[n])), 0)
        """Where the messages begin that follow the model's last words. Those before have usually been seen."""
        self.answer = next((n + 1 for n in reversed(range(self.news)) if not is_the_models(messages[n])), 0)
        """Where those last words begin."""
        before = (request.settings or {}).get("previous_response_id")
        self.predecessor = before if isinstance(before, str) else None
        """The answer that it follows, when it leaves the history with the provider and sends only its news."""

    def digest(self, count: int) -> int:
        """Of the first so many messages."""
        return hash(self.marks[:count])


def is_the_models(message: Json) -> bool:
    return isinstance(message, dict) and (
        message.get("role") in ("assistant", "model")
        or str(message.get("type")).endswith(("_call", "reasoning", "mcp_list_tools", "mcp_approval_request"))
    )
