"""The causal graph: which event led to which. Every edge points forward in time, and each event adds only a few."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator

from tachograph.analysis.case import Case
from tachograph.instructions.provenance import Source
from tachograph.language.tokens import is_distinctive
from tachograph.model import payloads as p
from tachograph.model.diagnosis import Edge, Relation
from tachograph.model.event import Event

_ACTS = (p.ToolCall, p.Reply, p.Decision, p.Handoff)
# Far enough back, everything is a cause of everything.
_LONGEST_WAY = 4
_MOST_CAUSES = 200


class Graph:
    def __init__(self, edges: Iterable[Edge]) -> None:
        self.edges = tuple(edges)
        self._into: defaultdict[str, list[Edge]] = defaultdict(list)
        for edge in self.edges:
            self._into[edge.target].append(edge)

    def into(self, id: str) -> list[Edge]:
        """An event's direct causes, the most telling first."""
        return self._into.get(id, [])

    def ways_to(self, target: str) -> dict[str, list[Edge]]:
        """For each of an event's near causes, the shortest way from there to it."""
        ways: dict[str, list[Edge]] = {target: []}
        waiting = deque([target])
        while waiting and len(ways) < _MOST_CAUSES:
            way = ways[here := waiting.popleft()]
            for edge in self.into(here)[:_MOST_CAUSES] if len(way) < _LONGEST_WAY else ():
                if edge.source not in ways:
                    ways[edge.source] = [edge, *way]
                    waiting.append(edge.source)
        return ways


def causal_graph(case: Case) -> Graph:
    """Ask for it with `case.fact(causal_graph)`."""
    return Graph(edge for edges in (_values, _calls, _delegations, _influences) for edge in edges(case))


def _values(case: Case) -> Iterator[Edge]:
    """One edge for each place that an event took values from, named after the longest of them."""
    for id, values in case.provenance.values.items():
        taken: dict[str, str] = {}
        for value in values:
            telling = is_distinctive(value.text) or (len(value.text) > 3 and value.source is not Source.NOWHERE)
            if telling and value.origin and len(value.text) > len(taken.get(value.origin.id, "")):
                taken[value.origin.id] = value.text
        yield from (Edge(origin, id, Relation.VALUE, text) for origin, text in taken.items())


def _calls(case: Case) -> Iterator[Edge]:
    session = case.session
    failed: dict[tuple[str | None, str], Event[p.Payload]] = {}
    for call in session.calls:
        tool = (call.start.actor, call.name)
        if (failure := failed.pop(tool, None)) and session.step(failure) < session.step(call.start):
            yield Edge(failure.id, call.start.id, Relation.RETRY)
        if call.end and session.step(call.start) < session.step(call.end):
            yield Edge(call.start.id, call.end.id, Relation.RESULT)
            if case.outcomes[call].failed:
                failed[tool] = call.end
    for model_call in session.model_calls:
        if (start := model_call.start) and (end := model_call.end) and session.step(start) < session.step(end):
            yield Edge(start.id, end.id, Relation.RESULT)


def _delegations(case: Case) -> Iterator[Edge]:
    """Work passes by a call that starts a subagent, by a handoff, or, in a group chat, by speaking next."""
    session = case.session
    if len(session.actors) < 2 and not session.delegations:
        return
    latest: dict[str | None, Event[p.Payload]] = {}
    handed: dict[str | None, Event[p.Payload]] = {}
    previous: Event[p.Payload] | None = None
    for event in session.events:
        if isinstance(event.payload, p.ToolResult) and event.payload.agent and event.payload.agent in latest:
            yield Edge(latest[event.payload.agent].id, event.id, Relation.DELEGATION)
        if not isinstance(event.payload, _ACTS):
            continue
        giver = handed.pop(event.actor, None) or (None if event.actor in latest else session.parent(event))
        if not giver and previous and isinstance(previous.payload, p.Reply) and not session.delegations:
            giver = previous
        if giver and giver.actor != event.actor and session.step(giver) < session.step(event):
            yield Edge(giver.id, event.id, Relation.DELEGATION)
        if isinstance(event.payload, p.Handoff):
            handed[event.payload.to] = event
        latest[event.actor] = previous = event


def _influences(case: Case) -> Iterator[Edge]:
    """What was put before an agent bears on its next act; a result, on its next reply; a request, on the whole turn."""
    session = case.session
    request: str | None = None
    fresh: defaultdict[str | None, list[tuple[str, Relation]]] = defaultdict(list)
    results: defaultdict[str | None, list[str]] = defaultdict(list)
    for event in session.events:
        payload = event.payload
        if isinstance(payload, _ACTS):
            if isinstance(payload, p.Reply):
                yield from (Edge(id, event.id, Relation.REPORT) for id in reversed(results.pop(event.actor, [])))
            for id, relation in (*fresh.pop(event.actor, ()), *fresh.pop(None, ())) if fresh else ():
                yield Edge(id, event.id, relation)
            if request and event.actor not in session.delegations:
                yield Edge(request, event.id, Relation.PROMPT)
        elif isinstance(payload, p.ToolResult):
            call = session.call(event)
            results[call.start.actor if call else event.actor].append(event.id)
        elif isinstance(payload, p.Context):
            fresh[event.actor].append((event.id, Relation.CONTEXT))
        elif isinstance(payload, p.UserMessage) and event.actor not in session.delegations:
            request = event.id
        elif isinstance(payload, p.SystemPrompt | p.UserMessage):
            fresh[event.actor].append((event.id, Relation.PROMPT))
