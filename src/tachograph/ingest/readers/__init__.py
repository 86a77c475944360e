"""Python for what is too odd for rules. A mapping names one module here as its `reader`.

Each has `read(records: Iterator[Record], origin: Origin, store: Store) -> Iterator[Record]`, from the records as the
source holds them to those that the rules see. `store` is where they are going.
A record that has a `fault` must be passed on.
"""

from typing import NamedTuple

from tachograph.model.event import Draft


class Finished(NamedTuple):
    """As the value of a record, an event that needs no rules."""

    session: str
    draft: Draft | None
    """None if the store already has all that the source says of the session."""
