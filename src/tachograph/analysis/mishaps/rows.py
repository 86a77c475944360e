"""What the index keeps for `lessons`. Reading it loads no rule."""

from msgspec import Struct

from tachograph.model.diagnosis import Diagnosis


class Mishap(Struct, frozen=True, array_like=True):
    kind: str
    key: str
    """Mishaps of one kind and key are one lesson."""
    problem: str
    advice: str
    """A line for an instruction file. `{details}` in it stands for the commonest of the lesson's details, and a kind
    of check, such as `{lint}`, for the project's command."""
    session: str
    event: str
    time: float | None
    call_id: str | None
    cost_usd: float | None
    seconds: float | None
    details: tuple[str, ...]


class Run(Struct, frozen=True, array_like=True):
    """A check in full, by a command that does nothing else."""

    kind: str
    command: str
    passed: bool | None


class Experience(Struct, frozen=True):
    """Those of a session's parts add up."""

    mishaps: list[Mishap]
    runs: list[Run]
    programs: list[str]
    """Those that worked."""
    of_findings: dict[str, Mishap] = {}
    """By the finding's id, those that count only if it stands."""

    def __add__(self, later: "Experience") -> "Experience":
        runs, programs = dict.fromkeys(self.runs + later.runs), {*self.programs, *later.programs}
        return Experience(self.mishaps + later.mishaps, [*runs], sorted(programs), self.of_findings | later.of_findings)

    def given(self, diagnosis: Diagnosis) -> "Experience":
        """What a person has dismissed teaches nothing."""
        standing = [self.of_findings[one.id] for one in diagnosis.findings if one.id in self.of_findings]
        return Experience(self.mishaps + standing, self.runs, self.programs)
