"""The ASGI application: the console's files and the API, behind one guard."""

from collections.abc import Sequence
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tachograph.model.errors import TachographError
from tachograph.store.protocol import Store
from tachograph.web.access import Guard
from tachograph.web.answers import Setup
from tachograph.web.api import Api
from tachograph.web.indexer import Indexer

_STATIC = Path(__file__).parent / "static"

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def create_app(
    store: Store,
    guard: Guard,
    routes: Sequence[BaseRoute] = (),
    indexer: Indexer | None = None,
    setup: Setup | None = None,
) -> ASGIApp:
    """`routes` are served as well. Give `indexer` if it runs in this process; otherwise something else must index."""
    files = StaticFiles(directory=_STATIC)

    async def page(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)

    return Starlette(
        routes=[
            *routes,
            *Api(store, indexer or Indexer(store), setup or Setup()).routes(),
            Route("/", page),
            Mount("/static", files),
        ],
        middleware=[Middleware(_Guarded, guard)],
        exception_handlers={HTTPException: _refusal, TachographError: _refusal},
    )


class _Guarded:
    def __init__(self, app: ASGIApp, guard: Guard) -> None:
        self._app = app
        self._guard = guard

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._app
        if scope["type"] == "http":
            try:
                await run_in_threadpool(self._guard, Request(scope))  # A guard may have to ask the store.
            except (HTTPException, TachographError) as error:
                answer = _refusal(Request(scope), error)
        await answer(scope, receive, send_with_headers)


def _refusal(request: Request, error: Exception) -> Response:
    """The API turns bad parameters into `HTTPException`, so any other error of ours is the store's."""
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    return JSONResponse({"error": str(error)}, 503)
