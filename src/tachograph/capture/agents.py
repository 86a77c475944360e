"""One run of an agent, whether a decorator or a framework marks it."""

from contextlib import suppress
from typing import Any

from tachograph.capture.recorder import scope as scopes
from tachograph.capture.recorder.recorder import Recorder
from tachograph.capture.recorder.runs import Run
from tachograph.capture.recorder.scope import Scope
from tachograph.model.payloads import Context, Error, Handoff, Interrupt, Note, Payload, Raised, Reply, UserMessage
from tachograph.model.values import Json, plain, text_of

STARTED = "agent started"
"""The label of the note inside which an agent's events lie."""


class AgentRun(Run):
    def __init__(
        self, name: str | None, task: Json = None, recorder: Recorder | None = None, *, by_framework: bool = True
    ) -> None:
        """A `task` that is text is what the agent was asked. Without a recorder, it records where it is called."""
        outer = scopes.choosing(recorder) if recorder else scopes.for_agent()
        self.outermost = not outer.in_agent
        details = {"input": task, "by_framework": by_framework}
        start: Payload = Note(STARTED, {"agent": name} | {key: value for key, value in details.items() if value})
        self.handed_over = bool(name and outer.actor and name != outer.actor)
        if name and self.handed_over:
            start = Handoff(name, text_of(plain(task)))
        outer.recorder.seen.last_reply = ""
        inner = outer.inside(outer.record(start), actor=name or outer.actor, in_agent=True, call=None)
        inner.by_framework = by_framework
        super().__init__(inner)
        if isinstance(task, str) and task:
            if self.outermost:
                self.inner.record(UserMessage(task))
            if self.outermost or self.handed_over:
                outer.recorder.seen.heard.add(task)
                outer.recorder.seen.say(UserMessage(task))

    def end(self, output: Any, error: BaseException | None) -> None:
        if error:
            if self.outermost:
                record_failure(self.inner, error, self.inner.actor or "agent")
        elif isinstance(output, list) and all(isinstance(piece, str) for piece in output):
            record_answer(self.inner, "".join(output))
        elif isinstance(output, str):
            record_answer(self.inner, output)
        elif output is not None:
            self.inner.record(Note("agent ended", {"output": output}))


def record_answer(scope: Scope, text: str) -> None:
    """An agent's answer, unless it only passes on what its model has just said."""
    seen, reply = scope.recorder.seen, Reply(text, final=True)
    if text.strip() not in seen.last_reply:
        seen.say(reply)
        scope.record(reply)


def record_retrieval(scope: Scope, source: str, query: Json, documents: Json) -> None:
    scope.record(Context(source, {"query": query, "documents": documents}))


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
