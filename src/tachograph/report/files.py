"""Writes reports to a file, in the form that its ending names."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from tachograph.model.errors import TachographError
from tachograph.report.blocks import Report
from tachograph.store.files import replacing

_RENDERERS = {".md": "markdown", ".markdown": "markdown", ".html": "html", ".htm": "html", ".pdf": "pdf"}


def save(reports: Iterable[Report], path: Path, suffix: str | None = None) -> None:
    renderer = _RENDERERS.get(suffix or path.suffix.lower())
    if renderer is None:
        raise TachographError(f"cannot tell a report's form from {path.name}: end it with {', '.join(_RENDERERS)}")
    rendered: str | bytes = import_module(f"tachograph.report.{renderer}").render(reports)
    with replacing(path) as file:
        file.write(rendered.encode() if isinstance(rendered, str) else rendered)
