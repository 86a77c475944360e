"""The user's `gate.classify`, for a diagnosis: what the gate calls risky beforehand is risky afterwards too."""

from functools import lru_cache
from typing import NamedTuple

import msgspec
from msgspec import Struct

from tachograph.actions.rulebook import Rulebook, Rules, built_in
from tachograph.config import settings
from tachograph.model.errors import TachographError
from tachograph.model.event import stable_id


class OwnRules(NamedTuple):
    extended: Rulebook | None = None
    version: str = ""
    """Changes when they do, so that kept diagnoses can be refreshed."""
    fault: str | None = None
    """Why they cannot be used. A faulty config must not prevent a diagnosis."""

    @property
    def book(self) -> Rulebook:
        return self.extended or built_in()


class _Gate(Struct):
    """The section's other keys are the policy's business."""

    classify: Rules | None = None


def own_rules() -> OwnRules:
    """As the config has them now, so that a running server follows an edit."""
    try:
        return _read(settings.state())
    except (TachographError, OSError) as error:
        return OwnRules(version=stable_id(error), fault=str(error))


@lru_cache(maxsize=1)
def _read(_state_of_config: object) -> OwnRules:
    added = settings.section("gate", _Gate).classify
    return OwnRules(built_in().extended(added), stable_id(msgspec.json.encode(added))) if added else OwnRules()
