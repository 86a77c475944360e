"""Each model call, with when it was made and on whose behalf, so that spend can be divided in any way."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from tachograph.analysis.cost import Charge, saved_by_cache
from tachograph.analysis.prices import own_prices
from tachograph.model import payloads as p
from tachograph.model.calls import Call, ModelCall
from tachograph.model.session import Session
from tachograph.model.usage import Usage
from tachograph.store.index import Filter, Index

if TYPE_CHECKING:
    from tachograph.analysis.case import Case

NO_TOOL = "(no tool)"
DEMO = "tachograph-demo"
"""The tag of the demo's sessions. Their usage is made up, so it adds nothing to any total."""


class Billed(Struct, frozen=True, array_like=True, gc=False):
    id: str
    """The same in every session that holds this response."""
    model: str
    time: float | None
    agent: str
    tools: list[str]
    """Those that the response called."""
    seconds: float | None
    failed: bool
    charge: Charge | None
    """None for a call that failed before it used anything."""
    saved_usd: float | None
    """What it would have cost without the cache, less what it did."""

    def is_within(self, where: Filter) -> bool:
        """One without a time goes with its session."""
        return self.time is None or (where.since or -1e99) <= self.time < (where.until or 1e99)

    @property
    def output_tokens(self) -> int:
        return (self.charge.usage.output_tokens or 0) if self.charge else 0


def bill(case: "Case") -> list[Billed]:
    session = case.session
    charges: defaultdict[str, list[Charge]] = defaultdict(list)
    for each in case.charges:
        charges[each.response].append(each)
    tools, own, found = _tools_asked_for(session), own_prices(), []
    for call in case.billable:
        if (end := call.end) is None:
            continue
        id, failed = end.payload.response_id or end.id, end.payload.raised is not None
        due: Sequence[Charge | None] = charges.pop(id, [])
        for charge in due or [None] * failed:
            saved = saved_by_cache(charge, end.payload.provider, end.time or end.recorded, own) if charge else None
            id, model = (charge.id, charge.model) if charge else (id, call.model or "unknown model")
            agent, names = agent_of(session, end.actor), tools.get(end.id)
            found.append(Billed(id, model, end.time, agent, names or [NO_TOOL], duration(call), failed, charge, saved))
    return list(map(_free, found)) if DEMO in session.identity.tags else found


def _free(line: Billed) -> Billed:
    charge = line.charge and replace(line.charge, usage=Usage(0, 0), cost_usd=0.0, complete=True)
    return replace(line, charge=charge, saved_usd=None)


def once(bills: Iterable[Iterable[Billed]], where: Filter) -> list[list[Billed]]:
    """Each bill's lines within the period. A response that several hold, as a fork does, stays on the first."""
    within = [[line for line in lines if line.is_within(where)] for lines in bills]
    fullest: dict[str, Billed] = {}
    for line in (line for lines in within for line in lines if line.charge):
        if line.id not in fullest or line.output_tokens > fullest[line.id].output_tokens:
            fullest[line.id] = line
    return [[line for line in lines if not line.charge or fullest[line.id] is line] for lines in within]


def billed_elsewhere(index: Index, responses: Collection[str], session: str) -> set[str]:
    """Those of the model responses that another session bills, as a fork's parent does."""
    return {id for id, biller in index.billers(responses) if biller != session}


def shared(charge: Charge, sharers: int, number: int) -> Charge:
    """One of several even shares, which add up to the whole."""
    if sharers == 1:
        return charge
    counts = {name: getattr(charge.usage, name) for name in Usage.__struct_fields__ if name.endswith("_tokens")}
    usage = Usage(**{name: count and (count + number) // sharers for name, count in counts.items()})
    cost = charge.cost_usd and charge.cost_usd / sharers
    return replace(charge, id=f"{charge.id} {number}", usage=usage, cost_usd=cost)


def duration(call: Call | ModelCall) -> float | None:
    """As it was measured, or else from a log's times. A call that a program reports afterwards has no length."""
    start, end = call.start, call.end
    if end and end.payload.seconds is not None:
        return end.payload.seconds
    if start and end and start.time and end.time and end.time > start.time and end.origin.route != "recorder":
        return end.time - start.time
    return None


def agent_of(session: Session, actor: str | None) -> str:
    """A subagent's work belongs to the agent that started it. An agent with no name goes by its log's format."""
    if delegation := session.delegations.get(actor or ""):
        actor = delegation.start.actor
    return actor if actor and actor not in session.delegations else session.format


def _tools_asked_for(session: Session) -> dict[str, list[str]]:
    """A tool's cost is that of the model responses that called it, shared among the calls of each."""
    latest: dict[str | None, str] = {}
    tools: defaultdict[str, list[str]] = defaultdict(list)
    events = [event for event in session.events if isinstance(event.payload, p.ModelResponse | p.ToolCall)]
    if events and isinstance(events[0].payload, p.ToolCall):  # This log gives a response's usage after its calls.
        events.reverse()
    for event in events:
        if isinstance(event.payload, p.ModelResponse):
            latest[event.actor] = event.id
        elif isinstance(event.payload, p.ToolCall) and event.actor in latest:
            tools[latest[event.actor]].append(event.payload.name)
    return tools
