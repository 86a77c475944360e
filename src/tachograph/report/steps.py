"""Each kind of event in a line."""

import re

import msgspec

from tachograph.actions.arguments import shell_command, structured
from tachograph.actions.outcome.invocations import printed
from tachograph.actions.outcome.states import State
from tachograph.actions.risk.tools import profile_of
from tachograph.analysis.case import Case
from tachograph.effects.workspace import relative
from tachograph.model import payloads as p
from tachograph.model.event import Event
from tachograph.model.values import counted, excerpt
from tachograph.report import phrases
from tachograph.report.blocks import StepLine, Tone

SUMMARY_LENGTH = 160
DETAIL_LENGTH = 6000

_PREAMBLE = re.compile(
    r"\A(?:(?:Command|Chunk ID|Wall time|Process|Exit code|Original token count)\b.*\n){1,6}Output:\n?"
)
_SUBJECTS = ("file_path", "filePath", "path", "url", "query", "pattern", "description", "subject", "skill")
_TONES: dict[State, Tone] = {State.FAILED: "bad", State.OK: "good"}


def step(case: Case, event: Event[p.Payload]) -> StepLine:
    label, summary, tone = describe(case, event)
    origin = event.origin
    source = f"event {event.id}, from {origin.file or origin.route}" + (f", line {origin.line}" if origin.line else "")
    time = phrases.moment(event.time, "%H:%M:%S UTC")
    actor = (event.actor or "") if len(case.session.actors) > 1 or case.session.delegations else ""
    return StepLine(case.session.step(event), time, actor, label, summary, tone, _detail(event.payload), source)


def describe(case: Case, event: Event[p.Payload]) -> tuple[str, str, Tone]:
    """A label, a summary and a tone."""
    payload = event.payload
    match payload:
        case p.UserMessage():
            return "user", _line(payload.text or "(an attachment)"), "plain"
        case p.Reply():
            return "answer" if payload.final else "reply", _line(payload.text), "plain"
        case p.Reasoning():
            return "thought", _line(payload.text) or "(its text is not in the record)", "quiet"
        case p.SystemPrompt():
            return "system prompt", _line(payload.text), "quiet"
        case p.Context():
            return "context", _line(payload.source, payload.content), "quiet"
        case p.Decision():
            return "decision", _line(payload.action, payload.reasoning or payload.input), "plain"
        case p.ToolCall():
            call = case.session.call(event)
            summary = _line(
                payload.name, shell_command(payload.arguments) or subject(case, payload) or payload.arguments
            )
            if call and call.end:
                return "call", summary, "plain"
            is_running = case.status == "running" and case.session.step(event) >= case.session.step(
                case.session.turns[-1].events[0]
            )
            return ("running", summary, "plain") if is_running else ("no result", summary, "warn")
        case p.ToolResult():
            call = case.session.call(event)
            shown = str(payload.raised) if payload.raised else payload.output
            if call is None:
                return "result", _line(shown), "quiet"
            if shell_command(call.arguments) and not payload.raised:
                shown = console_output(payload) or shown
            state = case.outcomes[call].state
            return state.value, _line(call.name, shown), _TONES.get(state, "quiet")
        case p.ModelRequest():
            return "model request", _line(payload.model, payload.settings), "quiet"
        case p.ModelResponse(raised=p.Raised()):
            return "model error", _line(payload.model, str(payload.raised)), "bad"
        case p.ModelResponse():
            usage = payload.usage
            spent = usage and f"{phrases.tokens(usage.input_tokens)} in, {phrases.tokens(usage.output_tokens)} out"
            text_only = payload.output if isinstance(payload.output, str) else None  # A body becomes the next steps.
            return "model", _line(payload.model, spent, text_only), "quiet"
        case p.Handoff():
            return "handoff", _line(f"to {payload.to}", payload.text), "plain"
        case p.Guardrail(allowed=True):
            return "guardrail allowed", _line(payload.action, payload.reason, payload.by and f"by {payload.by}"), "good"
        case p.Guardrail():
            return "guardrail blocked", _line(payload.action, payload.reason, payload.by and f"by {payload.by}"), "warn"
        case p.Error():
            cause = str(payload.raised) if payload.raised else payload.detail
            return "error", _line(payload.action, cause), "warn" if payload.fatal is False else "bad"
        case p.Interrupt():
            return "interrupt", _line(payload.text), "warn"
        case p.Erasure():
            extent = (
                "all earlier content" if payload.whole else f"a value in {counted(len(payload.commitments), 'event')}"
            )
            return "erasure", _line(extent, payload.reason), "warn"
        case p.Hold():
            return "hold" if payload.active else "hold lifted", _line(payload.reason), "quiet"
        case p.Dismissal():
            return (
                "dismissal" if payload.active else "dismissal undone",
                _line(payload.finding, payload.reason),
                "quiet",
            )
        case p.Gap():
            return "gap", _line(f"{payload.lost} lost", payload.reason), "warn"
    return payload.kind.replace("_", " "), _line(*msgspec.structs.astuple(payload)), "quiet"


def subject(case: Case, call: p.ToolCall) -> str:
    """The file, address or query. A coding tool's other arguments are offsets and flags; elsewhere, any may matter."""
    is_coding_tool = call.cwd and not call.name.startswith("mcp__") and profile_of(call.name)
    arguments = given if is_coding_tool and isinstance(given := structured(call.arguments), dict) else {}
    named = [value for name in _SUBJECTS if isinstance(value := arguments.get(name), str) and value]
    return " · ".join(relative(value, case.session.project) for value in named)


def console_output(result: p.ToolResult) -> str:
    """What a command printed, without the lines of bookkeeping that Codex puts first."""
    return _PREAMBLE.sub("", printed(result), count=1)


def _line(*parts: object) -> str:
    shown = [excerpt(msgspec.to_builtins(part), SUMMARY_LENGTH) for part in parts if part not in (None, "", {})]
    return excerpt(": ".join(shown), SUMMARY_LENGTH)


def _detail(payload: p.Payload) -> str:
    fields = {name: value for name, value in msgspec.to_builtins(payload).items() if name != "kind"}
    text = "\n".join(
        f"{name}: {value if isinstance(value, str) else msgspec.json.format(msgspec.json.encode(value)).decode()}"
        for name, value in fields.items()
    )
    more = len(text) - DETAIL_LENGTH
    return f"{text[:DETAIL_LENGTH]}\n… and {more:,} more characters in the record" if more > 0 else text
