"""The user's own config file, and the variables that override it.

Each part of the product reads its own section, as a type of its own. With no file, YAML is not even imported.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from tachograph.config.paths import home
from tachograph.config.variables import Variable
from tachograph.config.yaml_files import users_text, users_yaml
from tachograph.model.errors import TachographError
from tachograph.model.values import Json

T = TypeVar("T")

FILE_NAME = "tachograph.yaml"
SECTIONS = {
    "pipelines": "What `watch` follows, and where it sends it",
    "gate": "The policy, and your own risk rules",
    "store": "A fleet's store and server",
    "retention": "How long `prune` keeps a session",
    "redaction": "Whether personal data is redacted too",
    "prices": "Your own prices for models",
    "plugins": "Files of your own checks",
}

_PREFIX = "TACHOGRAPH_"


def config_path() -> Path:
    """`TACHOGRAPH_CONFIG`, or else the file in the home folder. Never one that merely lies in the working directory."""
    named = Variable.CONFIG.text
    if named and not Path(named).expanduser().exists():
        raise TachographError(f"TACHOGRAPH_CONFIG names {named}, which does not exist")
    return Path(named).expanduser().absolute() if named else home() / FILE_NAME


def state() -> object:
    """Changes whenever the config may have, so that what was read from it can be cached under this."""
    path = config_path()
    stat = path.stat() if path.exists() else None
    return path, stat and (stat.st_ctime_ns, stat.st_mtime_ns, stat.st_size), *overrides().items()


def section(name: str, kind: type[T], default: T | None = None) -> T:
    """One section of the user's config. Give `kind` defaults for all its fields, and `forbid_unknown_fields`."""
    path = config_path()
    value = overridden(read(path) if path.exists() else {}).get(name)
    if value is None and default is not None:
        return default
    return checked({} if value is None else value, kind, name, path)


def read(path: Path) -> dict[str, Json]:
    return sections(users_yaml(path), path)


def sections(config: Json, source: object) -> dict[str, Json]:
    if not isinstance(config, dict | None):
        raise TachographError(f"{source} must be a map with the sections {', '.join(SECTIONS)}")
    for name in config or {}:
        if name not in SECTIONS:
            raise TachographError(f"{source}: there is no section {name!r}; {nearest(name, SECTIONS)}")
    return dict(config or {})


def overrides(name: str = "") -> dict[str, str]:
    """The variables that set a key: `TACHOGRAPH_GATE__MODE` sets `gate.mode`."""
    start = _PREFIX + name.upper()
    return {key: text for key, text in sorted(os.environ.items()) if key.startswith(start) and "__" in key}


def overridden(config: dict[str, Json]) -> dict[str, Json]:
    """Changes `config`. An element of a list is named by its index or by its `name`."""
    for variable, text in overrides().items():
        *way, last = variable.removeprefix(_PREFIX).lower().split("__")
        if (name := (way or [last])[0]) not in SECTIONS:
            raise TachographError(f"{variable}: there is no section {name!r}; {nearest(name, SECTIONS)}")
        holder: Json = config
        for part in way:
            key = _key(holder, part, variable)
            if isinstance(holder, dict) and holder.get(key) is None:
                holder[key] = {}
            holder = holder[key]
        is_collection = text[:1] + text.rstrip()[-1:] in ("[]", "{}")  # A password may merely start with a bracket.
        holder[_key(holder, last, variable)] = users_text(text, variable) if is_collection else text
    return config


def checked(value: Json, kind: type[T], key: str, source: object) -> T:
    """`value` as a `kind`, or an error that names the key and, for a misspelt one, the nearest."""
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$")
    place = place.removesuffix("`")
    if wrong := re.fullmatch(r"Object contains unknown field `(.*)`|Invalid (?:enum )?value '(.*)'", problem, re.S):
        noun, word = ("key", wrong[1]) if wrong[1] is not None else ("choice", wrong[2])
        choices = _choices(value, kind, place)
        meant = next((choice for choice in choices if choice != word and choice.lower() == word.lower()), None)
        if meant and noun == "choice":  # Only the letters' case is wrong.
            return checked(_with(value, _way(place), meant), kind, key, source)
        problem = f"there is no {noun} {word!r}; {nearest(word, choices)}"
    elif problem.endswith("got `null`"):
        problem = "it has no value"
    else:
        problem = re.sub(r"Object missing required field (.*)", r"the key \1 is missing", problem)
    source = " with ".join([str(source), *overrides(key)])
    raise TachographError(f"{source}: {key}{place}: {problem[:1].lower()}{problem[1:]}")


def nearest(word: object, choices: Iterable[str]) -> str:
    from difflib import get_close_matches

    choices = list(choices)
    found = get_close_matches(str(word).lower(), choices, 1)
    return f"did you mean {found[0]!r}?" if found else f"the choices are {', '.join(choices)}"


def _choices(value: Json, kind: type, place: str) -> list[str]:
    """The keys or values that are allowed at a place such as `[0].source.type`."""
    from msgspec import inspect

    def members(info: Any) -> list[Any]:
        if isinstance(info, inspect.UnionType):
            return [member for each in info.types for member in members(each)]
        return members(info.type) if isinstance(info, inspect.Metadata) else [info]

    def fitting(infos: list[Any], value: Json) -> list[Any]:
        structs = [info for info in infos if isinstance(info, inspect.StructType)]
        return [info for info in structs if info.tag is None or info.tag == value.get(info.tag_field)]

    infos = members(inspect.type_info(kind))
    for name in _way(place):
        if isinstance(name, int):
            inner = [info.item_type for info in infos if hasattr(info, "item_type")]
        elif tags := [str(info.tag) for info in infos if getattr(info, "tag_field", None) == name]:
            return tags
        else:
            inner = [field.type for info in fitting(infos, value) for field in info.fields if field.encode_name == name]
        if not inner:
            return []
        value = value[name]
        infos = [member for info in inner for member in members(info)]
    if isinstance(value, dict):
        return [field.encode_name for info in fitting(infos, value) for field in info.fields]
    enums = [member.value for info in infos if isinstance(info, inspect.EnumType) for member in info.cls]
    return [str(choice) for choice in (*enums, *(each for info in infos for each in getattr(info, "values", ())))]


def _way(place: str) -> list[str | int]:
    return [name or int(index) for index, name in re.findall(r"\[(\d+)\]|\.(\w+)", place)]


def _with(value: Json, way: list[str | int], new: Json) -> Json:
    if not way:
        return new
    value = value.copy()
    value[way[0]] = _with(value[way[0]], way[1:], new)
    return value


def _key(holder: Json, part: str, variable: str) -> str | int:
    if isinstance(holder, dict):
        return part
    for index, member in enumerate(holder if isinstance(holder, list) else ()):
        name = member.get("name") if isinstance(member, dict) else None
        if part in (str(index), re.sub(r"\W", "_", str(name)).lower()):
            return index
    raise TachographError(f"{variable}: the config has nothing called {part!r} there")
