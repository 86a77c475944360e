"""Puts the pieces of a stream together."""

from tachograph.model.values import Json

# Some servers repeat these in each piece. Every other text is a fragment.
_WHOLE = frozenset(("id", "type", "role", "name", "finish_reason", "format", "channel"))
_NO_ID = (None, "", "null", "None")


class _Text(list[str]):
    """Fragments, joined once at the end."""


def merge(whole: dict[str, Json], piece: dict[str, Json]) -> None:
    for name, value in piece.items():
        held = whole.get(name)
        if isinstance(value, str) and name not in _WHOLE:
            if not isinstance(held, _Text):
                held = whole[name] = _Text([held] if isinstance(held, str) else [])
            held.append(value)
        elif isinstance(value, dict):
            merge(held if isinstance(held, dict) else _put(whole, name, {}), value)
        elif isinstance(value, list):
            members = held if type(held) is list else _put(whole, name, [])
            for member in value:
                if isinstance(member, dict) and "index" in member:
                    merge(_at(members, member), member)
                else:
                    members.append(member)
        elif value or held is None:
            whole[name] = value


def _put(whole: dict[str, Json], name: str, value: Json) -> Json:
    whole[name] = value
    return value


def _at(members: list[Json], piece: dict[str, Json]) -> Json:
    """Some servers give every tool call the same index, and only the ids differ."""
    found = next((one for one in reversed(members) if one.get("index") == piece["index"]), None)
    if found is not None and piece.get("id") in _NO_ID:
        piece.pop("id", None)
    elif found is None or found.get("id") not in (*_NO_ID, piece["id"]):
        members.append(found := {})
    return found


def joined(value: Json) -> Json:
    if isinstance(value, _Text):
        return "".join(value)
    if isinstance(value, dict):
        return {name: joined(member) for name, member in value.items()}
    return [joined(member) for member in value] if isinstance(value, list) else value
