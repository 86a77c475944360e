"""The rules that look at a whole session. Each is found by being in one of these folders."""

from importlib import import_module
from pathlib import Path

from tachograph.analysis.case import SessionRule

RULES: tuple[SessionRule, ...] = tuple(
    getattr(import_module(f"{__name__}.{path.parent.name}.{path.stem}"), path.stem)
    for path in sorted(Path(__file__).parent.glob("*/[!_]*.py"))
)
