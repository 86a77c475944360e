"""Puts the tap into the clients that the vendors' SDKs send through."""

from importlib import import_module
from typing import Any

from tachograph.capture.patching import when_imported
from tachograph.capture.recorder import scope

_CLIENTS = {
    "httpx": "httpx",
    "httpx2": "httpx",
    "urllib3": "urllib3",
    "aiohttp": "aiohttp",
    "urllib.request": "urllib",
    "websockets.client": "websockets",
    "grpc._channel": "grpc",
    "grpc.aio._channel": "grpc",
}


def install() -> None:
    scope.sees_models = True
    for library in _CLIENTS:
        when_imported(library, _patch)


def _patch(library: Any) -> None:
    import_module(f"{__name__}.{_CLIENTS[library.__name__]}").patch(library)
