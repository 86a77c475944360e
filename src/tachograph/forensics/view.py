"""Events, findings and diffs in the flat shapes that `Forensics` returns."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import msgspec

from tachograph.model.diagnosis import Finding, Severity
from tachograph.model.event import Event
from tachograph.model.payloads import (
    Context,
    Decision,
    Error,
    Guardrail,
    ModelRequest,
    ModelResponse,
    Payload,
    Reply,
    SystemPrompt,
    ToolCall,
    ToolResult,
)
from tachograph.model.session import Session
from tachograph.model.values import Json

if TYPE_CHECKING:
    from tachograph.rerun.diff import Comparison, Pair


@dataclass(frozen=True)
class ForensicEvent:
    timestamp: str
    event_type: str
    agent_id: str
    action: str
    input_data: Json
    output_data: Json
    reasoning: str
    session_id: str
    event_id: str


def events(session: Session) -> list[ForensicEvent]:
    drifts = {drift.after.id: {"added": drift.added, "removed": drift.removed} for drift in session.drifts}
    return [_flat(session, event, drifts.get(event.id)) for event in session.events]


def _flat(session: Session, event: Event[Json], diff: Json) -> ForensicEvent:
    payload: Payload = event.payload
    given: Json = None
    got: Json = None
    reasoning = getattr(payload, "reasoning", None)
    match payload:
        case Decision():
            kind, action, given = "decision", payload.action, payload.input
        case ToolCall():
            kind, action, given = "tool_call_start", f"tool:{payload.name}", payload.arguments
        case ToolResult():
            kind, action = "tool_call_end", "tool_result"
            got = {"error": str(payload.raised)} if payload.raised else payload.output
        case ModelRequest():
            kind, action = "llm_call_start", "llm_call"
            given = dict(payload.input) if isinstance(payload.input, dict) else _unless_empty(prompt=payload.input)
            given |= _unless_empty(messages=session.history(event), _model_config=_model_config(payload))
        case ModelResponse():
            kind, action, got = "llm_call_end", "llm_response", {"response": payload.output}
        case Error():
            kind, action = "error", payload.action
            got = {"error": str(payload.raised)} if payload.raised else payload.detail
        case Reply(final=True):
            kind, action, got = "final_decision", "agent_finish", {"response": payload.text}
        case Context():
            kind, action, given = "context_injection", f"context:{payload.source}", payload.content
        case SystemPrompt():
            kind = action = "prompt_drift" if diff else "prompt_state"
            given = {"system_prompt": payload.text, "prompt_changed": bool(diff)}
            given |= _unless_empty(diff=diff, metadata=payload.metadata)
        case Guardrail():
            kind = "guardrail_pass" if payload.allowed else "guardrail_block"
            action, reasoning = f"guardrail:{payload.action}", payload.reason
            given = {"intent": payload.intent or "", "action": payload.action, "allowed": payload.allowed}
        case _:
            kind = action = payload.kind
            given = {name: value for name, value in msgspec.to_builtins(payload).items() if name != "kind"}
    return ForensicEvent(
        timestamp=datetime.fromtimestamp(event.time or event.recorded, UTC).isoformat(),
        event_type=kind,
        agent_id=event.actor or "",
        action=action,
        input_data={} if given is None else given,
        output_data={} if got is None else got,
        reasoning=reasoning or "",
        session_id=session.name,
        event_id=event.id,
    )


def _unless_empty(**fields: Json) -> dict[str, Json]:
    return {name: value for name, value in fields.items() if value}


def _model_config(request: ModelRequest) -> dict[str, Json]:
    return _unless_empty(model=request.model) | (request.settings or {})


def failure(session: Session, finding: Finding) -> dict[str, Json]:
    ignores_an_error = finding.type == "FALSE_SUCCESS" and finding.evidence.get("tool_failed")
    return {
        "type": "HALLUCINATED_TOOL_OUTPUT" if ignores_an_error else finding.type,
        "severity": finding.severity.value,
        "description": finding.description,
        "evidence": dict(finding.evidence),
        "step": session.step(finding.anchor),
        "confidence": finding.confidence,
        "events": list(finding.events),
    }


def failure_stats(failures: Sequence[Mapping[str, Json]], meanings: Mapping[str, str]) -> dict[str, Json]:
    by_type: dict[str, Json] = {}
    for each in failures:
        description = meanings.get(each["type"], each["description"])
        entry = by_type.setdefault(each["type"], {"count": 0, "description": description, "severities": []})
        entry["count"] += 1
        entry["severities"].append(each["severity"])
    severities = Counter(each["severity"] for each in failures)
    by_severity = {severity.value: severities[severity] for severity in reversed(Severity)}
    return {"total_failures": len(failures), "by_type": by_type, "by_severity": by_severity}


def replay_config(session: Session) -> dict[str, Json]:
    flat = {event.event_id: event for event in events(session)}
    configs = (_model_config(request.payload) for request in session.of(ModelRequest))
    return {
        "session_id": session.name,
        "model_config": next(filter(None, configs), {}),
        "steps": [_step(event) | {"timestamp": event.timestamp} for event in flat.values()],
        "tool_responses": {call.name: flat[call.end.id].output_data for call in session.calls if call.end},
        "total_events": len(flat),
    }


def replay_diff(
    original: Session, replay: Session, pairs: Sequence["Pair"], comparison: "Comparison"
) -> dict[str, Json]:
    steps = {event.event_id: _step(event) for session in (original, replay) for event in events(session)}
    divergences, passed = [], 0
    for pair in pairs:
        number = passed + 1  # What is no step itself, such as a guardrail, has the number of the next.
        passed += _is_step(pair.first) or _is_step(pair.second)
        if not (pair.same or pair.follows):
            sides = {
                side: steps[event.id] for side, event in (("original", pair.first), ("replay", pair.second)) if event
            }
            kind = "diverged" if len(sides) == 2 else "missing_in_replay" if pair.first else "extra_in_replay"
            divergences.append({"step": number, "type": kind, **sides})
    return {
        "original_session": original.name,
        "replay_session": replay.name,
        "original_events": len(original.events),
        "replay_events": len(replay.events),
        "original_decisions": sum(_is_step(pair.first) for pair in pairs),
        "replay_decisions": sum(_is_step(pair.second) for pair in pairs),
        "matching": not divergences,
        "divergences": divergences,
        **msgspec.to_builtins(comparison),
    }


def _is_step(event: Event[Json] | None) -> bool:
    return event is not None and isinstance(event.payload, Decision | ToolResult | Reply)


def _step(event: ForensicEvent) -> dict[str, Json]:
    return {
        "type": event.event_type,
        "action": event.action,
        "input": event.input_data,
        "output": event.output_data,
        "reasoning": event.reasoning,
    }
