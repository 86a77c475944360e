"""How a session ended, or that it has not."""

import socket
import time
from collections.abc import Mapping

from tachograph.actions.outcome.states import Outcome, State
from tachograph.model.calls import Call
from tachograph.model.diagnosis import Status
from tachograph.model.payloads import (
    Decision,
    End,
    Error,
    Interrupt,
    ModelRequest,
    Reply,
    ToolCall,
    ToolResult,
    UserMessage,
)
from tachograph.model.session import Session

# A log has no process to ask. It counts as running while its last event is this recent.
QUIET_SECONDS = 300

_WORK = (UserMessage, Reply, Decision, ToolCall, ToolResult, Error, Interrupt, End)


def status_of(session: Session, outcomes: Mapping[Call, Outcome]) -> Status:
    work = [event for event in session.events if isinstance(event.payload, _WORK)]
    main = [event for event in work if event.actor not in session.delegations] or work
    last, before = ([event.payload for event in reversed(main[-2:])] + [None, None])[:2]
    match last:
        case End(status=status):
            return status
        case Interrupt():
            return "interrupted"
        case Error(fatal=True):
            return "failed"
        case Reply():
            return "failed" if isinstance(before, Error) and before.fatal is None else "completed"
    if is_live(session):
        return "running"
    final_turn = session.turns[-1].events if session.turns else ()
    open_call = any((call := session.call(event)) and outcomes[call].state is State.UNKNOWN for event in final_turn)
    if open_call or (final_turn and isinstance(final_turn[-1].payload, ModelRequest)):
        return "interrupted"
    return "failed" if isinstance(last, Error) and last.fatal is None else "unknown"


def is_live(session: Session) -> bool:
    """Whether more events may be on their way."""
    host = socket.gethostname()
    local = [
        (process.pid, event.recorded)
        for event in session.events
        if (process := event.origin.process) and process.host == host
    ]
    if local:
        return any(_is_running(pid, since) for pid, since in local)
    return session.span is not None and abs(time.time() - session.span[1]) < QUIET_SECONDS


def _is_running(pid: int, since: float) -> bool:
    """A process that started later only has the same number."""
    return (born := born_at(pid)) is not None and born <= since + 2


def born_at(pid: int) -> float | None:
    """When the process with this id started. None if none is running."""
    import psutil  # Slow to import, and a log has no process.

    try:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else process.create_time()
    except psutil.Error:
        return None
