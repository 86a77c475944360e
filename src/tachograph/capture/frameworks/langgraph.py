"""LangGraph's threads: where one begins, and a pause for a person with its answer."""

from functools import wraps
from typing import Any

from tachograph.capture.recorder import program, scope
from tachograph.capture.recorder.harmless import harmless
from tachograph.capture.recorder.scope import Scope
from tachograph.model.payloads import Context, Guardrail, Note, UserMessage
from tachograph.model.routes import PAUSED
from tachograph.model.values import Json, plain, word_set
from tachograph.store import reading

_YES = word_set("true y yes ok okay approve approved accept accepted allow allowed confirm confirmed continue edit")
_NO = word_set("false n no reject rejected deny denied decline declined cancel cancelled ignore respond")
_VERDICTS = ("type", "approved", "approve", "decision", "action", "confirmed")


def patch(module: Any) -> None:
    for name in ("stream", "astream"):  # All the ways to run a graph end in these.
        setattr(module.Pregel, name, _noticing_new_threads(getattr(module.Pregel, name)))


def _noticing_new_threads(stream: Any) -> Any:
    """Threads that are kept in memory end with their process, so the next run's thread "1" is another conversation."""

    @wraps(stream)
    def noticing(graph: Any, input: Any, config: Any = None, *args: Any, **options: Any) -> Any:
        with harmless:
            thread = ((config or {}).get("configurable") or {}).get("thread_id")
            in_memory = getattr(graph.checkpointer, "storage", None)
            is_new = thread is not None and isinstance(in_memory, dict) and not in_memory.get(thread)
            if is_new and (here := scope.tapped()) and not (here.chosen or here.in_agent):
                program.running().begin_anew(str(thread))
        return stream(graph, input, config, *args, **options)

    return noticing


def record_pause(where: Scope, error: BaseException) -> None:
    """The exception passes through every step above the one that raised it."""
    if type(error).__name__ == "GraphInterrupt" and error.args and not hasattr(error, "_tachograph_recorded"):
        error._tachograph_recorded = True  # type: ignore[attr-defined]
        for pause in error.args[0]:
            where.record(Note(PAUSED, {"id": pause.id, "asks": pause.value}))


def record_resumption(where: Scope, inputs: Any) -> None:
    if (resume := getattr(inputs, "resume", None)) is None or not (id := where.recorder.session):
        return
    where.recorder.recall()
    session = reading.load(where.recorder.writer.store, id)
    notes = [event.payload.data for event in session.of(Note) if event.payload.label == PAUSED]
    asked = {note["id"]: note.get("asks") for note in notes if isinstance(note, dict)}
    answers, latest = plain(resume), next(reversed(asked), None)
    by_id = isinstance(answers, dict) and answers and answers.keys() <= asked.keys()
    # A tool that asks, and one that has yet to run, are both among the calls that came after the model last spoke.
    spoke = max((session.step(call.end) for call in session.model_calls if call.end), default=0)
    waiting = [call for call in session.calls if session.step(call.start) > spoke]
    for pause, answer in (answers if by_id else {latest: answers}).items():
        match asked.get(pause), answer:
            case {"action_requests": list(requests)}, {"decisions": list(decisions)}:
                for request, decision in zip(requests, decisions, strict=False):
                    like = (one for one in waiting if (one.name, one.arguments) == (request["name"], request["args"]))
                    check = Guardrail(request["name"], bool(_allows(decision)), None, decision.get("message"), "user")
                    where.record(check, next((call.start.call_id for call in like), None))
            case question, _ if (allowed := _allows(answer)) is not None:
                # After a no, the tool that asked runs again to hear it. That is no act against the refusal.
                actions = dict.fromkeys(call.name for call in waiting) if allowed else {}
                for action in actions or [question if allowed and isinstance(question, str) else "going on"]:
                    where.record(Guardrail(action, allowed, by="user", detail={"asked": question, "answer": answer}))
            case _, str():
                where.recorder.seen.heard.add(answer)
                where.record(UserMessage(answer))
            case _:
                where.record(Context("a person's answer", answer))


def _allows(answer: Json) -> bool | None:
    if isinstance(answer, dict):
        return next((_allows(answer[name]) for name in _VERDICTS if name in answer), None)
    word = str(answer).strip(" .!").lower()
    return True if word in _YES else False if word in _NO else None
