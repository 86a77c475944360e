"""The outer shell of `tachograph gate`: whatever goes wrong inside, the agent gets an answer in time."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tachograph.govern.agents.dialects import DIALECTS, Answer, Moment, Request, read_request
from tachograph.govern.hook.client import MAX_INPUT
from tachograph.govern.hook.deadline import Step, latest

START_SECONDS = 15
"""For reading the policy and the session's history. The policy then sets its own deadline."""


class Asked(NamedTuple):
    agent: str
    data: bytes
    moment: Moment | None
    config: Path | None
    job: int


def answer(asked: Asked) -> Answer:
    agent, dialect = asked.agent, DIALECTS[asked.agent]
    request = None
    try:
        request = _read(asked)
    except (ValueError, RecursionError) as error:
        fault = f"the hook's input cannot be read ({error})"
    else:
        found, finished = latest(lambda: _steps(asked, request), START_SECONDS)
        if isinstance(found, list):
            given, missed = found
            if missed:
                from tachograph.govern.hook import gaps

                gaps.note(gaps.Missed(*missed))
            return Answer(*given)
        fault = found or ("the check crashed" if finished else "the check did not finish before its deadline")
    match request.moment if request else asked.moment or "before":
        case "before":
            reason = (
                f"Tachograph stopped this call because it could not check it: {fault}. The user can run "
                f"`tachograph config check` to find a fault in the policy, or `tachograph init {agent} --remove` to "
                "take the gate out."
            )
            given = dialect.deny(reason)
        case "stop":
            reason = f"Tachograph could not check the last reply against the record: {fault}."
            given = dialect.tell(reason) if dialect.tell else dialect.silence._replace(err=reason)
        case _:
            return dialect.silence  # The call has run. There is nothing left to prevent.
    latest(lambda: _record_fault(asked, request, reason), 2)
    return given


def steps(asked: Asked) -> Iterator[Step]:
    """For a caller that keeps the deadlines itself, and turns to `answer` if no step holds one."""
    with suppress(ValueError, RecursionError):
        yield from _steps(asked, _read(asked))


def _read(asked: Asked) -> Request:
    if len(asked.data) > MAX_INPUT:
        raise ValueError("it is over the limit of 64 MB")
    return read_request(asked.data, asked.moment)


def _steps(asked: Asked, request: Request) -> Iterator[Step]:
    try:
        from tachograph.govern.hook.gate import Gate

        yield from Gate(asked.agent, request, asked.job).steps(asked.config)
    except Exception as error:
        yield str(error) if type(error).__name__ == "TachographError" else f"{type(error).__name__}: {error}", 0


def _record_fault(asked: Asked, request: Request | None, reason: str) -> Iterator[Step]:
    from tachograph.govern.hook.gate import Gate

    request = request or read_request(b'{"tool_name": "unreadable"}', "before")
    Gate(asked.agent, request, asked.job).record_fault(reason)
    yield None, 0
