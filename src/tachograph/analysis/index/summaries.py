"""What is kept of a session's diagnosis. Reading one loads no rule."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from tachograph.analysis.index.billing import Billed, bill, once
from tachograph.evidence.chain import Head
from tachograph.model.diagnosis import Diagnosis
from tachograph.model.session import Session
from tachograph.store.index import Filter, Index

if TYPE_CHECKING:
    from tachograph.analysis.case import Case

UNKNOWN_PROJECT = "unknown project"
RUNNING = "running "
"""Starts the stamp of a session that has not ended. Its status can change without a new event."""


class Summary(Struct, frozen=True):
    diagnosis: Diagnosis
    bill: list[Billed]
    project: str
    """Its repository's name."""
    user: str | None
    version: str | None
    repository: str = ""
    """Its folder, which tells projects of one name apart."""

    @classmethod
    def of(cls, case: "Case") -> "Summary":
        from tachograph.analysis.diagnose import diagnose

        return cls.about(case.session, diagnose(case), bill(case))

    @classmethod
    def about(cls, session: Session, diagnosis: Diagnosis, lines: list[Billed]) -> "Summary":
        from tachograph.effects.workspace import checkout_of

        checkout = checkout_of(session.project) if session.project else None
        project, repository = (checkout.name, checkout.repository) if checkout else (UNKNOWN_PROJECT, "")
        return cls(diagnosis, lines, project, session.identity.user, session.identity.version, repository)


def summaries_in(index: Index, where: Filter) -> Iterator[Summary]:
    """As they stand, whether or not they are up to date."""
    return map(msgspec.json.Decoder(Summary).decode, index.summaries(where))


def stamp_of(head: Head, edition: str) -> str:
    return f"{edition} {head.version}"


def billed_once(summaries: Iterable[Summary], where: Filter) -> Iterator[tuple[Summary, list[Billed]]]:
    """Each with what it spent in the period. A shared response goes to the earliest session that holds it."""
    in_order = sorted(summaries, key=lambda one: (one.diagnosis.started or 0, one.diagnosis.ended or 0))
    return zip(in_order, once((one.bill for one in in_order), where), strict=True)
