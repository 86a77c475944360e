"""Where agents keep their logs on this machine, as their mappings say."""

# With pathlib, a search of thousands of logs takes three times as long.
# ruff: noqa: PTH114, PTH118, PTH206, PTH207

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from glob import escape, glob
from pathlib import Path
from string import Template

from tachograph.ingest.mapping import Mapping, mappings

# Editors that are built on VS Code, by the name of their data folder.
_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
_REMOTE_EDITORS = (".vscode-server", ".vscode-server-insiders", ".cursor-server")


@dataclass(frozen=True)
class Found:
    mapping: Mapping
    pattern: str
    files: list[Path]


def patterns(mapping: Mapping) -> list[str]:
    """Its locations as globs for this machine. One that names a variable that is not set is left out."""
    return _patterns(mapping, list(_variables()))


def find_logs(among: Iterable[Mapping] | None = None) -> list[Found]:
    """By their names alone: no file is opened. `watch` asks every few seconds, so each folder is resolved only once."""
    found = []
    seen: set[str] = set()
    variables, real_folder = list(_variables()), cache(os.path.realpath)
    for mapping in mappings() if among is None else among:
        for pattern in _patterns(mapping, variables):
            matches = {_real(name, real_folder) for name in glob(pattern, recursive=True)} - seen
            if names := sorted(filter(os.path.isfile, matches), key=lambda name: name.split(os.sep)):
                seen.update(names)
                found.append(Found(mapping, pattern, list(map(Path, names))))
    return found


def _real(name: str, real_folder: Callable[[str], str]) -> str:
    folder, file = os.path.split(name)
    return os.path.realpath(name) if os.path.islink(name) else os.path.join(real_folder(folder), file)


def _patterns(mapping: Mapping, choices: list[dict[str, str]]) -> list[str]:
    found = []
    for location in mapping.locations:
        for variables in choices:
            with suppress(KeyError, ValueError):
                found.append(Template(location.replace("~", "$HOME", location.startswith("~"))).substitute(variables))
    return list(dict.fromkeys(str(Path(pattern)) for pattern in dict.fromkeys(found)))


def _variables() -> Iterator[dict[str, str]]:
    """The environment, with `XDG_DATA_HOME` always set and with the folders that differ between systems."""
    home, environment = Path.home(), {name: value for name, value in os.environ.items() if value}
    data = Path(environment.get("XDG_DATA_HOME") or home / ".local/share")
    settings, local = Path(environment.get("XDG_CONFIG_HOME") or home / ".config"), data
    if (system := sys.platform) == "darwin":
        settings = local = home / "Library/Application Support"
    elif system == "win32":
        settings = Path(environment.get("APPDATA") or home / "AppData/Roaming")
        local = Path(environment.get("LOCALAPPDATA") or home / "AppData/Local")
    folders = {"HOME": home, "PWD": Path.cwd(), "XDG_DATA_HOME": data, "APP_SETTINGS": settings, "APP_DATA": local}
    editors = [settings / name for name in _EDITORS] + [home / name / "data" for name in _REMOTE_EDITORS]
    common = {name: escape(str(value)) for name, value in (environment | folders).items()}
    for editor in editors:
        yield common | {"EDITOR_DATA": escape(str(editor / "User"))}
