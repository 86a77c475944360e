"""The outer shell of `tachograph gate`: whatever goes wrong inside, the agent gets an answer in time."""

from collections.abc import Iterator
from pathlib import Path

from tachograph.govern.deadline import Step, latest
from tachograph.govern.dialects import DIALECTS, Answer, Moment, Request, read_request

MAX_INPUT = 2**26
START_SECONDS = 15
"""For reading the policy and the session's history. The policy then sets its own deadline."""


def answer(agent: str, data: bytes, moment: Moment | None = None, config: Path | None = None) -> Answer:
    dialect = DIALECTS[agent]
    request = None
    try:
        if len(data) > MAX_INPUT:
            raise ValueError("it is over the limit of 64 MB")
        request = read_request(data, moment)
    except (ValueError, RecursionError) as error:
        fault = f"the hook's input cannot be read ({error})"
    else:
        found, finished = latest(lambda: _steps(agent, request, config), START_SECONDS)
        if isinstance(found, list):
            return Answer(*found)
        fault = found or ("the check crashed" if finished else "the check did not finish before its deadline")
    if (request.moment if request else moment or "before") != "before":
        return dialect.silence  # The call has run, or the agent is stopping. There is nothing left to prevent.
    reason = (
        f"Tachograph stopped this call because it could not check it: {fault}. The user can run "
        f"`tachograph config check` to find a fault in the policy, or `tachograph init {agent} --remove` to take the "
        "gate out."
    )
    latest(lambda: _record_fault(agent, request, reason), 2)
    return dialect.deny(reason)


def _steps(agent: str, request: Request, config: Path | None) -> Iterator[Step]:
    try:
        from tachograph.govern.gate import Gate

        yield from Gate(agent, request).steps(config)
    except Exception as error:
        yield str(error) if type(error).__name__ == "TachographError" else f"{type(error).__name__}: {error}", 0


def _record_fault(agent: str, request: Request | None, reason: str) -> Iterator[Step]:
    from tachograph.govern.gate import Gate

    Gate(agent, request or read_request(b'{"tool_name": "unreadable"}', "before")).record_fault(reason)
    yield None, 0
