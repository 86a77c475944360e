"""The user's settings for what is kept, and for how long."""

from typing import Annotated

from msgspec import Meta, Struct

from tachograph.config import settings


class Redaction(Struct, frozen=True, forbid_unknown_fields=True):
    personal: bool = False
    """Redact personal data before it is stored, as secrets always are."""


class Retention(Struct, frozen=True, forbid_unknown_fields=True):
    days: Annotated[int, Meta(ge=0)] | None = None
    """How long `prune` keeps a session."""


def redacts_personal() -> bool:
    return settings.section("redaction", Redaction).personal


def retention_days() -> int | None:
    return settings.section("retention", Retention).days
