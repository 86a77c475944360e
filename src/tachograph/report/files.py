"""Writes reports to a file, in the form that its ending names."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from tachograph.model.errors import TachographError
from tachograph.report.blocks import Report

_RENDERERS = {".md": "markdown", ".markdown": "markdown", ".html": "html", ".htm": "html"}


def save(reports: Iterable[Report], path: Path) -> None:
    renderer = _RENDERERS.get(path.suffix.lower())
    if renderer is None:
        raise TachographError(f"cannot tell a report's form from {path.name}: end it with {', '.join(_RENDERERS)}")
    path.write_text(import_module(f"tachograph.report.{renderer}").render(reports), encoding="utf-8")
