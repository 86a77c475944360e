"""What the record leaves out, so that nobody takes silence for a clean bill of health."""

from collections.abc import Iterator

from tachograph.analysis.case import Case
from tachograph.analysis.prices import own_prices
from tachograph.model.diagnosis import Spend, Unchecked
from tachograph.model.payloads import Erased, Erasure, Gap, Reasoning, Reply, SystemPrompt, ToolResult, Unknown
from tachograph.model.session import Session
from tachograph.model.values import counted, text_of

_MOST_CHARACTERS_PER_TOKEN = 12


def coverage(case: Case) -> Iterator[Unchecked]:
    yield from map(Unchecked, _holes(case.session))
    yield from map(Unchecked, _usage(case.session, case.spend))


def _holes(session: Session) -> Iterator[str]:
    if gaps := session.of(Gap):
        lost = counted(sum(gap.payload.lost for gap in gaps), "record")
        yield f"The session lacks {lost}, first at step {session.step(gaps[0])}: {gaps[0].payload.reason}."
    if erased := session.of(Erased):
        yield f"The content of {counted(len(erased), 'event')} was erased."
    if masked := {sequence for note in session.of(Erasure) for sequence, _ in note.payload.commitments}:
        yield f"A value was erased from {counted(len(masked), 'event')}."
    if unknown := session.of(Unknown):
        yield f"{counted(len(unknown), 'record')} of an unknown type: kept, but not analysed."
    if unanswered := [call for call in session.calls if call.end is None]:
        first = f"{unanswered[0].name} at step {session.step(unanswered[0].start)}"
        yield f"{counted(len(unanswered), 'tool call')} started, outcome unknown (first: {first})."
    if orphans := [result for result in session.of(ToolResult) if not session.call(result)]:
        yield f"{counted(len(orphans), 'tool result')} without a call in the record."
    if absent := session.delegations.keys() - set(session.actors):
        yield f"The work of {counted(len(absent), 'subagent')}: not in the record."
    if not session.of(SystemPrompt):
        yield "Prompt drift: the record has no system prompt."


def _usage(session: Session, spend: Spend) -> Iterator[str]:
    if spend.input_tokens is None and spend.output_tokens is None:
        yield "Tokens and cost: the record has no usage."
        return
    if spend.unpriced:
        cause = own_prices().fault or f"usage or a price is missing for {', '.join(spend.unpriced)}"
        yield f"Cost is incomplete: {cause}."
    written = sum(len(event.payload.text) for event in session.of(Reply))
    written += sum(len(event.payload.text) for event in session.of(Reasoning))
    written += sum(len(text_of(call.arguments)) for call in session.calls)
    if spend.output_tokens is not None and written > 1000 + _MOST_CHARACTERS_PER_TOKEN * spend.output_tokens:
        yield "Output tokens and cost are lower bounds: the recorded counts are too small for what the model wrote."
