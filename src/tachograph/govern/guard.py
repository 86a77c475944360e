"""Policies inside a Python program. Until one is registered, tools are only observed, and this module loads nothing."""

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tachograph.govern.policy import Policy
    from tachograph.govern.referee import Check
    from tachograph.govern.ruling import Ruling
    from tachograph.govern.sessions import Guard
    from tachograph.model.usage import Usage

_guard: "Guard | None" = None


def register_policy(
    policy: "Policy | Mapping[str, Any] | str | os.PathLike[str] | Check | None" = None,
    *,
    ask: "Callable[[Ruling], bool] | None" = None,
    workspace_root: str | None = None,
) -> "Guard":
    """From now on every tracked tool is checked first, and one that is stopped raises `Blocked`.

    `policy` is a config file, the content of its `gate` section or a check function; by default it is the user's own
    config. `ask` puts an escalated call to a person. Without it, such a call is stopped.
    """
    from tachograph.govern.sessions import Guard

    global _guard
    _guard = Guard(policy, ask=ask, workspace_root=workspace_root)
    return _guard


def unregister_policy() -> None:
    global _guard
    _guard = None


def check_call(name: str, arguments: object, *, session: str = "", cwd: str | None = None) -> "Ruling | None":
    return _guard.check(name, arguments, session=session, cwd=cwd) if _guard else None


def saw_result(name: str, arguments: object, output: object, *, session: str = "") -> None:
    if _guard:
        _guard.saw_result(name, arguments, output, session=session)


def saw_usage(usage: "Usage | None", model: str | None, *, session: str = "") -> None:
    if _guard:
        _guard.saw_usage(usage, model, session=session)


def saw_tools(definitions: object, *, session: str = "") -> None:
    if _guard:
        _guard.saw_tools(definitions, session=session)


def __getattr__(name: str) -> Any:
    if name not in ("Blocked", "Guard"):
        raise AttributeError(name)
    from tachograph.govern import ruling, sessions

    return ruling.Blocked if name == "Blocked" else sessions.Guard
