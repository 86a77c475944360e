"""How each agent asks its hook, and how it wants to be answered.

No answer here approves a call. Silence leaves the user's own permission prompt in force, and an explicit allow would
switch it off. This module imports nothing slow, so that the gate can still answer when all else fails.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, NamedTuple

Moment = Literal["before", "after", "stop", "reply", "prompt", "other"]
SELF_TEST = "tachograph-self-test"
"""The session of a request that is judged and not recorded."""


class Request(NamedTuple):
    moment: Moment
    session: str | None
    tool: str
    arguments: Any
    call_id: str | None
    actor: str | None
    cwd: str | None
    root: str | None
    output: Any
    failed: bool
    text: str | None
    """What the agent said last, or at the moment `prompt`, the user."""
    transcript: str | None
    spent: Any
    """The session's `tokens` and `cost` so far, where the agent itself says."""
    again: bool
    """A stop hook has already sent the agent back once."""
    unattended: bool
    """Nobody would be asked."""
    from_cursor: bool
    """Cursor also runs Claude Code's hooks, and does not enforce their `ask`."""
    timestamp: Any

    @property
    def instant(self) -> int | None:
        """When the event arose, in milliseconds, however that is spelt."""
        from datetime import datetime

        with suppress(ValueError, OverflowError, OSError):
            if isinstance(self.timestamp, str):
                return round(datetime.fromisoformat(self.timestamp).timestamp() * 1000)
        return self.timestamp if isinstance(self.timestamp, int) else None


class Answer(NamedTuple):
    out: str = ""
    err: str = ""
    status: int = 0


def _json(**fields: object) -> Answer:
    return Answer(json.dumps(fields))


def _pre_tool_use(decision: str, reason: str, **more: object) -> Answer:
    fields = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}
    return _json(hookSpecificOutput=fields | more)


def _exit_2(reason: str) -> Answer:
    return Answer(err=reason, status=2)


class Dialect(NamedTuple):
    """An ability that is None is one that the agent lacks, or does not enforce."""

    deny: Callable[[str], Answer]
    silence: Answer = Answer()
    ask: Callable[[str], Answer] | None = None
    warn: Callable[[str], Answer] | None = None
    rewrite: Callable[[str, Any], Answer] | None = None
    send_back: Callable[[str], Answer] | None = None
    tell: Callable[[str], Answer] | None = None
    """Shows the user a message when the agent stops."""
    joins_replies: bool = False
    """Its last reply comes with all the others of the turn."""
    hides_input: bool = False
    """It tells its hook neither a command's folder nor what it later types into that command."""
    shares_hooks: bool = False
    """Copilot CLI runs Claude Code's hooks after its own, so one event may come under both names."""
    session: Callable[[Request], str | None] = lambda request: request.session
    """The id that its transcript has."""
    transcript: tuple[str, str, str] | None = None
    """Where that is, if requests do not say: a variable that names a folder, its default, and the path inside."""


DIALECTS = {
    "claude-code": Dialect(
        shares_hooks=True,
        deny=lambda reason: _pre_tool_use("deny", reason),
        ask=lambda reason: _pre_tool_use("ask", reason),
        warn=lambda reason: _json(systemMessage=reason),
        rewrite=lambda reason, arguments: _pre_tool_use("ask", reason, updatedInput=arguments),
        tell=lambda reason: _json(systemMessage=reason),
        send_back=lambda reason: _json(decision="block", reason=reason),
    ),
    "codex": Dialect(
        hides_input=True,
        tell=lambda reason: _json(systemMessage=reason),
        deny=lambda reason: _pre_tool_use("deny", reason),
        send_back=lambda reason: _json(decision="block", reason=reason),
    ),
    "gemini-cli": Dialect(
        joins_replies=True,
        tell=lambda reason: _json(systemMessage=reason),
        deny=lambda reason: _json(decision="deny", reason=reason),
        warn=lambda reason: _json(systemMessage=reason),
        rewrite=lambda reason, arguments: _json(systemMessage=reason, hookSpecificOutput={"tool_input": arguments}),
        send_back=lambda reason: _json(decision="deny", reason=reason),
    ),
    "copilot-cli": Dialect(
        shares_hooks=True,
        deny=lambda reason: _json(permissionDecision="deny", permissionDecisionReason=reason),
        ask=lambda reason: _json(permissionDecision="ask", permissionDecisionReason=reason),
        rewrite=lambda _, arguments: _json(modifiedArgs=arguments),
        send_back=lambda reason: _json(decision="block", reason=reason),
        transcript=("COPILOT_HOME", "~/.copilot", "session-state/{id}/events.jsonl"),
    ),
    "cursor": Dialect(
        deny=lambda reason: _json(permission="deny", user_message=reason, agent_message=reason),
        silence=_json(),
        rewrite=lambda _, arguments: _json(updated_input=arguments),
        send_back=lambda reason: _json(followup_message=reason),
    ),
    "cline": Dialect(
        deny=lambda reason: _json(cancel=True, errorMessage=reason),
        silence=_json(cancel=False),
        # The editor gives no call ids, and its log names the tools otherwise, so the two cannot be joined.
        session=lambda request: request.session and request.session + ("" if request.call_id else "~hook"),
        transcript=("CLINE_DATA_DIR", "~/.cline/data", "sessions/{id}/{id}.messages.json"),
    ),
    "opencode": Dialect(deny=_exit_2),
    "amazon-q": Dialect(deny=_exit_2),
    "openhands": Dialect(
        deny=lambda reason: _json(decision="deny", reason=reason)._replace(err=reason, status=2),
        send_back=lambda reason: _json(decision="deny", reason=reason)._replace(err=reason, status=2),
        session=lambda request: request.session and request.session.replace("-", ""),
        transcript=("OPENHANDS_CONVERSATIONS_DIR", "~/.openhands/conversations", "{id}/base_state.json"),
    ),
}

_ALIASES = {"claude": "claude-code", "gemini": "gemini-cli", "copilot": "copilot-cli", "amazonq": "amazon-q"}
_MOMENTS: dict[str, Moment] = {
    **dict.fromkeys(("posttooluse", "posttoolusefailure", "aftertool", "toolresult"), "after"),
    **dict.fromkeys(("stop", "subagentstop", "afteragent", "agentstop"), "stop"),
    "afteragentresponse": "reply",
    **dict.fromkeys(("sessionstart", "sessionend", "notification", "precompact"), "other"),
    **dict.fromkeys(("userpromptsubmit", "userpromptsubmitted", "beforesubmitprompt", "beforeagent"), "prompt"),
}


def agent_name(typed: str) -> str:
    name = typed.strip().lower().replace("_", "-").replace(" ", "-")
    return _ALIASES.get(name, name)


def read_request(data: bytes, moment: Moment | None) -> Request:
    """The agents' field names do not clash, so one reader serves them all. Raises ValueError."""
    given = json.loads(data)
    if not isinstance(given, dict):
        raise ValueError("it is not a JSON object")
    for inner in (given.get("preToolUse"), given.get("postToolUse")):  # Cline
        given |= inner if isinstance(inner, dict) else {}
    for typed in (given.get("tool_call"), given.get("tool_result")):  # Cline's command line
        if isinstance(typed, dict):
            given |= {"tool_name": typed.get("name"), "tool_input": typed.get("input"), "tool_use_id": typed.get("id")}
            given |= {"tool_response": typed.get("output"), "error": typed.get("error")}
    if isinstance(context := given.get("sessionContext"), dict):  # The same, whose main agent has an id too.
        given["session_id"] = context.get("rootSessionId")
        given["agent_id"] = given.get("parent_agent_id") and given.get("agent_id")

    def first(*names: str) -> Any:
        return next((given[name] for name in names if given.get(name) is not None), None)

    def text(*names: str) -> str | None:
        value = first(*names)
        return value.encode(errors="replace").decode() if isinstance(value, str) and value else None

    event = (text("hook_event_name", "hookName", "event_type") or "").lower().replace("_", "")
    moment = moment or _MOMENTS.get(event) or ("after" if "toolResult" in given else "before")
    tool, arguments = text("tool_name", "toolName"), first("tool_input", "toolArgs", "parameters")
    if not tool and "command" in given:  # Cursor's shell event
        tool, arguments = "Shell", {"command": given["command"]}
    if not tool and moment in ("before", "after"):
        raise ValueError("it names no tool")
    roots = first("workspace_roots", "workspaceRoots")
    root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else None
    output = first("tool_response", "toolResult", "tool_output", "tool_result", "result", "error", "error_message")
    return Request(
        moment=moment,
        session=text("session_id", "sessionId", "conversation_id", "taskId"),
        tool=tool or "",
        arguments=arguments,
        call_id=text("tool_use_id"),
        actor=text("agent_id"),
        cwd=text("cwd", "working_dir") or root,
        root=root,
        output=output,
        failed=bool(first("error", "error_message")) or given.get("success") is False,
        text=text("prompt") if moment == "prompt" else text("last_assistant_message", "prompt_response", "text"),
        transcript=text("transcript_path", "transcriptPath"),
        spent=given.get("spent"),
        again=bool(first("stop_hook_active", "loop_count")),
        unattended=given.get("permission_mode") in ("bypassPermissions", "dontAsk"),
        from_cursor="cursor_version" in given,
        timestamp=given.get("timestamp"),
    )
