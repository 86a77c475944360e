"""The user's settings for a store that many machines share."""

import os

from msgspec import Struct

from tachograph.model.errors import TachographError
from tachograph.store import settings
from tachograph.store.home import is_url


class Central(Struct, frozen=True, forbid_unknown_fields=True):
    url: str | None = None
    """The store that commands use. Recording always goes to this machine's own file."""
    password: str | None = None
    """For that store, so that it need not be in the URL."""
    push_url: str | None = None
    """The server that `push` sends to."""
    token: str | None = None
    """For that server."""


def configured() -> Central:
    found = settings.section("store", Central)
    if found.url and not is_url(found.url):
        raise TachographError("store.url must be a clickhouse:// URL; name a file with --db or TACHOGRAPH_DB")
    return found


def configured_url() -> str | None:
    return None if os.environ.get("TACHOGRAPH_DB") else configured().url
