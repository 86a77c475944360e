"""What `tachograph` says when it is given no command that it knows."""

import textwrap
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from tachograph.model.errors import TachographError

GROUPS = {
    "Every day": "changes blame review lessons dismiss mcp",
    "Investigate": "demo analyze sessions show search stats rate diff report dashboard export",
    "Bring sessions in": "detect ingest run proxy watch replay mapping",
    "Stop harm": "init stops approve allow score gate",
    "Reproduce": "rerun fork fixture",
    "Evidence": "verify checkpoint bundle key erase prune hold",
    "A fleet": "serve push token work",
    "Set-up": "status config completion",
}


def answer(word: str, names: Sequence[str]) -> str:
    if word == "--version":
        from importlib.metadata import version

        return f"tachograph {version('tachograph')}"
    if word not in ("-h", "--help", "help"):
        nearest = get_close_matches(word, names, 1)
        hint = f"did you mean `{nearest[0]}`?" if nearest else "see `tachograph --help`"
        raise TachographError(f"there is no command {word!r}; {hint}")
    return "\n".join(
        [
            "usage: tachograph COMMAND [options]\n",
            "The sealed recorder and investigator for AI agents. Try `tachograph demo`.",
            *(f"\n{title}:" + "".join(map(_line, group.split())) for title, group in GROUPS.items()),
            "\n`tachograph COMMAND --help` gives a command's options, with examples.",
        ]
    )


def _line(name: str) -> str:
    return "\n" + textwrap.fill(summary(name), 80, initial_indent=f"  {name:<12}", subsequent_indent=" " * 14)


def summary(name: str) -> str:
    """The first line of the command's docstring, read without importing it."""
    with (Path(__file__).parent / "commands" / f"{name}.py").open(encoding="utf-8") as source:
        return source.readline().strip('"\n')
