"""Builds sessions in memory."""

from itertools import count

from tachograph.analysis.diagnose import diagnose
from tachograph.model.event import Event, Origin
from tachograph.model.payloads import Payload, Reply, ToolCall, ToolResult, UserMessage
from tachograph.model.session import Session

_call_ids = count()


def at(payload, **fields):
    """A payload with more of its event's fields, such as `actor` or `time`."""
    return [(payload, fields)]


def user(text):
    return UserMessage(text)


def reply(text):
    return Reply(text)


def call(name, arguments=None, output=None, actor=None, **result):
    fields = {"call_id": f"call-{next(_call_ids)}", "actor": actor}
    return [(ToolCall(name, arguments), fields), (ToolResult(output, **result), fields)]


def shell(command, output="", **result):
    return call("bash", {"command": command}, output, **result)


def session(*parts, route="chat"):
    entries = [entry for part in parts for entry in (at(part) if isinstance(part, Payload) else part)]
    events = [
        Event(
            **{"id": f"e{n}", "origin": Origin(route), **fields}, session="s", sequence=n, payload=payload, recorded=0
        )
        for n, (payload, fields) in enumerate(entries)
    ]
    return Session("s", events)


def findings(*parts, route="chat"):
    diagnosis = diagnose(session(*parts, route=route))
    assert not [note for note in diagnosis.unchecked if "crashed" in note]
    return diagnosis.findings


def found(type, *parts, route="chat"):
    """The severities of the findings of one type."""
    return [finding.severity for finding in findings(*parts, route=route) if finding.type == type]
