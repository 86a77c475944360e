"""A rerun from start to end, of a block of code or of a command."""

import os
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count, dropwhile, islice, takewhile
from pathlib import Path
from typing import Self

import msgspec

from tachograph.analysis.diagnose import diagnose
from tachograph.capture.launch import launch
from tachograph.capture.models import http
from tachograph.capture.recorder import scope
from tachograph.capture.recorder.recorder import Recorder, named_session, project_folder
from tachograph.config.paths import store_path
from tachograph.model.diagnosis import Diagnosis
from tachograph.model.errors import TachographError
from tachograph.model.payloads import Note
from tachograph.model.session import Session
from tachograph.model.values import counted, plain
from tachograph.rerun import fixtures
from tachograph.rerun.fork import Fork
from tachograph.rerun.matching import Matcher
from tachograph.rerun.offline import UNHELD, offline
from tachograph.rerun.player import Divergence, Order, Player, Progress, Rules, Stopped
from tachograph.rerun.surroundings import exchanges
from tachograph.rerun.tape import Tape, joined
from tachograph.store import reading
from tachograph.store.opening import open_store

ORIGIN = "rerun of"
"""The label of the note that links a session to the one that it reran."""

# The SDKs will not start without a key, and the frameworks would upload their traces.
_KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GROQ_API_KEY", "AZURE_OPENAI_API_KEY")
_NO_KEY = "sk-" + "0" * 32
_NO_UPLOADS = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_TRACING_ENABLED": "false",
}

Source = str | os.PathLike[str] | Session


class Diverged(AssertionError):
    """The program did not do what the record holds. The message shows the first difference."""

    def __init__(self, divergence: Divergence) -> None:
        self.step = divergence.step
        super().__init__(f"diverged{f' at step {self.step}' if self.step else ''}: {divergence.text}")


class Rerun:
    """Runs an agent's code again, with its model calls and tracked tools answered from a record.

    Use it once: as a context manager around the code, or by `run` on a command. Either raises `Diverged`.
    """

    def __init__(
        self,
        *sources: Source,
        ignore: Iterable[str] | str = (),
        fork: Fork | None = None,
        live: bool = False,
        through: int | None = None,
        allow_tools: Iterable[str] | str = (),
        allow_untracked: bool = False,
        allow_hosts: Iterable[str] | str = (),
        stubs: Mapping[str, object] | None = None,
        name: str | None = None,
        db_path: str | os.PathLike[str] | None = None,
        record_in: str | os.PathLike[str] | None = None,
        quiet: bool = False,
    ) -> None:
        """A source is a session, its id or name, or a fixture file. Agents that ran side by side have one each.

        `ignore`: what may differ in a request: `times`, `ids`, `field:NAME` or a regular expression.
        `live`: a request that the record does not hold goes to the model.
        `through`: the record must be followed through this step. After it, a departure only ends the run.
        `allow_tools`: the tracked tools that really run; `*` is a wildcard.
        `allow_hosts`: those that are really contacted, as `HOST`, `HOST:PORT` or a socket's path.
        `stubs`: by a tool's name, the result of its calls that the record does not hold.
        `name`, `record_in`: the new session's name, and its store if that is not `db_path`.
        `quiet`: do not print the caveats.
        """
        if not sources:
            raise TachographError("name the session to rerun")
        self._db_path = store_path(record_in or db_path)
        self._sources = [_load(source, store_path(db_path)) for source in sources]
        self.origin = joined(self._sources)
        self._tape, self._through = Tape(self.origin), through
        stubbed = plain(dict(stubs or {}))
        self._rules = Rules(
            _listed(ignore), fork, live, _listed(allow_tools), allow_untracked, stubbed, _listed(allow_hosts)
        )
        self._check()
        self._recorder = Recorder(self._new_name(name), db_path=self._db_path, route=scope.ROUTE)
        with scope.diverted(self._recorder):  # A test's recording may be taking all that other recorders write.
            self._writer = self._recorder.writer
        self._quiet = quiet
        self._progress: list[Progress] = []
        self._block: ExitStack | None = None
        self.departure: Divergence | None = None
        """Where the program left the record, if it did."""

    def _check(self) -> None:
        tape, rules = self._tape, self._rules
        if tape.is_abridged:
            raise TachographError(
                f"{self.origin.name} was recorded without its whole content (TACHOGRAPH_NO_CONTENT or "
                "TACHOGRAPH_MAX_CONTENT), so it cannot answer"
            )
        if not any(entry.expected for entry in tape.entries):
            raise TachographError(
                f"{self.origin.name} holds no model call or tracked tool that can be answered; "
                "record the program with `tachograph run`"
            )
        Matcher(rules.ignore)
        if rules.fork:
            rules.fork.call_on(tape)
        if not rules.allow_untracked and (names := [name for name in tape.untracked if not rules.allows(name)]):
            raise TachographError(
                f"not tracked, and so would really run: {', '.join(names)}; "
                "decorate tools with `track_tool` and record again, or pass --allow-untracked"
            )

    def _new_name(self, asked: str | None) -> str:
        store, project = open_store(self._db_path, create=True), project_folder()
        stem = asked or f"{'fork' if self._rules.fork else 'rerun'}-of-{self.origin.name}"
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        name = next(name for name in names if not store.head(named_session(store, project, name)))
        if asked and name != asked:
            raise TachographError(f"there is already a session named {asked}; a rerun needs a new one")
        return name

    @property
    def caveats(self) -> list[str]:
        """What the record cannot stand in for."""
        untracked = self._tape.untracked
        running = [f"not tracked, and so will really run: {', '.join(untracked)}"] if untracked else []
        return [*running, *self._tape.caveats()]

    @property
    def session(self) -> Session:
        """The new one."""
        return reading.load(self._writer.store, self._writer.session)

    @property
    def diagnosis(self) -> Diagnosis:
        return diagnose(self.session)

    @property
    def tracked(self) -> set[str]:
        """The tools that the record shows to be tracked."""
        return self._tape.tracked

    @property
    def has_stubbed(self) -> bool:
        return any(one.stubbed for one in self._progress)

    @property
    def _answered(self) -> set[int]:
        return {step for one in self._progress for step in one.answered}

    @property
    def _stop(self) -> Divergence | None:
        return next((one.divergence for one in self._progress if one.divergence), None)

    def summary(self) -> str:
        answered = self._answered
        names = [entry.tool for entry in self._tape.entries if entry.step in answered]
        models, tools = names.count(None), sum(not self._rules.allows(name) for name in names if name is not None)
        parts = [f"{counted(models, 'model call')} and {counted(tools, 'tool call')} answered from the record"]
        if others := exchanges(self.origin).keys():
            parts.append(f"so were {len(others & answered)} of {counted(len(others), 'other request')}")
        if live := sum(one.live for one in self._progress):
            parts.append(counted(live, "live model call"))
        if stubbed := _tallied(one.stubbed for one in self._progress):
            parts.append(f"stubbed {stubbed}")
        if ran := _tallied(one.ran for one in self._progress):
            parts.append(f"really ran {ran}")
        if reached := _tallied(one.reached for one in self._progress):
            parts.append(f"really contacted {reached}")
        if started := _tallied(one.started for one in self._progress):
            parts.append(f"really started {started}")
        return "; ".join(parts)

    def __enter__(self) -> Self:
        self._begin()
        with ExitStack() as block:
            player = Player(self._tape, self._rules, self._progress.append)
            block.enter_context(player.standing_in())
            block.enter_context(offline(player))
            block.enter_context(scope.diverted(self._recorder))
            # A client that is made in the block can outlive it, so a real key stays.
            block.enter_context(_environment(self._settings(hiding_keys=False)))
            block.callback(http.finish_open_streams)
            self._block = block.pop_all()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        __tracebackhide__ = True  # For pytest.
        assert self._block
        self._block.close()
        stopped = self._stop is not None
        # The program's own exception says more than the steps that it then left out.
        self._end(judging=stopped or error is None or (isinstance(error, SystemExit) and not error.code))
        return stopped or isinstance(error, Stopped)

    def run(self, command: Sequence[str | os.PathLike[str]], *, cwd: str | os.PathLike[str] | None = None) -> int:
        """Returns the command's exit status, or 0 if it was stopped after `through`."""
        __tracebackhide__ = True
        words = [os.fspath(word) for word in command]
        if option := _isolating(words):
            raise TachographError(
                f"Python's option {option} would keep the rerun out, and the program would act for real"
            )
        self._begin()
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            (folder / "tape").write_bytes(fixtures.encode(self.origin))
            order = Order(self._rules, self._recorder.name, self._recorder.project)
            (folder / "order").write_bytes(msgspec.json.encode(order, enc_hook=plain))
            (folder / "progress").touch()
            ours = {"TACHOGRAPH_RERUN": temporary, "TACHOGRAPH_DB": str(self._db_path), "TACHOGRAPH_REQUIRED": "1"}
            quiet = {"TACHOGRAPH_QUIET": "1", "TACHOGRAPH_NO_DASHBOARD": "1"}
            status, taken = launch(
                words, self._settings(hiding_keys=True) | ours | quiet, "tachograph.rerun.child", cwd
            )
            self._progress += msgspec.json.Decoder(Progress).decode_lines((folder / "progress").read_bytes())
        if not taken:
            raise TachographError(
                f"nothing was answered from the record (exit status {status}): the command started no Python that "
                "has Tachograph installed"
            )
        self._end(judging=status == 0 or not self._through or self._stop is not None)
        return 0 if self._stop else status

    def _begin(self) -> None:
        if self._block:
            raise TachographError("a Rerun can be used only once")
        self._block = ExitStack()
        for caveat in () if self._quiet else (*self.caveats, UNHELD):
            print(f"tachograph: {ascii(caveat)[1:-1]}", file=sys.stderr)

    def _settings(self, *, hiding_keys: bool) -> dict[str, str]:
        if self._rules.live or self._rules.fork:
            return _NO_UPLOADS
        hiding_keys &= not (self._rules.allow_untracked or self._rules.allow_tools)
        return _NO_UPLOADS | {name: _NO_KEY for name in _KEYS if hiding_keys or not os.environ.get(name)}

    def _end(self, *, judging: bool) -> None:
        __tracebackhide__ = True
        left = self._left_out()
        self.departure = self._stop or left
        origins = [{"session": source.id, "name": source.name} for source in self._sources]
        fork = msgspec.to_builtins(self._rules.fork, enc_hook=plain)
        link = {**origins[0], "others": origins[1:], "fork": fork, "diverged": self.departure}
        note = Note(ORIGIN, {name: value for name, value in link.items() if value})
        self._writer.append([self._recorder.draft(note)])
        excused = self._through and not (left and left.step and left.step <= self._through)
        if self.departure and judging and not excused:
            raise Diverged(self.departure) from None

    def _left_out(self) -> Divergence | None:
        """The first recorded call that the program should have made, and did not."""
        fork = self._rules.fork
        if self._rules.live and not fork:
            return None
        answered = self._answered
        due = (entry for entry in self._tape.entries if entry.expected and not (fork and entry.end_step >= fork.at))
        if not self._rules.live and (missed := next((one for one in due if one.step not in answered), None)):
            return Divergence(missed.step, f"the program ended without making this {missed.label}")
        changes = fork and fork != Fork(fork.at)
        if fork and not any(one.changed if changes else one.live for one in self._progress):
            return Divergence(fork.at, "the program ended before the fork could change anything")
        return None


def _tallied(names: Iterable[str | None]) -> str:
    counts = Counter(filter(None, names))
    return ", ".join(f"{name} ×{times}" if times > 1 else name for name, times in counts.items())


def _isolating(command: list[str]) -> str | None:
    rest = dropwhile(lambda word: not Path(word).name.startswith("python"), command)
    options = takewhile(lambda word: word.startswith("-"), islice(rest, 1, None))
    return next((word for word in options if re.match(r"-[bBdiOPqsuvx]*[EIS]", word)), None)


def _listed(names: Iterable[str] | str) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _load(source: Source, db_path: Path) -> Session:
    if isinstance(source, Session):
        return source
    if os.path.isfile(source):  # noqa: PTH113 (a session's name can be too long for a path)
        return fixtures.load(Path(source))
    if not isinstance(source, str) or not db_path.exists():
        raise reading.UnknownSession(f"{source} is not a fixture file or a stored session")
    store = open_store(db_path)
    return reading.load(store, reading.find(store, source).session)


@contextmanager
def _environment(settings: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in settings}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
