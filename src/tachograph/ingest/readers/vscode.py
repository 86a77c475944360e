"""VS Code's chat sessions: replays the journal, and joins the two accounts that a request gives of its tool calls."""

from collections.abc import Iterator
from itertools import groupby

from tachograph.ingest.containers import Record
from tachograph.ingest.spans.span import objects_in
from tachograph.model.event import Origin
from tachograph.model.values import Json, leaves, plain

_START, _SET, _APPEND, _DELETE = range(4)


def read(records: Iterator[Record], origin: Origin, _store: object) -> Iterator[Record]:
    session: Json = None
    faults, size = [], 0
    for record in records:
        size += record.size
        try:
            if record.fault:
                faults.append(record)
            else:
                session = _patched(session, record.value)
        except (LookupError, TypeError, ValueError, AttributeError):
            faults.append(Record(None, record.line, fault="a change that does not fit the session"))
    if isinstance(session, dict):
        for request in objects_in(session.get("requests")):
            request["steps"] = list(_steps(request))
        yield Record(session, size=size)
    yield from faults


def _patched(session: Json, change: Json) -> Json:
    if "requests" in change:
        return change
    if change["kind"] == _START:
        return change["v"]
    *path, last = change["k"]
    holder = session
    for step in path:
        holder = holder[step]
    if change["kind"] == _SET:
        holder[last] = change.get("v")
    elif change["kind"] == _APPEND:
        items = holder.setdefault(last, []) if isinstance(holder, dict) else holder[last]
        items[change.get("i", len(items)) :] = change.get("v") or []
    elif change["kind"] == _DELETE:
        holder[last] = None
    else:
        raise KeyError(change["kind"])
    return session


def _steps(request: Json) -> Iterator[Json]:
    """The model's rounds hold arguments and output, and what the editor showed holds exit codes and refusals."""
    items = objects_in(request.get("response"))
    invoked = [item for item in items if item.get("kind") == "toolInvocationSerialized"]
    # Some tools work through internal ones, which the model did not call.
    shown = {str(one.get("toolCallId")): one for one in invoked if not str(one.get("toolId")).endswith("_internal")}
    metadata = _member(request.get("result"), "metadata")
    rounds = objects_in(_member(metadata, "toolCallRounds"))
    if not rounds:
        # The text of a request that is still running would come again in its rounds.
        yield from _shown_steps(items, shown, with_text="result" in request or bool(request.get("isCanceled")))
        return
    ids = [_id(call) for round in rounds for call in objects_in(round.get("toolCalls"))]
    known = set(ids)
    if known.isdisjoint(shown):  # Older versions made up ids of their own.
        shown = dict(zip(ids, shown.values(), strict=True)) if len(ids) == len(shown) else {}
    for number, round in enumerate(rounds, 1):
        calls = objects_in(round.get("toolCalls"))
        if number == len(rounds):  # A subagent's calls are in no round.
            yield from ({"key": id, "invocation": item} for id, item in shown.items() if id not in known)
        key = f"{request.get('requestId')}/{number}"
        if _member(round.get("thinking"), "text"):
            yield {"key": key, "thinking": round["thinking"]}
        if round.get("response"):
            yield {"key": key, "text": round["response"]}
        for call in calls:
            output = _output(_member(_member(metadata, "toolCallResults"), str(call.get("id"))))
            yield {**call, "key": _id(call), "invocation": shown.get(_id(call)), "output": output}


def _shown_steps(items: list[Json], shown: dict[str, Json], with_text: bool) -> Iterator[Json]:
    for id, run in groupby(items, lambda item: item.get("toolCallId")):
        if id is not None:
            if str(id) in shown:
                yield {"key": id, "invocation": shown[str(id)]}
        elif with_text and (text := "".join(str(item.get("value", "")) for item in run if "kind" not in item)):
            yield {"text": text}


def _output(result: Json) -> str | None:
    """A result's parts are strings, or trees with the text at their leaves."""
    if result is None:
        return None
    values = [plain(part.get("value")) for part in objects_in(_member(result, "content"))]
    return "\n".join("".join(str(text) for name, text in leaves(value, "text") if name == "text") for value in values)


def _id(call: Json) -> str:
    return str(call.get("id")).partition("__vscode-")[0]


def _member(value: Json, name: str) -> Json:
    return value.get(name) if isinstance(value, dict) else None
