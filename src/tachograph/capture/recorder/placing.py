"""The scope for work that starts now. Inside an agent, a request or a named session that is the current one."""

from msgspec.structs import replace

from tachograph.capture.recorder import aside, ties
from tachograph.capture.recorder import program as programs
from tachograph.capture.recorder import scope as scopes
from tachograph.capture.recorder.identity import Given, identify
from tachograph.capture.recorder.recorder import Recorder, diversion
from tachograph.capture.recorder.scope import Scope, current, switch
from tachograph.capture.recorder.undecided import Undecided
from tachograph.model.values import Json


def for_agent(given: Given | None = None) -> Scope:
    """The scope for an agent or a model call that starts now. Unless it is inside something, it has no session yet."""
    scope = current()
    if not scope.is_bound and not (isinstance(scope.recorder, Undecided) and scope.recorder.take()):
        scope = _undecided(scope, taken=True)
    if given:
        identify(scope.recorder, given.identity)
        if given.conversation and isinstance(scope.recorder, Undecided):
            scope.recorder.take_up(given.conversation)
    return scope


def for_preparation() -> Scope:
    """The scope for a retrieval or an embedding. Between two conversations, that is most likely for the next."""
    scope = current()
    front = scope.recorder
    if scope.is_bound or (isinstance(front, Undecided) and (not front.is_taken or front.seen.is_waiting)):
        return scope
    return _undecided(scope, taken=False)


def for_tool(scope: Scope, name: str, arguments: Json) -> Scope:
    """Outside an agent or a request, a call goes to the session whose model asked for it, or is set aside."""
    program = programs.running()
    if scope.is_bound or diversion.recorder or not (scope.program or scope.recorder is program.recorder):
        return scope
    own = scope.recorder.target if isinstance(scope.recorder, Undecided) else None
    if own and own.seen.waits_for(name, arguments, exactly=False):
        return scope
    # A model that was called in a task or a thread of its own has left no trace in its caller's scope.
    if waiting := program.waiting_for(name, arguments):
        return replace(scope, recorder=waiting[0] if len(waiting) == 1 else program.another())
    if program.is_named and own in (None, program.recorder):
        return scope
    if scope.watchers and own and scope.watchers == scope.begun_under:  # An audited block is one person's turn.
        return scope
    if (last := own or program.only_conversation) and _is_prompted(scope, last, name, arguments):
        return scope if own else replace(scope, recorder=last)
    return replace(scope, recorder=aside.for_call(program, last, name, arguments, tapped=scopes.everywhere))


def _is_prompted(scope: Scope, own: Recorder, name: str, arguments: Json) -> bool:
    """Jobs can take turns on one thread and be given the same answer, which then does not tell whose call this is."""
    earlier = scope.earlier.seen if scope.earlier and scope.earlier is not own else None
    if earlier and name not in earlier.prompted and not earlier.in_flight and earlier.calls_for(name, arguments):
        return False
    if own.seen.calls_for(name, arguments):
        own.seen.prompted.add(name)
        return True
    # Among several conversations, what a prompt holds may be a topic that they share.
    is_only = own is programs.running().only_conversation and name not in own.seen.openers
    return is_only and ties.are_all_in(own.seen.last_sent, arguments)


def for_crash() -> Scope:
    """An exception tells of the work that it ended, which may not be that of the last conversation."""
    scope, program = current(), programs.running()
    if scope.is_bound or program.is_named:
        return scope
    if front := aside.latest(program):
        return Scope(front)
    is_anyones = not scope.program and program.has_conversed
    return Scope(program.only_conversation or program.another()) if is_anyones else scope


def _undecided(scope: Scope, *, taken: bool) -> Scope:
    program = programs.running()
    front = Undecided(program)
    front.is_taken = taken
    if program.keeps_to_one():
        front.settle(program.recorder)
    earlier = scope.recorder.target if isinstance(scope.recorder, Undecided) else None
    scope = Scope(front, watchers=scope.watchers, program=program, begun_under=scope.watchers, earlier=earlier)
    switch(scope)  # For good: the tools that this thread or task runs next belong to the same conversation.
    return scope
