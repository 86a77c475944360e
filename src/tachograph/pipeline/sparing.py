"""Keeps personal data from a pipeline's sinks. Others may have stored it, so it is redacted on the way out too."""

from dataclasses import dataclass
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from tachograph.evidence.chain import Head, Sealed, pseudonym
from tachograph.evidence.keys import Key
from tachograph.evidence.personal import without_personal_data
from tachograph.store.unwanted import with_content

T = TypeVar("T")


@dataclass(frozen=True)
class Sparing:
    key: Key
    is_on: bool

    def value(self, value: T) -> T:
        if not self.is_on:
            return value
        fields = msgspec.json.decode(msgspec.json.encode(value))
        if isinstance(fields, dict) and "session" in fields:  # An erasure finds a sink's rows by it.
            fields["session"] = self.session(fields["session"])
        return msgspec.convert(without_personal_data(fields, self.key), type(value))

    def session(self, id: str) -> str:
        """An id can be an e-mail address. The seal holds under its pseudonym too."""
        return id if self.value(id) == id else pseudonym(id)

    def name(self, head: Head) -> str:
        return self.session(head.name) if head.name == head.session else self.value(head.name)

    def event(self, event: Sealed) -> Sealed:
        if not self.is_on:
            return event
        event = replace(event, session=self.session(event.session))
        try:
            content = msgspec.json.decode(event.content)
        except msgspec.DecodeError:  # Erased, or altered.
            content = event.content
        spared = without_personal_data(content, self.key)
        return event if spared == content else with_content(event, msgspec.json.encode(spared).decode())
