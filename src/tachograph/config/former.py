"""Other tools' names for our options, variables and files, and misspelt ones. None is obeyed, so each is answered."""

import os
from collections.abc import Iterator

from tachograph.config.variables import Variable

OPTIONS = {"--output-db": "--db"}

_PREFIXES = ("AGENTTRACE_", "TRACEFORGE_")
_VARIABLES = {
    "DB_PATH": "set TACHOGRAPH_DB",
    "MAX_CONTENT": "set TACHOGRAPH_MAX_CONTENT",
    "FULL_PAYLOAD": "content is kept whole unless TACHOGRAPH_MAX_CONTENT is set",
    "CONFIG": "set TACHOGRAPH_CONFIG",
}
_CONFIGS = ("traceforge.yaml", "~/.traceforge/config.yaml")


def unread_variables() -> Iterator[str]:
    for name in sorted(name for name in os.environ if name.startswith(_PREFIXES)):
        setting = name.partition("_")[2]
        advice = f"set TACHOGRAPH_{setting}" if "__" in setting else "Tachograph's own begin with TACHOGRAPH_"
        yield f"{name} is not read; {_VARIABLES.get(setting, advice)}"
    for name in sorted(os.environ.keys() - set(Variable)):
        if name.startswith("TACHOGRAPH_") and "__" not in name and (meant := _meant(name.partition("_")[2])):
            yield f"{name} is not read; did you mean TACHOGRAPH_{meant}?"


def _meant(setting: str) -> str | None:
    """Only a near miss, since users name secrets of their own after us."""
    from difflib import get_close_matches

    from tachograph.config.settings import SECTIONS

    section, _, key = setting.partition("_")
    if key and section.lower() in SECTIONS:
        return f"{section}__{key}"
    return next(iter(get_close_matches(setting, Variable.__members__, 1, cutoff=0.8)), None)


def unread_configs() -> Iterator[str]:
    for path in _CONFIGS:
        if os.path.isfile(os.path.expanduser(path)):  # noqa: PTH111, PTH113 (pathlib is slow to import)
            yield f"{path} is not read; copy it to ./tachograph.yaml, or pass --config {path}"
