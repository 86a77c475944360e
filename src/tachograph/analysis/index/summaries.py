"""What is kept of a session's diagnosis. Reading one loads no rule."""

from typing import TYPE_CHECKING

from msgspec import Struct

from tachograph.analysis.index.billing import Billed, bill
from tachograph.model.diagnosis import Diagnosis

if TYPE_CHECKING:
    from tachograph.analysis.case import Case

RUNNING = "running "
"""Starts the stamp of a session that has not ended. Its status can change without a new event."""


class Summary(Struct, frozen=True):
    diagnosis: Diagnosis
    bill: list[Billed]
    project: str
    """Its repository's name."""
    user: str | None
    version: str | None

    @classmethod
    def of(cls, case: "Case") -> "Summary":
        from tachograph.analysis.diagnose import diagnose
        from tachograph.analysis.index.measures import UNKNOWN_PROJECT
        from tachograph.effects.workspace import checkout_of

        folder, identity = case.session.project, case.session.identity
        project = checkout_of(folder).name if folder else UNKNOWN_PROJECT
        return cls(diagnose(case), bill(case), project, identity.user, identity.version)
