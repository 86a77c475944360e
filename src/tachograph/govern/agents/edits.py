"""Whether an edit to an agent's settings leaves the gate as it is."""

import json
from contextlib import suppress

from tachograph.model.values import Json

_OPEN_TO_CHANGE = {"hooks", "permissions", "mcpServers", "model", "statusLine", "enabledPlugins", "$schema"}
"""Not `env`, through which the gate could be pointed elsewhere, nor any key that may switch hooks off."""


def keeps_gate(before: str, arguments: Json) -> bool:
    """`arguments` are those of a tool that writes a file whole, or replaces one text in it. If in doubt, False."""
    with suppress(ValueError, TypeError, AttributeError, KeyError, RecursionError):
        if "content" in arguments:
            after = arguments["content"]
        else:
            after = before.replace(arguments["old_string"], arguments["new_string"])
        old, new = json.loads(before or "{}"), json.loads(after)
        changed = {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}
        hooks = new.get("hooks", {})
        are_lists = all(isinstance(entries, list) and event != "disabled" for event, entries in hooks.items())
        ours = [(event, each) for event, entries in old.get("hooks", {}).items() for each in entries if _is_ours(each)]
        return bool(changed) and changed <= _OPEN_TO_CHANGE and are_lists and all(e in hooks[at] for at, e in ours)
    return False


def _is_ours(entry: Json) -> bool:
    return " gate --stdin" in json.dumps(entry)
