"""`import tachograph.auto` records the program that imports it, and says at exit what went wrong."""

import atexit
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module

from tachograph.capture import frameworks, servers
from tachograph.capture.models import http
from tachograph.capture.patching import when_imported
from tachograph.capture.recorder import crashes, recorder, scope
from tachograph.capture.recorder.harmless import harmless, has_failed
from tachograph.config.former import unread_variables
from tachograph.config.variables import Variable, is_on
from tachograph.model.diagnosis import Diagnosis
from tachograph.model.values import counted, excerpt

_SDKS = (
    *("openai", "anthropic", "groq", "langchain_core", "agents.run", "crewai", "litellm"),
    *("google.genai", "mistralai", "cohere", "ollama"),
)
_MOST_FINDINGS = 3


def _at_exit(pid: int) -> None:
    if os.getpid() != pid:  # A forked child.
        return
    with harmless, suppress(KeyboardInterrupt):
        crashes.record_crash(getattr(sys, "last_value", None))  # The program may have replaced our hook.
        http.finish_open_streams()
        sessions = list(recorder.written.latest)
        if has_failed():
            return
        if not Variable.QUIET.is_on:
            for line in (*(f"tachograph: {notice}" for notice in unread_variables()), *_summary(sessions)):
                print(line, file=sys.stderr)
        if sessions and _is_interactive():
            from tachograph.web.launch import open_console

            open_console(*sessions[-1])


def _summary(sessions: list[tuple[str, str]]) -> Iterator[str]:
    from tachograph.analysis.diagnose import diagnose
    from tachograph.store.opening import open_store
    from tachograph.store.reading import load

    if (count := recorder.written.count) > len(sessions):
        yield f"tachograph: {count:,} sessions, of which these are the last; `tachograph sessions` lists all"
    model_calls = 0
    for db_path, id in sessions:
        session = load(open_store(db_path), id)
        model_calls += len(session.model_calls)
        yield from _describe(diagnose(session), len(session.model_calls), db_path)
    if not model_calls and (sdks := [name.removesuffix(".run") for name in _SDKS if name in sys.modules]):
        yield (
            f"tachograph: {', '.join(sdks)} {'was' if len(sdks) == 1 else 'were'} imported, but no model call was "
            "captured. Either none was made, or it went by a route that is not tapped, such as another "
            "vendor's API; an OpenTelemetry instrumentor for that SDK would bring it in."
        )


def _describe(diagnosis: Diagnosis, model_calls: int, db_path: str) -> Iterator[str]:
    from tachograph.config.paths import home
    from tachograph.report.blocks import visible

    counts, findings = diagnosis.counts, sorted(diagnosis.findings, key=lambda finding: -finding.severity.rank)
    failed = f" ({counts.failed_tool_calls:,} failed)" if counts.failed_tool_calls else ""
    work = f"{counted(model_calls, 'model call')}, {counted(counts.tool_calls, 'tool call')}{failed}"
    yield f"tachograph: {work}, {counted(len(findings), 'finding')}"
    for finding in findings[:_MOST_FINDINGS]:
        yield visible(f"  {finding.severity.value} {finding.type}: {excerpt(finding.description, 240)}")
    elsewhere = "" if db_path == str(home() / "tachograph.db") else f" --db {shlex.quote(db_path)}"
    yield f"  tachograph show {diagnosis.session}{elsewhere}"


def _is_interactive() -> bool:
    terminal = all(stream and not stream.closed and stream.isatty() for stream in (sys.stdin, sys.stderr))
    return terminal and not is_on("CI") and not Variable.NO_DASHBOARD.is_on


def _take_spans(_: object) -> None:
    import_module("tachograph.capture.spans").install()


scope.everywhere = True
if Variable.OFF.is_on:
    # Turning the recording off does not turn a policy off.
    when_imported("tachograph.govern.guard", lambda _: frameworks.install())
else:
    frameworks.install()
    servers.install()
    crashes.install()
    when_imported("opentelemetry.sdk.trace", _take_spans)
    atexit.register(_at_exit, os.getpid())
