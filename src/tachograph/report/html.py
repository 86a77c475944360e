"""A report as one HTML file that runs no script and loads nothing."""

from collections.abc import Iterable

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tachograph.report.blocks import Report, visible

_templates = Environment(
    loader=PackageLoader("tachograph.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
)
_templates.filters["kind"] = lambda block: type(block).__name__


def render(reports: Iterable[Report]) -> str:
    return _templates.get_template("report.html").render(reports=list(reports))
