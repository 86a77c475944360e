"""Adapters for agent frameworks. Each adds what the HTTP tap cannot see: agents, running tools, retrieval, guardrails.

An adapter's module imports its framework and patches it, so it is imported only once the framework has been.
"""

from importlib import import_module
from typing import Any

from tachograph.capture import mcp
from tachograph.capture.models import clients
from tachograph.capture.patching import when_imported
from tachograph.model.errors import TachographError

_ADAPTERS = {
    "langchain_core": "langchain",
    "agents": "openai_agents",
    "crewai": "crewai",
    "google.adk": "google_adk",
    "pydantic_ai": "pydantic_ai",
    "smolagents": "smolagents",
}


def install() -> None:
    """Tap every library that we know, now or when it is imported. Nothing is recorded outside a scope until asked."""
    clients.install()
    mcp.install()
    for library in _ADAPTERS:
        when_imported(library, _adapt)


def adapter(name: str) -> Any:
    """An adapter's module, with the taps in place."""
    try:
        module = import_module(f"{__name__}.{name}")
    except ModuleNotFoundError as error:
        raise TachographError(f"this integration needs the module {error.name}, which is not installed") from error
    install()
    return module


def _adapt(library: Any) -> None:
    # `agents` is a name that many programs give to a package of their own.
    if library.__name__ != "agents" or hasattr(library, "RunHooks"):
        import_module(f"{__name__}.{_ADAPTERS[library.__name__]}")
