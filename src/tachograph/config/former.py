"""What the tools that people come from call our options, variables and files. None is obeyed, so each is answered."""

import os
from collections.abc import Iterator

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


def unread_configs() -> Iterator[str]:
    for path in _CONFIGS:
        if os.path.isfile(os.path.expanduser(path)):  # noqa: PTH111, PTH113 (pathlib is slow to import)
            yield f"{path} is not read; copy it to ./tachograph.yaml, or pass --config {path}"
