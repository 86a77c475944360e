"""Python for what is too odd for rules. A mapping names one module here as its `reader`.

Each has `read(records: Iterator[Record], origin: Origin) -> Iterator[Record]`, from the records as the source holds
them to the records that the rules see. One that has a `fault` must be passed on.
"""

from typing import NamedTuple

from tachograph.model.event import Draft


class Finished(NamedTuple):
    """As the value of a record, an event that needs no rules."""

    session: str
    draft: Draft
