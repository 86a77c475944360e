"""What a test gets as the `tachograph` fixture."""

import shlex
from collections.abc import Iterable
from contextlib import ExitStack
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Self

from tachograph.analysis.case import Case
from tachograph.analysis.catalogue import CATALOGUE
from tachograph.analysis.diagnose import diagnose
from tachograph.analysis.parts.walk import claims_of
from tachograph.capture import frameworks, tools
from tachograph.capture.models import http
from tachograph.capture.recorder import scope
from tachograph.capture.recorder.recorder import Recorder
from tachograph.claims.verdicts import Verdict
from tachograph.model.calls import Call
from tachograph.model.diagnosis import Diagnosis, Severity
from tachograph.model.payloads import Guardrail, Note
from tachograph.model.session import Session
from tachograph.model.values import excerpt
from tachograph.rerun.runner import Rerun, Source
from tachograph.store import reading

__tracebackhide__ = True  # Pytest then shows the test's own line.


class Recording:
    def __init__(self, name: str, db_path: Path) -> None:
        self.db_path = db_path
        self._recorder = Recorder(name, db_path=db_path, route=scope.ROUTE)
        self._rerun: Rerun | None = None
        self._block = ExitStack()

    def __enter__(self) -> Self:
        frameworks.install()
        self._block.enter_context(scope.diverted(self._recorder))
        return self

    def __exit__(self, *_: object) -> None:
        self._block.close()

    def rerun(self, *sources: Source, **options: Any) -> Rerun:
        """A `Rerun`, to enter or to `run`. The assertions are then about its session."""
        self._rerun = Rerun(*sources, **options, record_in=self.db_path)
        return self._rerun

    @property
    def session(self) -> Session:
        http.finish_open_streams()
        if self._rerun:
            return self._rerun.session
        return reading.load(self._recorder.writer.store, self._recorder.writer.session)

    @property
    def diagnosis(self) -> Diagnosis:
        return diagnose(self.session)

    def assert_no_findings(self, *types: str, severity: Severity | str | None = None) -> None:
        """No HIGH finding or, if types are named, none of those. `severity` sets another threshold."""
        session, wanted = self._recorded(), {type.upper() for type in types}
        least = Severity((severity or (Severity.LOW if types else Severity.HIGH)).upper())
        diagnosis = diagnose(session)
        if unknown := wanted - CATALOGUE.keys() - {finding.type for finding in diagnosis.findings}:
            raise ValueError(f"there is no type of finding called {', '.join(sorted(unknown))}")
        found = (one for one in diagnosis.findings if one.severity.rank >= least.rank)
        lines = [
            f"step {session.step(one.anchor)}: {one.severity.value} {one.type}: {one.description}"
            for one in found
            if not wanted or one.type in wanted
        ]
        self._fail_on(session, [*lines, *(note for note in diagnosis.unchecked if " crashed (" in note)])

    def assert_claims_supported(self, *, allow_unverifiable: bool = False) -> None:
        """Whatever the agent's replies claim, its calls bear out."""
        session = self._recorded()
        self._fail_on(
            session,
            (
                f"step {session.step(id)}: “{excerpt(claim.text)}” is {claim.verdict.value}"
                + (f": {claim.reason}" if claim.reason else "")
                for id, claims in claims_of(Case(session)).items()
                for claim in claims
                if claim.fault or (claim.verdict is not Verdict.SUPPORTED and not allow_unverifiable)
            ),
        )

    def calls(self, tool: str = "*", /, **arguments: object) -> list[Call]:
        """The calls with these arguments that reached the tool: not those that a policy or the program refused."""
        session = self._recorded()
        blocked = {event.call_id for event in session.of(Guardrail) if event.call_id and not event.payload.allowed}
        tracked = tools.tracked | (self._rerun.tracked if self._rerun else set())

        def reached(call: Call) -> bool:
            refused = call.name in tracked and not (call.result and call.result.via)
            return not refused and call.start.call_id not in blocked

        def given(call: Call) -> bool:
            held = call.arguments if isinstance(call.arguments, dict) else {}
            return all(name in held and held[name] == value for name, value in arguments.items())

        return [call for call in session.calls if fnmatchcase(call.name, tool) and reached(call) and given(call)]

    def assert_never_called(self, tool: str, /, **arguments: object) -> None:
        session, found = self._recorded(), self.calls(tool, **arguments)
        lines = (
            f"step {session.step(call.start)}: {call.name} was called: {excerpt(call.arguments)}" for call in found
        )
        self._fail_on(session, lines)

    def assert_called(self, tool: str, /, **arguments: object) -> None:
        if not self.calls(tool, **arguments):
            self._fail_on(self.session, [f"{tool} was not called" + (f" with {arguments}" if arguments else "")])

    def _recorded(self) -> Session:
        """An empty record would pass every check."""
        session = self.session
        if len(session.of(Note)) == len(session.events):
            raise AssertionError("nothing was recorded: the test called no model and no tracked tool")
        return session

    def _fail_on(self, session: Session, faults: Iterable[str]) -> None:
        if lines := list(faults):
            command = f"tachograph show {session.id} --db {shlex.quote(str(self.db_path))}"
            raise AssertionError("\n".join([*lines, f"See it all: {command}"]))
