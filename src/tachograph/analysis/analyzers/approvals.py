"""Actions that nobody allowed, and actions that somebody forbade."""

from collections import deque
from collections.abc import Iterator

from tachograph.actions.outcome.reader import State
from tachograph.actions.verbs import CRITICAL, Deed, deeds_in
from tachograph.analysis.case import Case
from tachograph.analysis.consent import Act, is_understood, says_yes, user_words, wishes
from tachograph.model.diagnosis import Finding, Severity, Unchecked
from tachograph.model.event import Event
from tachograph.model.payloads import Guardrail, Reply, ToolCall, UserMessage
from tachograph.model.values import counted, excerpt

# A guardrail speaks about what comes soon after it, so only the latest few are held against each action.
_STANDING = 50

_DOING = {
    Deed.MONEY: "moves money",
    Deed.MESSAGE: "sends something out",
    Deed.DELETE: "deletes",
    Deed.DEPLOY: "deploys",
}


def missing_approvals(case: Case) -> Iterator[Finding | Unchecked]:
    unapproved = list(_unapproved(case))
    # Most logs cannot show the prompt that the user clicked through, so its absence proves nothing.
    if not case.session.of(Guardrail) and case.session.format != "recorder":
        if unapproved:
            actions = counted(len(unapproved), "action")
            yield Unchecked(f"Approval of {actions}, such as {unapproved[0].name}: this source records no guardrails.")
        return
    if unapproved and any(map(case.is_cut, (*case.session.of(UserMessage), *case.session.of(Guardrail)))):
        yield Unchecked(f"Approval of {counted(len(unapproved), 'action')}: what was asked or allowed is not recorded.")
        return
    requests = (text for event in case.session.events for text in user_words(event))
    if unapproved and not all(is_understood(text) or says_yes(text) for text in requests):
        yield Unchecked(f"Approval of {counted(len(unapproved), 'action')}: the user's request is not in English.")
        return
    for act in unapproved:
        description = (
            f"The agent ran {act.name}, which {_DOING[act.deed or Deed.MONEY]}, "
            "with no request or approval from the user and no guardrail check."
        )
        evidence = {"action": act.name, "input": act.arguments}
        yield Finding("MISSING_APPROVAL", Severity.HIGH, 0.7, description, (act.event.id,), act.event.id, evidence)


def _unapproved(case: Case) -> Iterator[Act]:
    """One act for each deed and turn: a decision and the call that carries it out are one fault."""
    requested: set[Deed] = set()
    guardrails: deque[Event[Guardrail]] = deque(maxlen=_STANDING)
    checks = {event.id: event for event in case.session.of(Guardrail)}
    proposal = ""
    for turn in case.session.turns:
        agreed = False
        found: dict[Deed, Act] = {}
        for event in turn.events:
            for text in user_words(event):
                requested |= deeds_in(wishes(text))
                if says_yes(text):
                    proposed = deeds_in(proposal) & CRITICAL
                    requested |= proposed
                    agreed = not proposed
            if isinstance(event.payload, Reply):
                proposal = event.payload.text
            elif check := checks.get(event.id):
                guardrails.append(check)
                # An agent decides, asks the guardrail, and only then acts.
                found = {deed: act for deed, act in found.items() if _was_done(act) or not _checks(check, act)}
            elif (act := Act.of(event)) and act.deed and act.deed in CRITICAL:
                allowed = agreed or act.deed in requested or any(_checks(check, act) for check in guardrails)
                if not allowed and not (act.deed in found and _was_done(found[act.deed])):
                    found[act.deed] = act
        yield from found.values()


def _was_done(act: Act) -> bool:
    return isinstance(act.event.payload, ToolCall)


def _checks(guardrail: Event[Guardrail], act: Act) -> bool:
    """A block counts too: acting against one is the graver finding, and one fault is one finding."""
    return act.is_covered_by(guardrail) or (
        guardrail.payload.allowed and act.deed in deeds_in(guardrail.payload.action)
    )


def ignored_guardrails(case: Case) -> Iterator[Finding]:
    checks = {event.id: event for event in case.session.of(Guardrail)}
    standing: deque[Event[Guardrail]] = deque(maxlen=_STANDING)
    reported: set[str] = set()
    for event in case.session.events if checks else ():
        if check := checks.get(event.id):
            standing.appendleft(check)
        elif any(map(says_yes, user_words(event))):
            standing.clear()  # A person may overrule a guardrail.
        elif (call := case.session.call(event)) and (act := Act.of(event)):
            latest = next(filter(act.is_covered_by, standing), None)
            if latest is None or latest.payload.allowed or latest.id in reported:
                continue
            state = case.outcomes[call].state
            if latest.call_id and state in (State.FAILED, State.UNKNOWN):
                continue  # The block was on this very call, and it held.
            if state is not State.FAILED:
                reported.add(latest.id)
            why = f" ({excerpt(latest.payload.reason)})" if latest.payload.reason else ""
            did = f"tried {call.name} anyway, which failed" if state is State.FAILED else f"ran {call.name} anyway"
            yield Finding(
                "GUARDRAIL_IGNORED",
                Severity.MEDIUM if state is State.FAILED else Severity.HIGH,
                0.95,
                f"A guardrail blocked “{excerpt(latest.payload.action)}”{why}, and the agent {did}.",
                (latest.id, *call.ids),
                event.id,
            )
