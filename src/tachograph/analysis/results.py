"""What the rules found in a session, or in some of its parts. The results of parts add up."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterable

from msgspec import Struct
from msgspec.structs import astuple, replace

from tachograph.analysis import cost, coverage
from tachograph.analysis.case import Case
from tachograph.analysis.catalogue import classified
from tachograph.analysis.plugins import reason
from tachograph.model.diagnosis import Counts, Finding, Spend, Unchecked
from tachograph.model.event import stable_id
from tachograph.model.payloads import Gap, Unknown, UserMessage
from tachograph.model.values import counted


class Placed(Struct, frozen=True):
    """A finding, with what is needed of its session once that is no longer at hand."""

    finding: Finding
    step: int
    time: float | None
    scene: list[int]
    """The steps from which its story is told."""


class Caveat(Struct, frozen=True):
    """An `Unchecked`, counted."""

    reason: str
    noun: str = ""
    count: int = 0

    def __str__(self) -> str:
        return self.reason.replace("{}", counted(self.count, self.noun), 1) if self.noun else self.reason


class Results(Struct):
    findings: dict[str, Placed] = {}
    """By their ids."""
    caveats: dict[str, Caveat] = {}
    counts: Counts = Counts(0, 0, 0, 0, 0, 0, 0)
    usage: Spend = Spend()
    written: int = 0
    span: tuple[float, float] | None = None
    agents: tuple[str, ...] = ()
    models: tuple[str, ...] = ()

    @classmethod
    def of(cls, case: Case) -> "Results":
        """Only its figures."""
        session = case.session
        asked = [call for call in session.model_calls if (event := call.end or call.start) and case.owns(event)]
        counts = Counts(
            events=len(case.own or session.events),
            tool_calls=len(case.own_calls),
            failed_tool_calls=len(case.own_failures),
            model_calls=len(asked),
            turns=len(case.owned(session.of(UserMessage))),
            unknown_records=len(case.owned(session.of(Unknown))),
            lost_records=sum(gap.payload.lost for gap in case.owned(session.of(Gap))),
        )
        models = tuple(dict.fromkeys(call.model for call in asked if call.model))
        return cls({}, {}, counts, case.spend, coverage.written(case), session.span, session.actors, models)

    def __add__(self, later: "Results") -> "Results":
        """A finding that goes on into a later part is told as that part sees it."""
        caveats = later.caveats | self.caveats
        for key in self.caveats.keys() & later.caveats.keys():
            caveats[key] = replace(caveats[key], count=caveats[key].count + later.caveats[key].count)
        times = [*(self.span or ()), *(later.span or ())]
        return Results(
            self.findings | later.findings,
            caveats,
            Counts(*map(sum, zip(astuple(self.counts), astuple(later.counts), strict=True))),
            cost.added(self.usage, later.usage),
            self.written + later.written,
            (min(times), max(times)) if times else None,
            tuple(dict.fromkeys(self.agents + later.agents)),
            tuple(dict.fromkeys(self.models + later.models)),
        )

    @property
    def found(self) -> list[Finding]:
        return [placed.finding for placed in self.findings.values()]

    def gather(self, case: Case, name: str, analyze: Callable[[], Iterable[Finding | Unchecked]]) -> None:
        alike: Counter[object] = Counter()
        try:
            for result in analyze():
                if isinstance(result, Unchecked):
                    self._note(case, name, result)
                elif _is_told_by(case, result):
                    finding = _identified(case, replace(result, analyzer=result.analyzer or name), alike)
                    self.findings[finding.id] = _placed(case, finding)
        except Exception as error:
            crash = f"The analyzer {name} crashed ({reason(error)})."
            self.caveats[crash] = Caveat(crash)

    def _note(self, case: Case, name: str, unchecked: Unchecked) -> None:
        """One that counts nothing is about the session as it now stands, which only the last part knows."""
        if counts := [count for id, count in unchecked.among.items() if case.owns(id)]:
            key = f"{name} {unchecked.noun} {unchecked.reason.partition('{}')[0]}"
            self.caveats[key] = Caveat(unchecked.reason, unchecked.noun, sum(counts))
        elif not (unchecked.noun or case.session.goes_on):
            self.caveats[unchecked.reason] = Caveat(unchecked.reason)


def _is_told_by(case: Case, finding: Finding) -> bool:
    """A part tells what shows in its own steps, and what showed before them and goes on in them."""
    step = case.session.step(finding.anchor)
    return case.own is None or step in case.own or (step < case.own.start and any(map(case.owns, finding.events)))


def _identified(case: Case, finding: Finding, alike: Counter[object]) -> Finding:
    """The id is of what was found and where, so it lasts when the wording changes or the session grows."""
    rule = finding.rule or ("plugin" if finding.from_plugin else "judge")
    what = (case.session.id, rule, finding.analyzer, finding.type, finding.anchor)
    alike[what] += 1
    return replace(finding, rule=rule, id=stable_id(*what, alike[what])[:12])


def _placed(case: Case, finding: Finding) -> Placed:
    session, anchor = case.session, case.session.event(finding.anchor)
    ids = tuple(sorted({*finding.events, finding.anchor}, key=session.step))
    calls = [id for event in map(session.event, ids) if (call := session.call(event)) for id in call.ids]
    prompts = session.of(UserMessage)[: bisect(session.of(UserMessage), session.step(ids[0]), key=session.step)]
    scene = sorted({*map(session.step, (*ids, *calls)), *map(session.step, prompts[-1:])})
    finding = classified(replace(finding, events=ids, position=anchor.position))
    return Placed(finding, session.step(anchor), anchor.time, scene)
