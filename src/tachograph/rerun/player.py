"""Answers a running program from a tape, at the seams of `capture`."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tachograph.actions.risk.assess import assess
from tachograph.capture import calls, frameworks, tools
from tachograph.capture.calls import ToolRun
from tachograph.capture.models import http, other
from tachograph.capture.models.bodies import tools_to_run
from tachograph.capture.models.exchange import request_of
from tachograph.capture.models.http import Canned, Outgoing
from tachograph.capture.recorder import scope
from tachograph.capture.recorder.seen import same_name
from tachograph.model.errors import TachographError
from tachograph.model.payloads import Gap, ModelRequest, ModelResponse, ToolResult
from tachograph.model.values import Json, excerpt
from tachograph.rerun import retrievers, revival
from tachograph.rerun.fork import Fork
from tachograph.rerun.matching import RULES, Matcher
from tachograph.rerun.surroundings import Surroundings
from tachograph.rerun.tape import Entry, Tape, label_of, model_request

STUB = "ok (stubbed: the tool was not run)"

_MOST_COMPARED = 32
_MOST_WEIGHED = 50


class Rules(Struct, frozen=True):
    """What the user allows. `Rerun` describes each."""

    ignore: tuple[str, ...] = ()
    fork: Fork | None = None
    live: bool = False
    allow_tools: tuple[str, ...] = ()
    allow_untracked: bool = False
    stubs: dict[str, Any] = {}
    allow_hosts: tuple[str, ...] = ()

    @property
    def may_connect(self) -> bool:
        return bool(self.live or self.fork or self.allow_tools or self.allow_untracked or self.allow_hosts)

    def allows_host(self, host: str, port: object) -> bool:
        return any(fnmatchcase(name, each) for each in self.allow_hosts for name in (host, f"{host}:{port}"))

    def allows(self, tool: str) -> bool:
        return any(fnmatchcase(tool, pattern) for pattern in self.allow_tools)


class Order(Struct, frozen=True):
    """What a command's Python is told: the rules, and the session to record in."""

    rules: Rules
    name: str
    project: str


class Divergence(Struct, frozen=True):
    step: int | None
    """The recorded step that was due. None when the record holds nothing more of the kind."""
    text: str


class Progress(Struct, frozen=True, omit_defaults=True):
    """One thing that happened. A program in another process reports these through a file."""

    answered: tuple[int, ...] = ()
    """The steps of the calls that were answered from the record."""
    changed: bool = False
    """The fork's change took effect."""
    live: bool = False
    stubbed: str | None = None
    ran: str | None = None
    reached: str | None = None
    """A host that it was allowed to contact."""
    started: str | None = None
    divergence: Divergence | None = None


class Stopped(BaseException):
    """Ends the program. It is no `Exception`, which an SDK would retry and an agent would report to its model."""


class Player:
    def __init__(self, tape: Tape, rules: Rules, report: Callable[[Progress], None]) -> None:
        self._tape, self.rules, self._report = tape, rules, report
        self._matcher = Matcher(rules.ignore)
        self._surroundings = Surroundings(tape.session, self._matcher)
        self._lock = threading.RLock()
        self._waiting: defaultdict[str | None, dict[Entry, None]] = defaultdict(dict)
        """The calls that have not been made yet, in order, by tool."""
        self._alike: defaultdict[bytes, dict[Entry, None]] = defaultdict(dict)
        """The same, by `_key`."""
        self._made: dict[bytes, Entry] = {}
        self._by_start = {entry.start.id: entry for entry in tape.entries}
        self._by_call_id = {entry.start.call_id: entry for entry in tape.entries}
        self._answers = {event.payload.response_id: event.payload for event in tape.session.of(ModelResponse)}
        self._holds_embeddings = any(entry.request.get("messages") == [] for entry in tape.entries)
        for entry in tape.entries:
            self._waiting[entry.tool][entry] = self._alike[_key(entry.tool, entry.request)][entry] = None
        self._changed_call = rules.fork.call_on(tape) if rules.fork else None
        self._gone_live = False
        self._stopped = False

    @contextmanager
    def standing_in(self) -> Iterator[None]:
        if http.stand_in or calls.stand_in:
            raise TachographError("another rerun is under way in this process")
        frameworks.install()
        retrievers.install()
        http.stand_in, calls.stand_in, retrievers.stand_in = self._on_request, self._on_tool, self._on_search
        try:
            yield
        finally:
            http.stand_in = calls.stand_in = retrievers.stand_in = None

    def _on_request(self, call: Outgoing) -> None:
        if call.body and (self._holds_embeddings or not (call.endpoint and call.endpoint.embeds)):
            call.answer = self._safely(lambda: self._answer_model(call, call.body or {}))
        elif call.retrieves and (recorded := self._answers.get(call.retrieves)):
            call.answer = revival.response_of(recorded, call, streamed=False)
        elif call.is_other:
            call.answer = self._safely(lambda: self._answer_other(call))
        elif _is_an_sdks(call) and not self._may_reach_out():
            text = f"the program sent {call.method} {call.path}, which no record holds"
            call.answer = self._safely(lambda: self._stop(None, f"{text}; --allow-untracked lets it through"))

    def _answer_other(self, call: Outgoing) -> Canned | BaseException | None:
        address = urlsplit(call.url)
        port = address.port or (443 if address.scheme == "https" else 80)
        if scope.current().call:  # The user has allowed this tool.
            return None
        if not self.rules.allows_host(call.host, port):
            if other.is_telemetry(call.url):
                return Canned(200, "text/plain", b"")
            request = other.request_of(call.method, call.url, call.sent)
            step = self._surroundings.find(request, again=call.method == "GET" or self._gone_live)
            if step and (answer := self._surroundings.answer(step)):
                self._report(Progress(answered=(step,)))
                return answer
            if not (self.rules.allow_untracked or (_is_an_sdks(call) and self._may_reach_out())):
                return self._unanswered(request, step, f"{call.host}:{port}")
        self._report(Progress(reached=f"{call.host}:{port}"))
        return None

    def _unanswered(self, request: dict[str, Json], step: int | None, host: str) -> Stopped:
        sent, way = (
            self._matcher.redacted(f"{request['method']} {request['url']}"),
            f"--allow-host {host} lets it through",
        )
        if step:
            return self._stop(step, f"the answer to {sent} was too large to record, or was not text; {way}")
        step, lines = self._surroundings.difference(request)
        if lines:
            return self._stop(step, "\n  ".join([f"the request {sent} differs (- recorded, + now)", *lines]))
        return self._stop(None, f"the program sent {sent}, which no record holds; {way}")

    def on_connection(self, host: str, port: object) -> None:
        """Raises unless the user allows it."""
        place = f"{host}:{port}" if port else host
        if scope.current().call:
            return
        if not (self.rules.allow_untracked or self.rules.allows_host(host, port)):
            text = f"the program connected to {place}, which no record can answer; --allow-host {place} lets it through"
            raise self._safely(lambda: self._stop(None, text))
        self._report(Progress(reached=place))

    def on_child(self, line: str) -> None:
        """Raises if that command, such as `curl` or `git push`, is known to reach out. A Python is held as we are."""
        if scope.current().call:
            return
        program = Path(line.partition(" ")[0].strip("'\"")).name
        if not (self.rules.allow_untracked or program.startswith("python")) and self._reaches_out(line):
            shown = excerpt(self._matcher.redacted(line), 200)
            text = f"the program started `{shown}`, which no record can answer; --allow-untracked lets it through"
            raise self._safely(lambda: self._stop(None, text))
        self._report(Progress(started=program))

    def _reaches_out(self, line: str) -> bool:
        call = assess("Bash", {"command": line})
        can, is_reading = call.classification.capability, call.classification.effect == "read_only"
        is_allowed = call.hosts and all(self.rules.allows_host(host, None) for host in call.hosts)
        return ("network" in can or ("database" in can and not is_reading)) and not is_allowed

    def _on_search(self, query: str) -> tuple[list[Json], bool] | None:
        with self._lock:
            return None if scope.current().call else self._surroundings.retrieved(query)

    def _on_tool(self, run: ToolRun) -> ToolResult | BaseException | None:
        return self._safely(lambda: self._answer_tool(run))  # type: ignore[no-any-return]

    def _safely(self, answer: Callable[[], Any]) -> Any:
        """Once it has stopped, and after a fault of our own, nothing more is let through."""
        with self._lock:
            try:
                return self._stop(None, "") if self._stopped else answer()
            except Exception as error:
                return self._stop(None, f"the record could not be played ({type(error).__name__}: {error})")

    def _stop(self, step: int | None, text: str) -> Stopped:
        self._stopped = True
        self._report(Progress(divergence=Divergence(step, text)))
        return Stopped("the rerun diverged from its record")

    def _may_reach_out(self) -> bool:
        """Inside a tool that is running, the user has allowed it."""
        return self.rules.live or self.rules.allow_untracked or self._gone_live or bool(scope.current().call)

    def _answer_model(self, call: Outgoing, body: dict[str, Json]) -> Any:
        asked, fork = request_of(body, call.endpoint, call.path), self.rules.fork
        request = model_request(asked, asked.messages or [])
        entry = self._find(None, request)
        if entry and isinstance(entry.answer, ModelResponse) and not (fork and entry.end_step >= fork.at):
            self._use(entry)
            answer = replace(entry.answer, output=self._matcher.restored(entry.answer.output))
            return revival.response_of(answer, call, streamed=call.is_streamed)
        if not (self.rules.live or (fork and (entry or self._has_reached(fork)))):
            return self._diverged(None, request, entry)
        if unstubbed := self._unstubbed(body):
            text = f"a live model would be offered {', '.join(unstubbed)}, not known to be tracked and so free to run"
            return self._stop(entry.step if entry else None, f"{text}; track it, or pass --allow-untracked")
        changed = fork.changed_request(body, request["api"], replacing=not self._changed_call) if fork else body
        if fork:
            call.change(changed, fork.model)
        if call.changed and "x-amz-date" in call.headers:
            return self._stop(entry.step if entry else None, "a fork cannot change a request that is signed for AWS")
        self._gone_live = True
        self._report(Progress(live=True, changed=call.changed))
        return None

    def _has_reached(self, fork: Fork) -> bool:
        return self._gone_live or not any(entry.end_step < fork.at for entry in islice(self._waiting[None], 1))

    def _unstubbed(self, body: dict[str, Json]) -> list[str]:
        """The tools on offer that a live model could have the program really run."""
        if self.rules.allow_untracked or scope.current().by_framework:
            return []
        names = tools_to_run(body)
        known = {*self._tape.tracked, *tools.tracked}
        return [name for name in names if not (self.rules.allows(name) or any(same_name(name, one) for one in known))]

    def _answer_tool(self, run: ToolRun) -> ToolResult | BaseException | None:
        asked = run.scope.recorder.seen.known(run.call_id)
        name, request = asked.name if asked else run.name, {"arguments": run.arguments}
        entry = self._find(name, request, run.call_id)
        fork, target = self.rules.fork, self._changed_call
        # A tool that is asked the same thing again must not undo the change.
        again = target and name == target.tool and request == target.request and (not entry or entry.step > target.step)
        if fork and target and (entry is target or again):
            self._use(entry)
            self._gone_live = True
            self._report(Progress(changed=True))
            return revival.result_of(self._restored(fork.changed_result(_result_in(target))), run)
        if self.rules.allows(name) or self.rules.allows(run.name):
            self._take(entry)
            self._report(Progress(ran=name, answered=(entry.step,) if entry else ()))
            return None
        departed = self.rules.live or bool(fork and self._has_reached(fork))
        if entry and (result := _result_in(entry)):
            self._use(entry, run)
            return revival.result_of(self._restored(result), run)
        if departed and (result := _result_in(self._made.get(_key(name, request)))):
            return revival.result_of(self._restored(result), run)
        if not departed and name not in self.rules.stubs:
            return self._diverged(name, request, entry)
        self._report(Progress(stubbed=name))
        run.inner.record(Gap(1, f"{name} was stubbed, so its result is not the tool's own"))
        return revival.result_of(ToolResult(self.rules.stubs.get(name, STUB)), run)

    def _restored(self, result: ToolResult) -> ToolResult:
        restored = self._matcher.restored
        return replace(result, output=restored(result.output), detail=restored(result.detail))

    def _find(self, tool: str | None, request: dict[str, Json], call_id: str | None = None) -> Entry | None:
        """By content. Among calls that are alike, the model's id decides, and then their order."""
        waiting, same_id = self._waiting[tool], self._by_call_id.get(call_id) if call_id else None
        if same_id in waiting and same_id and self._matcher.fits(same_id.request, request):
            return same_id
        exact = (entry for entry in self._alike.get(_key(tool, request), ()) if entry.request == request)
        return next(exact, None) or next(self._fitting(waiting, request), None)

    def _fitting(self, entries: Iterable[Entry], request: dict[str, Json]) -> Iterator[Entry]:
        yield from (entry for entry in entries if self._matcher.fits(entry.request, request))
        if (redacted := self._matcher.redacted(request)) != request:  # A secret can be several words.
            yield from (entry for entry in entries if not self._matcher.differences(entry.request, redacted, 1))

    def _take(self, entry: Entry | None) -> None:
        if entry:
            key = _key(entry.tool, entry.request)
            self._waiting[entry.tool].pop(entry, None)
            self._alike[key].pop(entry, None)
            self._made[key] = entry

    def _use(self, entry: Entry | None, run: ToolRun | None = None) -> None:
        if not entry:
            return
        inside = self._tape.inside(entry)
        entries = [entry, *(self._by_start[event.id] for event in inside if event.id in self._by_start)]
        for each in entries:
            self._take(each)
        self._report(Progress(answered=tuple(each.step for each in entries)))
        if run:
            self._copy(entry, run)

    def _copy(self, entry: Entry, run: ToolRun) -> None:
        """What a tool did while it ran is a part of its answer."""
        recorder, session, ids = run.scope.recorder, self._tape.session, {entry.start.id: run.id}
        for event in self._tape.inside(entry):
            parent = session.parent(event)
            place: Any = {"call_id": event.call_id, "parent": parent and ids.get(parent.id), "actor": event.actor}
            if isinstance(event.payload, ModelRequest):
                messages = session.history(event)  # type: ignore[arg-type]
                whole = replace(event.payload, messages=messages, continues=None, layout=None)
                ids[event.id] = recorder.record_request(whole, **place)
            else:
                ids[event.id] = recorder.record(event.payload, **place)

    def _diverged(self, tool: str | None, request: dict[str, Json], unanswered: Entry | None) -> Stopped:
        if unanswered:
            return self._stop(unanswered.step, f"the record has no answer to this {unanswered.label}")
        request = self._matcher.redacted(request)  # It is about to be printed, perhaps in a CI log.
        if nearest := self._nearest(tool, request):
            lines = [line for one in self._matcher.differences(nearest.request, request) for line in one.lines()]
            lines += (f"{hint} would accept this" for hint in islice(self._hints(nearest, request), 1))
            heading = f"the {nearest.label} differs (- recorded, + now)"
            return self._stop(nearest.step, "\n  ".join([heading, *lines]))
        due = min((one for calls in self._waiting.values() for one in calls if one.expected), key=_step, default=None)
        sent = request["messages"][-1:] if tool is None else request["arguments"]
        held = f"has a {due.label} next" if due else "has ended"
        return self._stop(
            due.step if due else None,
            f"the program made another {label_of(tool)}, where the record {held}\n  + {excerpt(sent, 300)}",
        )

    def _nearest(self, tool: str | None, request: dict[str, Json]) -> Entry | None:
        """Several conversations can be under way at once, so the next in the record need not be the one."""

        def distance(entry: Entry) -> int:
            return len(self._matcher.differences(entry.request, request, _MOST_WEIGHED))

        return min(islice(self._waiting[tool], _MOST_COMPARED), key=distance, default=None)

    def _hints(self, entry: Entry, request: dict[str, Json]) -> Iterator[str]:
        for rules in (*([rule] for rule in RULES), [*RULES]):
            if Matcher([*self._matcher.rules, *rules]).fits(entry.request, request):
                yield " ".join(f"--ignore {rule}" for rule in rules)


def _step(entry: Entry) -> int:
    return entry.step


def _result_in(entry: Entry | None) -> ToolResult | None:
    return entry.answer if entry and isinstance(entry.answer, ToolResult) else None


def _key(tool: str | None, request: dict[str, Json]) -> bytes:
    """Equal requests have equal keys. A conversation's last message tells its turns apart."""
    return msgspec.json.encode([tool, request["messages"][-1:] if tool is None else request], order="sorted")


def _is_an_sdks(call: Outgoing) -> bool:
    """The SDKs of OpenAI, Anthropic, Groq and Google mark their requests, among which are images and files."""
    return "x-stainless-lang" in call.headers or "x-goog-api-client" in call.headers or bool(call.unread or call.body)
