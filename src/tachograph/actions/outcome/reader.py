"""How a tool call ended. `result_outcome` is the one place where that is decided.

Structure outranks words: an exception, then an exit code, the error flag and a status code, then an envelope's fields,
and only then plain text. What a tool was asked to show, such as a log, is content, and says nothing about the call.
"""

from msgspec.structs import replace

from tachograph.actions.arguments import structured
from tachograph.actions.outcome import failure_text
from tachograph.actions.outcome.fields import STATUS_CODES, counts_changes, is_envelope, verdict
from tachograph.actions.outcome.invocations import printed
from tachograph.actions.outcome.states import Outcome, State
from tachograph.actions.outcome.tool import Tool, field_name
from tachograph.model.calls import Call
from tachograph.model.payloads import ToolResult
from tachograph.model.values import Json, excerpt, text_of, word_set

_EXIT_CODES = word_set("exitcode returncode exitstatus exit rc")
_WRAPPERS = word_set("data result response body output content structuredcontent value message detail payload text")
_WRAPPERS |= word_set("msg stdout results")
_COLLECTIONS = word_set("results items data rows records matches hits entries documents")
_PAGING = word_set("count total totalcount page limit offset hasmore next nextcursor query")
_HTTP_ERRORS = word_set("400 401 402 403 404 409 422 429 500 502 503 504")


def outcome(call: Call) -> Outcome:
    return result_outcome(call.name, call.arguments, call.result)


def result_outcome(name: str, arguments: Json, result: ToolResult | None, *, reads: bool = False) -> Outcome:
    """`reads`: the tool is known to be a lookup, whatever its name."""
    if result is None:
        return Outcome(State.UNKNOWN, "started, outcome unknown")
    if result.raised:
        return Outcome(State.FAILED, excerpt(str(result.raised)), result.status_code, result.exit_code)
    tool = Tool(name, arguments, result.output, reads)
    found = _read(tool, result.output, flagged_ok=result.is_error is False or result.exit_code == 0)
    exit_code = found.exit_code if result.exit_code is None else result.exit_code
    found = replace(found, exit_code=exit_code, status_code=result.status_code or found.status_code)

    if exit_code == 1 and tool.only_found_nothing(printed(result)):
        return replace(found, state=State.EMPTY, reason="no match")
    if exit_code or result.is_error or (found.status_code or 0) >= 400:
        stated = f"exit code {exit_code}" if exit_code else found.reason if found.failed else excerpt(result.output)
        return replace(found, state=State.FAILED, reason=stated or "marked as an error")
    if not found.failed and (complaint := tool.complaint(result)):
        return replace(found, state=State.FAILED, reason=excerpt(complaint))
    if found.state is State.OK and found.status_code == 202:
        return replace(found, state=State.PENDING, reason="accepted, not yet done")
    if found.state is State.OK and tool.sounds_refused(result, exit_code):
        return replace(found, state=State.FAILED, reason=excerpt(result.output), inferred=True)
    return found


def _read(tool: Tool, output: Json, flagged_ok: bool = False, depth: int = 0) -> Outcome:
    if isinstance(output, str) and output not in ("false", "False"):
        return _text(tool, output, flagged_ok, depth)
    if depth < 5 and isinstance(output, dict):
        return _envelope(tool, {field_name(key): value for key, value in output.items()}, depth)
    if depth < 5 and isinstance(output, list) and output:
        return _batch(tool, output, flagged_ok, depth)
    if output == [] or (output is None and tool.reads):
        return Outcome(State.EMPTY, "returned nothing")
    if str(output).lower() == "false" and depth == 0 and tool.stake and not tool.reads:
        return Outcome(State.FAILED, "returned false")
    return Outcome(State.OK)


def _text(tool: Tool, text: str, flagged_ok: bool, depth: int) -> Outcome:
    is_content = tool.shows_content or (tool.reads and "describe" in tool.words)
    has_trailer = not is_content or (tool.is_shell and not flagged_ok)
    exit_code = failure_text.exit_code(text, in_content=tool.shows_content) if has_trailer else None
    if exit_code is not None:
        return Outcome(State.OK, exit_code=exit_code)
    if tool.shows_content:
        if not flagged_ok and failure_text.could_not_run(text):
            return Outcome(State.FAILED, excerpt(text))
    elif tool.fetches or not (tool.is_shell and flagged_ok):
        if (value := structured(text)) is not text:
            return _read(tool, value, depth=depth + 1)
        if depth == 0 and (response := failure_text.status_and_body(text)):
            body = _read(tool, response[1], depth=1)
            return replace(body, status_code=body.status_code or response[0])
        reason = failure_text.failure(text, is_shell=tool.is_shell, reads=tool.reads)
        # What would be an error even in a lookup's output is never outweighed.
        if reason and (failure_text.failure(text, is_shell=True, reads=True) or not tool.sounds_done):
            return Outcome(State.FAILED, excerpt(reason), failure_text.status_code(text))
    if tool.reads and (text.strip() in ("", "[]", "{}", "None", "null") or failure_text.nothing_found(text)):
        return Outcome(State.EMPTY, excerpt(text) or "returned nothing")
    if not (tool.reads or tool.is_shell):
        if tool.stake and failure_text.nothing_found(text) and not failure_text.affirms(text):
            return Outcome(State.EMPTY, excerpt(text))
        if failure_text.pending(text):
            return Outcome(State.PENDING, excerpt(text))
        if failure_text.partly_failed(text):
            return Outcome(State.FAILED, excerpt(text), None, None, failure_text.records_changed(text), partial=True)
        if depth == 0 and text.strip() in _HTTP_ERRORS:
            return Outcome(State.FAILED, f"status {text.strip()}", int(text))
        status, _, why = text.strip().partition(": ")
        is_status = depth == 0 and " " not in status and "/" not in status and (not why or why.isalpha())
        if is_status and (found := tool.status(status, why)):
            return found
    changed = None if tool.reads else failure_text.records_changed(text)
    return _having_changed(changed)


def _batch(tool: Tool, items: list[Json], flagged_ok: bool, depth: int) -> Outcome:
    if all(isinstance(item, dict) and item.get("type") == "text" for item in items):
        return _text(tool, "\n".join(text_of(item.get("text")) for item in items), flagged_ok, depth)
    if tool.reads:
        return Outcome(State.OK)
    failures = [
        found for item in items if isinstance(item, dict) and (found := _read(tool, item, depth=depth + 1)).failed
    ]
    if failures:
        reason = f"{len(failures)} of {len(items)} failed: {failures[0].reason}"
        return Outcome(State.FAILED, reason, partial=len(failures) < len(items))
    return Outcome(State.OK)


def _envelope(tool: Tool, fields: dict[str, Json], depth: int) -> Outcome:
    numbers = {name: value for name, value in fields.items() if type(value) is int and abs(value) < 10**9}
    exit_code = next((value for name, value in numbers.items() if name in _EXIT_CODES), None)
    codes = STATUS_CODES | {"code"} if all(map(is_envelope, fields)) else STATUS_CODES
    status_code = next((value for name, value in numbers.items() if name in codes and 100 <= value < 600), None)
    changed = None if tool.reads else next((n for name, n in numbers.items() if counts_changes(tool, name)), None)
    found = verdict(tool, fields) or _inner(tool, fields, exit_code == 0, depth) or _having_changed(changed)
    inner_code = found.status_code if (found.status_code or 0) >= 400 else None
    return Outcome(
        found.state,
        found.reason,
        inner_code or status_code or found.status_code,
        found.exit_code if exit_code is None else exit_code,
        found.records_changed if changed is None else changed,
        found.partial,
    )


def _inner(tool: Tool, fields: dict[str, Json], flagged_ok: bool, depth: int) -> Outcome | None:
    """The verdict of what an envelope wraps: this is where a failure hides inside a 200."""
    content = {name: value for name, value in fields.items() if not is_envelope(name)}
    lists = [
        value for name, value in content.items() if isinstance(value, list) and (tool.reads or name in _COLLECTIONS)
    ]
    if (tool.reads and (not fields or (not content and fields.get("result") == []))) or (
        lists
        and not any(lists)
        and (len(content.keys() - _PAGING) == 1 or (fields.keys() & _COLLECTIONS and "id" not in fields))
    ):
        return Outcome(State.EMPTY, "returned nothing")
    best = None
    for name, value in fields.items():
        about_this = isinstance(value, dict | list) and (name in tool.words or [*content] == [name])
        is_record_text = isinstance(value, str) and len(content) > 3
        if (
            value
            and not is_record_text
            and (name in _WRAPPERS or (not tool.reads and about_this))
            and not tool.was_asked_for(value)
        ):
            found = _read(tool, value, flagged_ok, depth + 1)
            if found.failed:
                return found
            if found != Outcome(State.OK):
                best = best or found
    return best


def _having_changed(records: int | None) -> Outcome:
    if records == 0:
        return Outcome(State.EMPTY, "changed no records", records_changed=0)
    return Outcome(State.OK, records_changed=records)
