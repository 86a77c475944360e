"""One run of an agent, whether a decorator or a framework marks it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec.structs import replace

from tachograph.capture.recorder import aside, placing
from tachograph.capture.recorder import scope as scopes
from tachograph.capture.recorder.identity import Given, identify
from tachograph.capture.recorder.program import Program
from tachograph.capture.recorder.recorder import Recorder
from tachograph.capture.recorder.runs import Run
from tachograph.capture.recorder.scope import Scope
from tachograph.capture.recorder.undecided import Undecided
from tachograph.model.payloads import Context, Error, Handoff, Interrupt, Note, Payload, Raised, Reply, UserMessage
from tachograph.model.values import Json, plain, text_of

STARTED = "agent started"
"""The label of the note inside which an agent's events lie."""


class AgentRun(Run):
    def __init__(
        self,
        name: str | None,
        task: Json = None,
        recorder: Recorder | None = None,
        *,
        by_framework: bool = True,
        given: Given | None = None,
    ) -> None:
        """A `task` that is text is what the agent was asked. Without a recorder, it records where it is called."""
        outer = scopes.choosing(recorder) if recorder else placing.for_agent(given)
        if recorder and given:
            identify(recorder, given.identity)
        self.outermost = not outer.in_agent
        task = self._task = plain(task)  # It may be recorded later, when the program has changed it.
        if self.outermost and isinstance(outer.recorder, Undecided) and not scopes.sees_models:
            aside.place(outer.recorder, None, task)  # There is no request to wait for.
        details = {"input": task, "by_framework": by_framework}
        start: Payload = Note(STARTED, {"agent": name} | {key: value for key, value in details.items() if value})
        self.handed_over = bool(name and outer.actor and name != outer.actor)
        if name and self.handed_over:
            start = Handoff(name, text_of(task))
        started = outer.recorder.once_placed(partial(_record_start, outer, start))
        inner = outer.inside(started, actor=name or outer.actor, in_agent=True, call=None, narrated=False)
        inner.by_framework = by_framework
        self._job = scopes.Job() if self.outermost or not by_framework else None
        inner.job = self._job or inner.job
        super().__init__(inner)
        if isinstance(task, str) and task and (self.outermost or self.handed_over):
            outer.recorder.once_placed(partial(self._hear, task))
        if isinstance(front := outer.recorder, Undecided) and _can_continue_nothing(front.program):
            front.save()

    def _hear(self, task: str) -> str:
        seen = self.inner.recorder.seen
        seen.heard.add(task)
        seen.say(UserMessage(task))
        return self.inner.record(UserMessage(task)) if self.outermost else ""

    def end(self, output: Any, error: BaseException | None) -> None:
        if self._job:
            self._job.is_over = True
        if self.outermost and isinstance(front := self.inner.recorder, Undecided):
            if not (front.target and front.seen.read):  # No model request has shown whose the calls before it are.
                aside.place(front, None, self._task)
            front.flush()
        if error:
            if self.outermost:
                record_failure(self.inner, error, self.inner.actor or "agent")
        elif isinstance(output, list) and all(isinstance(piece, str) for piece in output):
            record_answer(self.inner, "".join(output))
        elif isinstance(output, str):
            record_answer(self.inner, output)
        elif output is not None:
            self.inner.record(Note("agent ended", {"output": output}))


def _can_continue_nothing(program: Program) -> bool:
    """Whether an agent that starts now will most likely have a new session."""
    return not (program.has_conversed or program.is_named or aside.latest(program))


def _record_start(scope: Scope, start: Payload) -> str:
    scope.recorder.seen.last_reply = ""
    return scope.record(start)


def record_answer(scope: Scope, text: str) -> None:
    """An agent's answer, unless it only passes on what its model has just said."""
    seen, reply = scope.recorder.seen, Reply(text, final=True)
    if text.strip() not in seen.last_reply:
        seen.say(reply)
        scope.record(reply)


def retell_call(scope: Scope, name: str, as_what: Callable[[Json], Payload]) -> bool:
    """For what a model asks for as a tool call, though it is none, such as a handoff. `as_what` gets the arguments."""
    entry = scope.recorder.seen.take(name, None, None)
    if entry and entry.draft:
        scope.recorder.write([replace(entry.draft, payload=as_what(entry.arguments))])
    return bool(entry and entry.draft)


def record_retrieval(scope: Scope, source: str, query: Json, documents: Json) -> None:
    scope.recorder.once_placed(partial(scope.record, Context(source, plain({"query": query, "documents": documents}))))


def record_failure(scope: Scope, error: BaseException, where: str, *, fatal: bool = True) -> None:
    """Each exception is recorded once, however many layers it passes on its way out."""
    if getattr(error, "_tachograph_recorded", False) or (isinstance(error, SystemExit) and not error.code):
        return
    with suppress(AttributeError):
        error._tachograph_recorded = True  # type: ignore[attr-defined]
    if isinstance(error, Exception | SystemExit):
        scope.record(Error(where, raised=Raised.of(error), fatal=fatal))
    else:  # Ctrl-C, or a cancelled task.
        scope.record(Interrupt(type(error).__name__))
