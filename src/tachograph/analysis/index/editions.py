"""Names all that decides a diagnosis apart from its session, so that a stored one is reused for as long as it holds."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

from tachograph.analysis.mutes import mutes
from tachograph.config import settings
from tachograph.config.paths import home
from tachograph.config.plugins import plugin_files, sources_beside
from tachograph.config.variables import Variable
from tachograph.model.errors import TachographError
from tachograph.model.event import stable_id
from tachograph.store.files import replacing

_ROOT = Path(__file__).parents[2]
_PACKAGES = ("model", "language", "actions", "effects", "instructions", "claims", "analysis")


def analyzers_version() -> str:
    """Working it out loads every rule and plugin. A command that has loaded none goes by a note of the last time."""
    if "tachograph.analysis.plugins" in sys.modules:
        return _worked_out()
    note, signs = home() / "edition", _signs_of_change()
    with suppress(OSError, UnicodeError):
        if (noted := note.read_text("utf-8").partition(" "))[0] == signs:
            return noted[2]
    version = _worked_out()
    with suppress(OSError), replacing(note) as file:
        file.write(f"{signs} {version}".encode())
    return version


def _worked_out() -> str:
    from tachograph.actions.risk.own_rules import own_rules
    from tachograph.analysis.plugins import fingerprint
    from tachograph.analysis.prices import own_prices

    configured = f"{own_rules().version}{own_prices().version}{fingerprint()[:8]}{stable_id(mutes())[:8]}"
    return f"{_code_version()}{configured} {Variable.SEMANTIC.text.strip()}".rstrip()


@cache
def _code_version() -> str:
    """A hash of the code and data behind a diagnosis, so that nobody has to remember to raise a number."""
    digest = sha256()
    for path in _code():
        digest.update(Path(path).read_bytes())
    return digest.hexdigest()[:16]


def _signs_of_change() -> str:
    """Installing a plugin touches a folder on Python's path."""
    folders = [folder for folder in sys.path[1:] if Path(folder).is_dir()]
    plugins = []
    with suppress(TachographError):  # The diagnosis reports it.
        plugins = [str(path) for file in plugin_files() for path in sources_beside(file)]
    paths = (*_code(), *folders, *plugins)
    states = [(state.st_mtime_ns, state.st_ctime_ns, state.st_size) for state in map(os.stat, paths)]
    return stable_id(states, folders, settings.state(), mutes(), Variable.SEMANTIC.text)


def _code() -> Iterator[str]:
    yield str(_ROOT / "store" / "index.py")
    for package in _PACKAGES:
        for folder, folders, names in os.walk(_ROOT / package):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            yield from (f"{folder}{os.sep}{name}" for name in sorted(names))
