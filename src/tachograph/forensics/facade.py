"""A thin front on the recorder, the analysis and the reports.

The analysis and the reports are imported where they are used, so that a program that only records does not load them.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tachograph.capture.frameworks import adapter
from tachograph.capture.recorder.recorder import Recorder, named_session, new_call_id
from tachograph.forensics import view
from tachograph.model.diagnosis import Diagnosis, Severity
from tachograph.model.payloads import (
    Context,
    Decision,
    Error,
    Guardrail,
    ModelRequest,
    ModelResponse,
    Raised,
    Reply,
    Snapshot,
    SystemPrompt,
    Telemetry,
    ToolCall,
    ToolResult,
    UserMessage,
)
from tachograph.model.session import Session
from tachograph.model.usage import Usage
from tachograph.model.values import Json, plain, text_of
from tachograph.store import reading

if TYPE_CHECKING:
    from tachograph.report.blocks import Report


class Forensics:
    """Records one session. Each recording method returns its last event's id, once committed, and never raises."""

    def __init__(
        self, session: str = "default", agent: str = "default-agent", db_path: str | os.PathLike[str] | None = None
    ) -> None:
        self.session = session
        self.agent = agent
        self.recorder = Recorder(session, agent, db_path)

    def user_message(self, text: str) -> str:
        """What the person asked. A request, or a "yes", counts as their approval."""
        return self.recorder.record(UserMessage(_text(text)))

    def reply(self, text: str) -> str:
        """Something that the agent said before its final answer."""
        return self.recorder.record(Reply(_text(text)))

    def decision(self, action: str, input: Json = None, reasoning: str = "") -> str:
        return self.recorder.record(Decision(_text(action), input, _optional(reasoning)))

    def tool_call(self, action: str, input: Json = None, output: Json = None, reasoning: str = "") -> str:
        """A call that has ended. `output` may be the exception that it raised."""
        call = ToolCall(_text(action), input, reasoning=_optional(reasoning))
        result = ToolResult(raised=Raised.of(output)) if isinstance(output, BaseException) else ToolResult(output)
        call_id = new_call_id()
        return self.recorder.write([self.recorder.draft(payload, call_id=call_id) for payload in (call, result)])[-1]

    def llm_call(
        self,
        input: Json = None,
        output: Json = "",
        model: str | None = None,
        temperature: float | None = None,
        seed: int | None = None,
        reasoning: str = "",
        *,
        usage: object = None,
        seconds: float | None = None,
    ) -> str:
        """`usage` is a `Usage`, or the usage of an OpenAI or Anthropic response."""
        messages, rest = (input, None) if isinstance(input, list) else (None, input)
        if isinstance(input, dict) and isinstance(input.get("messages"), list):
            messages, rest = input["messages"], {name: value for name, value in input.items() if name != "messages"}
        settings = {name: value for name, value in (("temperature", temperature), ("seed", seed)) if value is not None}
        model, call_id = _optional(model), new_call_id()
        request = ModelRequest(model, messages=messages, settings=settings, input=rest, reasoning=_optional(reasoning))
        self.recorder.record_request(request, call_id=call_id)
        response = ModelResponse(model, usage=Usage.reported(plain(usage)), output=output, seconds=seconds)
        return self.recorder.record(response, call_id=call_id)

    def error(self, action: str, output: Json = None, reasoning: str = "") -> str:
        raised = Raised.of(output) if isinstance(output, BaseException) else None
        return self.recorder.record(
            Error(_text(action), None if raised else output, raised, None, _optional(reasoning))
        )

    def finish(self, output: Json = "", reasoning: str = "") -> str:
        return self.recorder.record(Reply(_text(output), final=True, reasoning=_optional(reasoning)))

    def context_injection(self, source: str, content: Json = None, reasoning: str = "") -> str:
        return self.recorder.record(Context(_text(source), content, _optional(reasoning)))

    def prompt_state(self, system_prompt: str, metadata: Json = None) -> str:
        """The system prompt now. One that differs from this agent's last is a drift."""
        return self.recorder.record(SystemPrompt(_text(system_prompt), metadata=metadata))

    def guardrail(self, intent: str, action: str, allowed: bool, reason: str = "", *, by: str | None = None) -> str:
        check = Guardrail(_text(action), bool(allowed), _optional(intent), _optional(reason), _optional(by))
        return self.recorder.record(check)

    def state_snapshot(self, state: Json) -> str:
        """The state that the agent works on, or a digest of it. Claims of a change are held against it."""
        return self.recorder.record(Snapshot(state))

    def resource_telemetry(self, **readings: float) -> str:
        """Without readings, this process's memory and threads are measured."""
        if not readings:
            import psutil

            process = psutil.Process()
            readings = {"memory_mb": round(process.memory_info().rss / 2**20, 1), "threads": process.num_threads()}
        return self.recorder.record(Telemetry(readings))

    def langchain(self) -> Any:
        """A callback handler for LangChain and LangGraph: `config={"callbacks": [f.langchain()]}`."""
        return adapter("langchain").Handler(self.recorder)

    def openai_agents(self) -> Any:
        """Hooks for the OpenAI Agents SDK: `Agent(..., hooks=f.openai_agents())`."""
        return adapter("openai_agents").Hooks(self.recorder)

    def crewai(self) -> Any:
        """An object with a `step_callback` for a CrewAI agent and a `task_callback` for a task."""
        return adapter("crewai").Hooks(self.recorder)

    def events(self) -> list[view.ForensicEvent]:
        return view.events(self._load())

    def sessions(self) -> list[str]:
        """The stored sessions' names. Where a name would find another session, the id stands in for it."""
        heads = self.recorder.writer.store.heads()
        uses = Counter(head.name for head in heads)
        return [
            head.name if uses[head.name] == 1 or head.session == self._id(head.name) else head.session for head in heads
        ]

    def diagnose(self, session_id: str | None = None) -> Diagnosis:
        from tachograph.analysis.diagnose import diagnose

        return diagnose(self._load(session_id))

    def classify(self, session_id: str | None = None, min_severity: str | None = None) -> list[dict[str, Json]]:
        from tachograph.analysis.diagnose import diagnose

        session = self._load(session_id)
        least = Severity(min_severity.upper()).rank if min_severity else 0
        findings = diagnose(session).findings
        return [view.failure(session, finding) for finding in findings if finding.severity.rank >= least]

    def failure_stats(self, session_ids: Iterable[str] | None = None) -> dict[str, Json]:
        from tachograph.analysis.catalogue import CATALOGUE

        names = self.sessions() if session_ids is None else session_ids
        return view.failure_stats([failure for name in names for failure in self.classify(name)], CATALOGUE)

    def report(self) -> str:
        """The report in Markdown."""
        from tachograph.report.markdown import render

        return render([self._report()])

    def save_markdown(self, path: str | os.PathLike[str] | None = None) -> str:
        """Write the report to a file, or into a folder, and return the file's path."""
        return self._save(path, ".md")

    def save_pdf(self, path: str | os.PathLike[str] | None = None) -> str:
        """As `save_markdown`. It needs the `pdf` extra."""
        return self._save(path, ".pdf")

    def dashboard(self, port: int | None = None, *, open_browser: bool = True) -> None:
        """Serve the console until interrupted. Without a port, it takes a free one."""
        from tachograph.web.server import dashboard

        dashboard(self.recorder.writer.store, port, browse=open_browser)

    def get_replay_config(self, session_id: str | None = None) -> dict[str, Json]:
        return view.replay_config(self._load(session_id))

    def replay_diff(self, original_session: str, replay_session: str) -> dict[str, Json]:
        """Raises `LookupError` if either session has no events."""
        from tachograph.analysis.diagnose import diagnose
        from tachograph.rerun.diff import align, compare

        original, replay = self._load(original_session), self._load(replay_session)
        for session in (original, replay):
            if not session.events:
                raise reading.UnknownSession(f"no session {session.name!r} is stored")
        comparison = compare(original, replay, (diagnose(original), diagnose(replay)))
        return view.replay_diff(original, replay, align(original, replay), comparison)

    def _id(self, name: str) -> str:
        return named_session(self.recorder.writer.store, self.recorder.project, name)

    def _load(self, name: str | None = None) -> Session:
        """A name means this project's session if there is one, or else any session that it fits exactly."""
        store = self.recorder.writer.store
        if name is None or name == self.session:
            session = reading.load(store, self.recorder.writer.session)
            return session if session.events else Session(session.id, (), self.recorder.name)
        head = store.head(self._id(name)) or reading.find(store, name)
        if name not in (head.name, head.session) and head.session != self._id(name):
            raise reading.UnknownSession(f"no session {name!r} is stored")
        return reading.load(store, head.session)

    def _report(self) -> "Report":
        from tachograph.report.outline import report_on

        store, session = self.recorder.writer.store, self._load()
        return report_on(session, reading.verify(store, session.id) if session.events else None)

    def _save(self, path: str | os.PathLike[str] | None, suffix: str) -> str:
        from tachograph.report.files import save

        target = Path(path or ".").expanduser()
        if target.is_dir() or not target.suffix:
            name = re.sub(r"[^\w.-]+", "_", self._load().name)[:100]
            target /= f"forensics-report-{name}{suffix}"
        target.parent.mkdir(parents=True, exist_ok=True)
        save([self._report()], target, suffix)
        return str(target)


def _text(value: object) -> str:
    """Callers pass what they have, whatever the annotation says."""
    return value if type(value) is str else text_of(plain(value))


def _optional(value: object) -> str | None:
    return _text(value) or None
