"""What is kept of a session's diagnosis, and the version of the code that made it."""

from functools import cache
from hashlib import sha256
from pathlib import Path

from msgspec import Struct

from tachograph.actions.risk.own_rules import own_rules
from tachograph.analysis.case import Case
from tachograph.analysis.diagnose import diagnose
from tachograph.analysis.index.billing import Billed, bill
from tachograph.analysis.index.measures import UNKNOWN_PROJECT
from tachograph.analysis.plugins import fingerprint
from tachograph.analysis.prices import own_prices
from tachograph.config.mutes import mutes
from tachograph.config.variables import Variable
from tachograph.effects.workspace import checkout_of
from tachograph.model.diagnosis import Diagnosis
from tachograph.model.event import stable_id


class Summary(Struct, frozen=True):
    diagnosis: Diagnosis
    bill: list[Billed]
    project: str
    """Its repository's name."""
    user: str | None
    version: str | None

    @classmethod
    def of(cls, case: Case) -> "Summary":
        folder, identity = case.session.project, case.session.identity
        project = checkout_of(folder).name if folder else UNKNOWN_PROJECT
        return cls(diagnose(case), bill(case), project, identity.user, identity.version)


def analyzers_version() -> str:
    """Names all that decides a diagnosis, apart from the session."""
    configured = f"{own_rules().version}{own_prices().version}{stable_id(mutes())[:8]}"
    return f"{_code_version()}{configured} {Variable.SEMANTIC.text.strip()}".rstrip()


@cache
def _code_version() -> str:
    """A hash of the code, data and plugins behind a diagnosis, so that nobody has to remember to raise a number."""
    root = Path(__file__).parents[2]
    digest = sha256(fingerprint().encode() + (root / "store" / "index.py").read_bytes())
    for package in ("model", "language", "actions", "effects", "instructions", "claims", "analysis"):
        for path in sorted((root / package).rglob("*.*")):
            if path.suffix != ".pyc" and path.is_file():
                digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
