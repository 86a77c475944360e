"""What `tachograph` says when it is given no command that it knows."""

from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from tachograph.model.errors import TachographError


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
            "The sealed recorder and investigator for AI agents. Start with `tachograph demo`.\n",
            *(f"  {name:<12}{_summary(name)}" for name in names),
            "\n`tachograph COMMAND --help` gives a command's options, with examples.",
        ]
    )


def _summary(name: str) -> str:
    """The first line of the command's docstring, read without importing it."""
    with (Path(__file__).parent / "commands" / f"{name}.py").open(encoding="utf-8") as source:
        return source.readline().strip().strip('"')
