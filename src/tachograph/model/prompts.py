"""A change of system prompt."""

from msgspec import Struct

from tachograph.model.event import Event
from tachograph.model.payloads import SystemPrompt


class Drift(Struct, frozen=True, eq=False):
    before: Event[SystemPrompt]
    after: Event[SystemPrompt]

    @property
    def added(self) -> list[str]:
        return _lines_only_in(self.after.payload.text, self.before.payload.text)

    @property
    def removed(self) -> list[str]:
        return _lines_only_in(self.before.payload.text, self.after.payload.text)


def _lines_only_in(text: str, other: str) -> list[str]:
    others = {line.strip() for line in other.splitlines()}
    return [line for line in map(str.strip, text.splitlines()) if line and line not in others]
