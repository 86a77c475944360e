"""The API's answers about many sessions, and about the server. tools/console_types.py turns them into TypeScript."""

from msgspec import Struct

from tachograph.analysis.index.search import Hit
from tachograph.model.diagnosis import Diagnosis
from tachograph.store.index import Listing
from tachograph.web.fleet import Total
from tachograph.web.views import Step

FILTERED_BY = ("agent", "model", "finding", "gravest", "status", "project", "branch", "user", "tag", "version")


class Setup(Struct, frozen=True):
    """What decides the advice that the console gives."""

    local: bool = False
    """True for one person's own console, which may dismiss findings. A fleet's server only reads."""
    option: str = ""
    """What a command needs in order to use this store, such as ` --db case.db`."""


class News(Struct):
    position: int
    revision: int
    indexing: int


class Listings(Struct):
    traces: list[Listing]
    total: int
    next: int | None


class Hits(Struct):
    hits: list[Hit]
    total: int
    next: int | None


class Facets(Struct):
    values: dict[str, list[Total]]
    groups: list[Total]
    catalogue: dict[str, str]


class Steps(Struct):
    steps: list[Step]
    total: int
    next: int | None


class Trace(Steps):
    trace: Listing
    diagnosis: Diagnosis
