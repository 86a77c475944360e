"""The user's settings for a store that many machines share."""

from msgspec import Struct

from tachograph.config import settings
from tachograph.config.paths import is_url
from tachograph.config.variables import Variable
from tachograph.model.errors import TachographError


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
    return None if Variable.DB.text else configured().url
