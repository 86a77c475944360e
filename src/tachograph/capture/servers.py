"""Web frameworks. What happens while one request is served belongs to one conversation, and to nobody else's."""

from collections.abc import Callable, Generator
from functools import wraps
from typing import Any, Self

from tachograph.capture.patching import when_imported
from tachograph.capture.recorder import scope


def install() -> None:
    when_imported("starlette.applications", lambda module: _serve_async(module.Starlette, "__call__"))
    when_imported("aiohttp.web_app", lambda module: _serve_async(module.Application, "_handle"))
    when_imported("flask.app", _patch_flask)
    when_imported("django.core.handlers.base", _patch_django)


def _patch_flask(module: Any) -> None:
    _serve(module.Flask, "wsgi_app")
    finalize = module.Flask.finalize_request

    @wraps(finalize)
    def finalize_request(*args: Any, **kwargs: Any) -> Any:
        response = finalize(*args, **kwargs)
        if isinstance(getattr(response, "response", None), Generator):
            response.response = _Body(response.response)
        return response

    module.Flask.finalize_request = finalize_request


def _follow_django_stream(response: Any) -> Any:
    if getattr(response, "streaming", False) and not getattr(response, "file_to_stream", None):
        chunks = response.streaming_content
        response.streaming_content = _AsyncBody(chunks) if getattr(response, "is_async", False) else _Body(chunks)
    return response


class _Streamed:
    """A streamed body, whose code runs in the scope of its request."""

    def __init__(self, chunks: Any) -> None:
        self._chunks, self._request = chunks, scope.current()


class _Body(_Streamed):
    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        with scope.resuming(self._request):
            chunk = next(self._chunks)
            self._request = scope.current()  # It may hold a `session()` open across a `yield`.
            return chunk

    def close(self) -> None:
        if isinstance(self._chunks, Generator):
            with scope.resuming(self._request):
                self._chunks.close()


class _AsyncBody(_Streamed):
    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        with scope.resuming(self._request):
            chunk = await anext(self._chunks)
            self._request = scope.current()
            return chunk


def _patch_django(module: Any) -> None:
    _serve(module.BaseHandler, "get_response", _follow_django_stream)
    _serve_async(module.BaseHandler, "get_response_async", _follow_django_stream)


def _serve(owner: type, method: str, then: Callable[[Any], Any] = lambda response: response) -> None:
    handle = getattr(owner, method)

    @wraps(handle)
    def served(*args: Any, **kwargs: Any) -> Any:
        with scope.serving():
            return then(handle(*args, **kwargs))

    setattr(owner, method, served)


def _serve_async(owner: type, method: str, then: Callable[[Any], Any] = lambda response: response) -> None:
    handle = getattr(owner, method)

    @wraps(handle)
    async def served(app: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(request, dict) and request.get("type") == "lifespan":  # It lasts as long as the server.
            return await handle(app, request, *args, **kwargs)
        with scope.serving():
            return then(await handle(app, request, *args, **kwargs))

    setattr(owner, method, served)
