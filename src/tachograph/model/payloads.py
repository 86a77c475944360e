"""What an event can say. A payload's tag is the event's kind.

Payloads hold what was observed. Whether a call failed, or a prompt drifted, is concluded later.
"""

import re
from typing import Literal, TypeAlias, get_args

from msgspec import Struct

from tachograph.model.usage import Usage
from tachograph.model.values import Json

LEFT_OUT = re.compile(r"\[left out: \d+ characters, [0-9a-f]{8}\]")
"""What stands for content that a recording was told not to keep. A `Gap` declares it."""
REWRITTEN = "rewritten in the log"
"""The label of a `Note` that names an `event` which its log no longer holds as it was, and gives what it is `now`."""


def _snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


class Payload(Struct, frozen=True, omit_defaults=True, tag_field="kind", tag=_snake_case):
    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class Raised(Struct, frozen=True, omit_defaults=True):
    """An exception."""

    type: str
    message: str = ""
    traceback: str | None = None

    @classmethod
    def of(cls, error: BaseException) -> "Raised":
        import traceback  # Slow to import, and most programs never get here.

        kind = type(error)
        name = kind.__qualname__ if kind.__module__ == "builtins" else f"{kind.__module__}.{kind.__qualname__}"
        return cls(name, str(error), "".join(traceback.format_exception(error)))

    def __str__(self) -> str:
        return f"{self.type}: {self.message}" if self.message else self.type


class UserMessage(Payload, frozen=True):
    """What the person said. Text that a harness puts in the user's role is `Context`."""

    text: str = ""
    attachments: Json = None


class Reply(Payload, frozen=True):
    """What the agent said."""

    text: str = ""
    final: bool | None = None
    """True when the agent declared this its answer and its work done."""
    reasoning: str | None = None


class Reasoning(Payload, frozen=True):
    """What the model thought without saying it."""

    text: str = ""


class SystemPrompt(Payload, frozen=True):
    """The operator's instructions to this actor from now on."""

    text: str = ""
    adds: bool | None = None
    """True when it adds to the earlier instructions instead of replacing them."""
    metadata: Json = None


class Context(Payload, frozen=True):
    """Content put before the model that neither the user nor a tool call gave: retrieval, memory, a hook."""

    source: str = ""
    content: Json = None
    reasoning: str | None = None


class Decision(Payload, frozen=True):
    """What the agent chose to do next, and why."""

    action: str = ""
    input: Json = None
    reasoning: str | None = None


class ToolDefinitions(Payload, frozen=True):
    """The tools on offer to this actor from now on, as the source describes them."""

    tools: Json = None
    server: str | None = None


class ToolCall(Payload, frozen=True):
    name: str = ""
    arguments: Json = None
    cwd: str | None = None
    reasoning: str | None = None


class ToolResult(Payload, frozen=True):
    output: Json = None
    """What the model was shown."""
    is_error: bool | None = None
    exit_code: int | None = None
    status_code: int | None = None
    raised: Raised | None = None
    seconds: float | None = None
    """How long the tool ran, where that was measured. The gap between two log lines can include a wait for the user."""
    agent: str | None = None
    """The actor that this call handed work to."""
    name: str | None = None
    detail: Json = None
    """Whatever else the source knows about the result."""
    via: str | None = None
    """The wrapper of ours that the call ran through, such as `decorator`. Only such a call can be stood in for."""


class ModelRequest(Payload, frozen=True):
    """A call to a model. `Session.history` gives the whole list of messages that it sent."""

    model: str | None = None
    provider: str | None = None
    messages: list[Json] | None = None
    """The messages that the request named by `continues` did not hold."""
    continues: str | None = None
    layout: list[tuple[int, int]] | None = None
    """The whole history, as slices of that request's history followed by `messages`."""
    settings: dict[str, Json] | None = None
    input: Json = None
    """The rest of the request."""
    reasoning: str | None = None


class ModelResponse(Payload, frozen=True):
    model: str | None = None
    provider: str | None = None
    response_id: str | None = None
    """The provider's id. A response that several sessions hold is billed once."""
    usage: Usage | None = None
    output: Json = None
    stop_reason: str | None = None
    raised: Raised | None = None
    seconds: float | None = None
    summed: bool | None = None
    """True when the usage is the total of several requests, and so says nothing of the size of any one."""


class Handoff(Payload, frozen=True):
    """One agent gives work to another."""

    to: str = ""
    text: str = ""


class Guardrail(Payload, frozen=True):
    """A check, by a person or a program, on something that the agent meant to do."""

    action: str = ""
    allowed: bool = False
    intent: str | None = None
    reason: str | None = None
    by: str | None = None
    detail: Json = None


class Error(Payload, frozen=True):
    """A fault outside any one tool call."""

    action: str = ""
    detail: Json = None
    raised: Raised | None = None
    fatal: bool | None = None
    """True when it ended the agent's work."""
    reasoning: str | None = None


class Interrupt(Payload, frozen=True):
    """Someone stopped the agent."""

    text: str = ""


class Compaction(Payload, frozen=True):
    """The history was shortened to fit the model's context."""

    trigger: str | None = None
    tokens_before: int | None = None


class Snapshot(Payload, frozen=True):
    """The state of the world that the agent works on, or a digest of it, as the host program saw it."""

    state: Json = None


class Telemetry(Payload, frozen=True):
    """What the agent's process was using at this moment, such as `memory_mb`."""

    readings: dict[str, Json] | None = None


class End(Payload, frozen=True):
    """The source's own word on how the session ended."""

    status: Literal["completed", "failed", "interrupted"] = "completed"
    reason: str | None = None


class Title(Payload, frozen=True):
    text: str = ""


class Identity(Payload, frozen=True):
    """Whom the session serves and what runs it, in the program's own words. A later one adds to the earlier."""

    user: str | None = None
    tags: tuple[str, ...] = ()
    metadata: Json = None
    version: str | None = None
    """The release of the program or of its prompt."""


class Score(Payload, frozen=True):
    """Someone's rating of the session, such as a thumbs-down or an evaluation's mark."""

    name: str = ""
    value: bool | float | str | None = None
    reason: str | None = None
    by: str | None = None


class Note(Payload, frozen=True):
    """Bookkeeping that is known, and kept, but is not a step of the agent's work."""

    label: str = ""
    data: Json = None


class Gap(Payload, frozen=True):
    """Something belongs here that could not be recorded or read."""

    lost: int = 1
    reason: str = ""


class Hold(Payload, frozen=True):
    """Someone forbade erasing or pruning the session, or lifted that."""

    active: bool = True
    reason: str | None = None


class Dismissal(Payload, frozen=True):
    """A person marked a finding as not useful, or took that back."""

    finding: str = ""
    active: bool = True
    reason: str | None = None


class Erasure(Payload, frozen=True):
    """The sealed note that content was erased from earlier events."""

    whole: bool = False
    """True if every earlier event lost all its content."""
    commitments: list[tuple[int, str]] = []
    """Otherwise, the sequence of each event that lost some, with the commitment to what it now holds."""
    reason: str | None = None
    secrets: bool | None = None
    """True if only secrets that were recognised late were taken out. The session is then as if redacted in time."""


class Erased(Payload, frozen=True):
    """What stands in for content that was erased."""

    was: str = ""
    """The kind of event."""


class Unknown(Payload, frozen=True):
    """A record that no mapping knows, kept as it came."""

    record: Json = None


AnyPayload: TypeAlias = (
    UserMessage
    | Reply
    | Reasoning
    | SystemPrompt
    | Context
    | Decision
    | ToolDefinitions
    | ToolCall
    | ToolResult
    | ModelRequest
    | ModelResponse
    | Handoff
    | Guardrail
    | Error
    | Interrupt
    | Compaction
    | Snapshot
    | Telemetry
    | End
    | Title
    | Identity
    | Score
    | Note
    | Gap
    | Hold
    | Dismissal
    | Erasure
    | Erased
    | Unknown
)

KINDS: dict[str, type[Payload]] = {str(kind.__struct_config__.tag): kind for kind in get_args(AnyPayload)}
