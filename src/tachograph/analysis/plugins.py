"""Analyzers that other people write. They get copies of the record, so nothing that they do can change the evidence."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec

from tachograph.analysis.case import Case
from tachograph.config import settings
from tachograph.config.plugins import plugin_files, sources_beside
from tachograph.model import payloads as p
from tachograph.model.diagnosis import FailureCategory, Finding, Severity, Unchecked
from tachograph.model.errors import TachographError
from tachograph.model.event import Event, stable_id
from tachograph.model.values import Json, excerpt, plain, text_of

ENTRY_POINTS = "tachograph.plugins"


@dataclass(frozen=True)
class DiagnosticResult:
    """A category with more to say. A dict, or any object, with some of these fields does as well."""

    category: FailureCategory
    confidence: float = 0.7
    severity: Severity | str = Severity.MEDIUM
    rationale: str = ""
    turns: Sequence[int] = ()
    """The places in `history` of the evidence, from cause to harm. By default, the agent's last turn."""
    fix: str = ""


class BaseForensicAnalyzer(ABC):
    @abstractmethod
    def analyze(self, history: list[dict[str, Json]], task_result: dict[str, Json] | None = None) -> object:
        """Returns None, a `FailureCategory`, a `DiagnosticResult`, or a list of them."""


class BaseEvalPlugin:
    def on_diagnose_failure(self, taxonomy: "FailureTaxonomy") -> None:
        """Called once, when the plugin is loaded, to register its analyzers."""


@dataclass
class FailureTaxonomy:
    """The plugins' analyzers, in the order in which they run. The built-in ones run before them all."""

    analyzers: list[BaseForensicAnalyzer] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Why a plugin could not be loaded."""
    versions: list[str] = field(default_factory=list)

    def register_analyzer(self, analyzer: BaseForensicAnalyzer) -> None:
        if not callable(getattr(analyzer, "analyze", None)):
            raise TachographError(f"{analyzer!r} is not an analyzer: it has no method analyze(history, task_result)")
        self.analyzers.append(analyzer() if isinstance(analyzer, type) else analyzer)

    def add(self, plugin: Any) -> None:
        """A plugin or an analyzer, the class of either, or a module that defines such classes."""
        if isinstance(plugin, ModuleType):
            own = [one for one in vars(plugin).values() if isinstance(one, type) and one.__module__ == plugin.__name__]
            plugins = [one for one in own if issubclass(one, BaseEvalPlugin)]
            analyzers = [one for one in own if issubclass(one, BaseForensicAnalyzer) and not one.__abstractmethods__]
            if not plugins and not analyzers:
                raise TachographError("it defines no subclass of BaseEvalPlugin or BaseForensicAnalyzer")
            for one in plugins or analyzers:
                self.add(one)
        elif hasattr(plugin, "on_diagnose_failure"):
            (plugin() if isinstance(plugin, type) else plugin).on_diagnose_failure(self)
        else:
            self.register_analyzer(plugin)

    def with_files(self, files: Sequence[Path]) -> "FailureTaxonomy":
        """A file that the user names must load, unlike a plugin that merely happens to be installed."""
        more = FailureTaxonomy([*self.analyzers], [*self.problems])
        for file in files:
            if not file.is_file() or file.suffix != ".py":
                raise TachographError(f"the plugin {file} is not a Python file")
            # Its folder becomes a package, so that it can import its neighbours with `from . import`.
            package = ModuleType(f"tachograph_plugin_{stable_id(file.resolve().parent)}")
            package.__path__ = [str(file.resolve().parent)]
            sys.modules.setdefault(package.__name__, package)
            try:
                more.add(import_module(f"{package.__name__}.{file.stem}"))
            except (Exception, SystemExit) as error:
                raise TachographError(f"the plugin {file} could not be loaded ({reason(error)})") from error
        loaded = set(map(type, self.analyzers))  # A file may be named both here and in the config.
        more.analyzers[len(self.analyzers) :] = [one for one in more.analyzers if type(one) not in loaded]
        return more

    def examine(self, case: Case, core: Sequence[Finding]) -> Iterator[Finding | Unchecked]:
        yield from map(Unchecked, self.problems)
        if not self.analyzers:
            return
        turns = [(event, turn) for event in case.session.events if (turn := _turn(case, event))]
        given = msgspec.json.encode([[turn for _, turn in turns], _ledger(case, core)])
        own = [place for place, (_, turn) in enumerate(turns) if turn["role"] == "agent"]
        for analyzer in self.analyzers:
            name = type(analyzer).__name__
            try:
                answer = analyzer.analyze(*msgspec.json.decode(given))
                for result in answer if isinstance(answer, list | tuple | Iterator) else [answer]:
                    if result is not None and (read := _read(result)).category is not FailureCategory.SUCCESS:
                        cited = [turns[place][0].id for place in read.turns or own[-1:]] or [case.session.events[-1].id]
                        yield _finding(name, read, cited)
            except (Exception, SystemExit) as error:
                yield Unchecked(f"The plugin {name} crashed ({reason(error)}).")


@cache
def installed() -> FailureTaxonomy:
    """The plugins of every installed package, by name, and then whatever `register_analyzer` adds."""
    from importlib.metadata import entry_points

    taxonomy = FailureTaxonomy()
    for point in sorted(entry_points(group=ENTRY_POINTS), key=lambda point: point.name):
        taxonomy.versions.append(f"{point.value} {point.dist.version if point.dist else ''}")
        try:
            taxonomy.add(point.load())
        except (Exception, SystemExit) as error:
            taxonomy.problems.append(f"The plugin {point.name} could not be loaded ({reason(error)}).")
    return taxonomy


def active() -> FailureTaxonomy:
    """Those, and then the files that the user's config names."""
    base = installed()
    try:
        named = _configured(settings.state())
    except (TachographError, OSError) as error:
        named = FailureTaxonomy(problems=[f"The config's plugins: {error}."])
    return FailureTaxonomy(
        base.analyzers + named.analyzers, base.problems + named.problems, base.versions + named.versions
    )


@lru_cache(maxsize=1)
def _configured(_state_of_config: object) -> FailureTaxonomy:
    taxonomy = FailureTaxonomy()
    for file in plugin_files():
        try:
            taxonomy.analyzers += FailureTaxonomy().with_files([file]).analyzers
            taxonomy.versions.append(_first_seen(file))
        except TachographError as error:
            taxonomy.problems.append(f"The config's plugins: {error}.")
    return taxonomy


@cache
def _first_seen(file: Path) -> str:
    """A module is imported once, so a later edit must not count until the process is started again."""
    return stable_id(*(path.read_bytes() for path in sources_beside(file)))


def register_analyzer(analyzer: BaseForensicAnalyzer) -> None:
    """Add an analyzer to every later diagnosis in this process."""
    installed().register_analyzer(analyzer)


def fingerprint() -> str:
    """Changes when the plugins do, so that kept diagnoses can be refreshed."""
    plugins = active()
    return stable_id(*plugins.versions, *plugins.problems, *(type(one).__qualname__ for one in plugins.analyzers))


def reason(error: BaseException) -> str:
    return str(error) if isinstance(error, TachographError) else f"{type(error).__name__}: {excerpt(str(error))}"


def _read(result: object) -> DiagnosticResult:
    if isinstance(result, str):
        return DiagnosticResult(FailureCategory(result.upper()))
    names = DiagnosticResult.__dataclass_fields__
    fields = result if isinstance(result, Mapping) else {name: getattr(result, name, None) for name in names}
    given = {name: value for name, value in fields.items() if name in names and value is not None}
    category = FailureCategory(str(given.pop("category", result)).upper())
    return DiagnosticResult(category, **given)


def _finding(name: str, result: DiagnosticResult, cited: list[str]) -> Finding:
    if not 0 <= result.confidence <= 1:
        raise ValueError(f"a confidence of {result.confidence} is not between 0 and 1")
    description = plain(str(result.rationale)) or f"The plugin {name} reports {result.category}."
    return Finding(
        str(result.category),
        Severity(str(result.severity).upper().replace("CRITICAL", "HIGH")),
        float(result.confidence),
        description,
        tuple(cited),
        cited[-1],
        analyzer=name,
        category=result.category,
        fix=plain(str(result.fix)),
        story={cited[-1]: f"the plugin {name} found {result.category}"},
        from_plugin=True,
    )


def _turn(case: Case, event: Event[p.Payload]) -> dict[str, Json] | None:
    call = case.session.call(event)
    match payload := event.payload:
        case p.UserMessage():
            role, said = "user", {"content": payload.text}
        case p.Reply() | p.Handoff():
            role, said = "agent", {"content": payload.text}
        case p.Decision():
            role, said = "agent", {"content": payload.reasoning or payload.action, "action": payload.action}
        case p.ToolCall():
            role, said = "agent", {"content": "", "tool": payload.name, "arguments": payload.arguments}
        case p.ToolResult():
            role, said = "environment", {"content": text_of(payload.output) or str(payload.raised or "")}
            said |= {"tool": call.name, "outcome": case.outcomes[call].state} if call else {}
        case p.SystemPrompt():
            role, said = "system", {"content": payload.text}
        case p.Context() | p.Guardrail() | p.Error():
            role, said = "system", {"content": text_of(plain(payload))}
        case _:
            return None
    identity = "system_id" if role == "environment" else f"{role}_id"
    return {"role": role, "identity": identity, "agent": event.actor, "kind": event.kind, "event": event.id, **said}


def _ledger(case: Case, core: Sequence[Finding]) -> dict[str, Json]:
    session = case.session
    return {
        "session": session.id,
        "status": case.status,
        # As text, so that equal states are equal strings and a set of them can be made.
        "state_snapshots": [_canonical(event.payload.state) for event in session.of(p.Snapshot)],
        "resource_telemetry": [
            {"time": event.time, **(event.payload.readings or {})} for event in session.of(p.Telemetry)
        ],
        "tool_registry": [event.payload.tools for event in session.of(p.ToolDefinitions)],
        "findings": core,
    }


def _canonical(state: Json) -> str:
    return state if isinstance(state, str) else msgspec.json.encode(state, order="sorted").decode()
