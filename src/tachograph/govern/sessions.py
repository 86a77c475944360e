"""A policy applied to the sessions of one process, whose histories it keeps in memory."""

import os
import threading
import time
from collections.abc import Callable, Mapping

from msgspec.structs import replace

from tachograph.actions.risk.assessment import Verdict
from tachograph.evidence.keys import Keyring
from tachograph.govern.history import History
from tachograph.govern.policy import Policy, load_policy
from tachograph.govern.referee import Check, Referee
from tachograph.govern.ruling import Objection, Ruling, object_to
from tachograph.model.errors import TachographError
from tachograph.model.usage import Usage
from tachograph.model.values import Json, plain

MAX_SESSIONS = 10_000


class Guard:
    def __init__(
        self,
        policy: Policy | Mapping[str, Json] | str | os.PathLike[str] | Check | None = None,
        *,
        ask: Callable[[Ruling], bool] | None = None,
        workspace_root: str | None = None,
    ) -> None:
        self._referee = Referee(load_policy(), [policy]) if callable(policy) else Referee(load_policy(policy))
        self._ask = ask
        self._workspace = os.path.abspath(workspace_root) if workspace_root else None  # noqa: PTH100
        self._key = Keyring.scratch().first
        self._histories: dict[str, History] = {}
        self._lock = threading.RLock()

    def score(self, call: Mapping[str, Json]) -> Ruling:
        """For `tool_name`, `tool_input`, and perhaps `cwd` and `session_id`. Nothing is enforced or remembered."""
        if not isinstance(call, Mapping) or not isinstance(call.get("tool_name"), str):
            raise TachographError("a call must be an object with a `tool_name` and a `tool_input`")
        cwd = call["cwd"] if isinstance(call.get("cwd"), str) else None
        with self._lock:
            history = self._histories.get(str(call.get("session_id"))) or History(workspace=self._workspace)
            return self._referee.rule(
                call["tool_name"], plain(call.get("tool_input")), self._folder(cwd), history, self._key
            )

    def check(self, name: str, arguments: object, *, session: str = "", cwd: str | None = None) -> Ruling:
        """The ruling on a call that is about to be made. If it is allowed, it counts as made."""
        given = plain(arguments)
        with self._lock:  # So that parallel calls cannot all take the last of a budget.
            history = self._history(session)
            ruling = self._referee.rule(name, given, self._folder(cwd), history, self._key)
            if ruling.allowed:
                self._referee.note_call(ruling, self._folder(cwd), history)
        if ruling.suggested_action is Verdict.ESCALATE and self._ask:
            try:
                ruling = replace(ruling, approved=self._ask(ruling) is True)
            except Exception as error:
                ruling = object_to(ruling, [Objection(Verdict.DENY, f"Asking for approval failed ({error!r})", "ask")])
            if ruling.approved:
                with self._lock:
                    self._referee.note_call(ruling, self._folder(cwd), history)
        return replace(ruling, arguments=_merged(arguments, given, ruling.arguments))

    def saw_result(self, name: str, arguments: object, output: object, *, session: str = "") -> None:
        with self._lock:
            history = self._history(session)
            self._referee.note_result(name, plain(arguments), plain(output), self._folder(None), history, self._key)

    def saw_usage(self, usage: Usage | None, model: str | None, *, session: str = "") -> None:
        from tachograph.analysis.cost import price

        budgets = self._referee.policy.budgets
        if budgets and usage:
            cost = price(usage, model, None, time.time()) if budgets.cost_usd is not None else None
            with self._lock:
                self._history(session).spent.add(usage.total_tokens, cost)

    def saw_tools(self, definitions: object, *, session: str = "") -> None:
        with self._lock:
            self._history(session).trail.note_tools(plain(definitions))

    def _folder(self, cwd: str | None) -> str:
        return cwd or self._workspace or os.getcwd()  # noqa: PTH109

    def _history(self, session: str) -> History:
        """The one that has been idle longest makes room."""
        history = self._histories.pop(session, History(workspace=self._workspace))
        self._histories[session] = history
        if len(self._histories) > MAX_SESSIONS:
            del self._histories[next(iter(self._histories))]
        return history


def _merged(original: object, given: Json, ruled: Json) -> object:
    """The caller's own objects, not their JSON copies, wherever a transform left them alone."""
    if isinstance(original, dict) and isinstance(ruled, dict) and ruled != given:
        return {**original, **{key: value for key, value in ruled.items() if key not in given or given[key] != value}}
    return original if ruled == given else ruled
