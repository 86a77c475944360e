"""Web frameworks. What happens while one request is served belongs to one conversation, and to nobody else's."""

from functools import wraps
from typing import Any

from tachograph.capture.patching import when_imported
from tachograph.capture.recorder import scope


def install() -> None:
    when_imported("starlette.applications", lambda module: _serve_async(module.Starlette, "__call__"))
    when_imported("aiohttp.web_app", lambda module: _serve_async(module.Application, "_handle"))
    when_imported("flask.app", lambda module: _serve(module.Flask, "wsgi_app"))
    when_imported("django.core.handlers.base", _patch_django)


def _patch_django(module: Any) -> None:
    _serve(module.BaseHandler, "get_response")
    _serve_async(module.BaseHandler, "get_response_async")


def _serve(owner: type, method: str) -> None:
    handle = getattr(owner, method)

    @wraps(handle)
    def served(*args: Any, **kwargs: Any) -> Any:
        with scope.serving():
            return handle(*args, **kwargs)

    setattr(owner, method, served)


def _serve_async(owner: type, method: str) -> None:
    handle = getattr(owner, method)

    @wraps(handle)
    async def served(app: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(request, dict) and request.get("type") == "lifespan":  # It lasts as long as the server.
            return await handle(app, request, *args, **kwargs)
        with scope.serving():
            return await handle(app, request, *args, **kwargs)

    setattr(owner, method, served)
