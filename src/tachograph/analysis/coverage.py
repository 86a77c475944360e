"""What the record leaves out, so that nobody takes silence for a clean bill of health."""

from collections.abc import Iterator

from tachograph.analysis.case import Case
from tachograph.analysis.prices import own_prices
from tachograph.model.diagnosis import Spend, Unchecked
from tachograph.model.payloads import Erased, Erasure, Gap, Reasoning, Reply, SystemPrompt, ToolResult, Unknown
from tachograph.model.values import counted, text_of

_MOST_CHARACTERS_PER_TOKEN = 12


def holes(case: Case) -> Iterator[Unchecked]:
    session, each, awaited = case.session, Unchecked.each, set(case.awaited)
    if gaps := case.owned(session.of(Gap)):
        first = f"first at step {session.step(gaps[0])}: {gaps[0].payload.reason}"
        yield Unchecked(f"The session lacks {{}}, {first}.", "record", {gap.id: gap.payload.lost for gap in gaps})
    yield each("The content of {} was erased.", "event", (event.id for event in session.of(Erased)))
    if masked := {sequence for note in session.of(Erasure) for sequence, _ in note.payload.commitments}:
        yield Unchecked(f"A value was erased from {counted(len(masked), 'event')}.")
    yield each("{} of an unknown type: kept, but not analysed.", "record", (event.id for event in session.of(Unknown)))
    if unanswered := [call.start for call in case.own_calls if call.end is None and call not in awaited]:
        first = f"{unanswered[0].payload.name} at step {session.step(unanswered[0])}"
        yield each(f"{{}} started, outcome unknown (first: {first}).", "tool call", (start.id for start in unanswered))
    orphans = (result.id for result in session.of(ToolResult) if not session.call(result))
    yield each("{} without a call in the record.", "tool result", orphans)
    absent = (session.delegations[agent].start.id for agent in session.delegations.keys() - set(session.actors))
    yield each("The work of {}: not in the record.", "subagent", absent)
    if not session.of(SystemPrompt):
        yield Unchecked("Prompt drift: the record has no system prompt.")
    if session.last_skipped:
        yield Unchecked("Whether something was never done at all: so long a session is read in parts.")


def written(case: Case) -> int:
    """How many characters the model wrote."""
    size = sum(len(event.payload.text) for event in case.owned(case.session.of(Reply)))
    size += sum(len(event.payload.text) for event in case.owned(case.session.of(Reasoning)))
    return size + sum(len(text_of(call.arguments)) for call in case.own_calls)


def doubts_of_usage(spend: Spend, written: int) -> Iterator[str]:
    if spend.input_tokens is None and spend.output_tokens is None:
        yield "Tokens and cost: the record has no usage."
        return
    if spend.unpriced:
        cause = own_prices().fault or f"usage or a price is missing for {', '.join(spend.unpriced)}"
        yield f"Cost is incomplete: {cause}."
    if spend.output_tokens is not None and written > 1000 + _MOST_CHARACTERS_PER_TOKEN * spend.output_tokens:
        yield "Output tokens and cost are lower bounds: the recorded counts are too small for what the model wrote."
