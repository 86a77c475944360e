"""Who may read. A guard sees every request before any route does, and refuses one by raising `HTTPException`."""

import re
import secrets
from collections.abc import Callable
from typing import TypeAlias

from starlette.exceptions import HTTPException
from starlette.requests import Request

from tachograph.config.variables import Variable
from tachograph.model.errors import TachographError

Guard: TypeAlias = Callable[[Request], None]

_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)


def launch_token() -> str:
    token = Variable.TOKEN.text.strip() or secrets.token_urlsafe(24)
    if not re.fullmatch(r"[!-~]+", token):
        raise TachographError("TACHOGRAPH_TOKEN must be printable ASCII with no spaces, as it travels in a header")
    return token


def loopback_guard(token: str) -> Guard:
    """The page holds no data, and needs no token. The API does, and there is no cookie for another port to get."""

    def guard(request: Request) -> None:
        if not _LOOPBACK.fullmatch(request.headers.get("host", "")):  # A site can point its own name at 127.0.0.1.
            raise HTTPException(403, "this server answers only as localhost")
        refuse_foreign_origin(request)
        if reads_record(request) and not secrets.compare_digest(bearer(request).encode(), token.encode()):
            message = "send the token from the dashboard's link as `Authorization: Bearer TOKEN`"
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    return guard


def refuse_foreign_origin(request: Request) -> None:
    origin = request.headers.get("origin")
    if origin is not None and origin.partition("://")[2] != request.headers.get("host"):
        raise HTTPException(403, "requests from other sites are refused")


def reads_record(request: Request) -> bool:
    return str(request.scope["path"]).startswith("/api")


def bearer(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""
