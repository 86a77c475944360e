"""Whether an edit to an agent's settings leaves the gate as it is."""

import json
from collections.abc import Sequence
from contextlib import suppress

from tachograph.model.values import Json, leaves

_OPEN_TO_CHANGE = {"hooks", "permissions", "mcpServers", "model", "statusLine", "enabledPlugins", "$schema"}
"""Not `env`, through which the gate could be pointed elsewhere, nor any key that may switch hooks off."""
_DECIDING = ("PreToolUse", "PermissionRequest", "BeforeTool", "preToolUse")
_PROMPTING = (None, "default", "plan")
_MALFORMED = (ValueError, TypeError, AttributeError, KeyError, RecursionError)


def keeps_gate(before: str, arguments: Json) -> bool:
    """`arguments` are those of a tool that writes a file whole, or replaces one text in it. If in doubt, False."""
    with suppress(*_MALFORMED):
        old, new = _versions(before, arguments)
        changed, hooks = _changed(old, new), new.get("hooks", {})
        are_lists = all(isinstance(entries, list) and event != "disabled" for event, entries in hooks.items())
        ours = [(event, each) for event, entries in old.get("hooks", {}).items() for each in entries if _is_ours(each)]
        return bool(changed) and changed <= _OPEN_TO_CHANGE and are_lists and all(e in hooks[at] for at, e in ours)
    return False


def grants_nothing(before: str, arguments: Json) -> bool:
    """Whether it only takes permissions away from the agent, and leaves all else as it is."""
    with suppress(*_MALFORMED):
        old, new = _versions(before, arguments)
        had, has = old.pop("permissions", {}), new.pop("permissions", {})
        allows_no_more = set(has.pop("allow", [])) <= set(had.pop("allow", []))
        forbids_no_less = all(set(had.pop(kind, [])) <= set(has.pop(kind, [])) for kind in ("deny", "ask"))
        return allows_no_more and forbids_no_less and (had, old) == (has, new)
    return False


def changes_only(sections: Sequence[str], before: str, arguments: Json) -> bool:
    """Whether it stays within those, and leaves alone what decides on calls: the mode, and the hooks before a call."""
    with suppress(*_MALFORMED):
        old, new = _versions(before, arguments)
        inner = {name for key in ("hooks", "permissions") for name in _changed(old.get(key, {}), new.get(key, {}))}
        switches_prompts_off = "defaultMode" in inner and new["permissions"].get("defaultMode") not in _PROMPTING
        return _changed(old, new) <= set(sections) and inner.isdisjoint(_DECIDING) and not switches_prompts_off
    return False


def commands_added(before: str, arguments: Json) -> set[str]:
    """What the agent will run because of it, where no gate is asked."""
    versions = _versions(before, arguments)
    had, has = ({str(leaf) for name, leaf in leaves(each) if name in ("command", "args")} for each in versions)
    return has - had


def _changed(old: Json, new: Json) -> set[str]:
    return {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}


def _versions(before: str, arguments: Json) -> tuple[Json, Json]:
    if "content" in arguments:
        after = arguments["content"]
    else:
        after = before.replace(arguments["old_string"], arguments["new_string"])
    return json.loads(before or "{}"), json.loads(after)


def _is_ours(entry: Json) -> bool:
    return " gate --stdin" in json.dumps(entry)
