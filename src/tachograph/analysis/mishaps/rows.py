"""What the index keeps for `lessons`. Reading it loads no rule."""

from msgspec import Struct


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
    """The lists of a session's stretches can be joined."""

    mishaps: list[Mishap]
    runs: list[Run]
    programs: list[str]
    """Those that worked."""
