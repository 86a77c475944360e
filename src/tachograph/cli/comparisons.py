"""Two sessions side by side in the terminal."""

from collections.abc import Iterator

from rich.text import Text

from tachograph.model.values import excerpt
from tachograph.report import phrases
from tachograph.report.terminal import text
from tachograph.rerun.diff import Comparison
from tachograph.rerun.matching import Difference


def findings(comparison: Comparison) -> Iterator[Text]:
    for one in comparison.findings_gone:
        yield text(f"  gone  {one.severity.value} {one.type}: {excerpt(one.description, 240)}", "good")
    for one in comparison.findings_new:
        yield text(f"  new   {one.severity.value} {one.type}: {excerpt(one.description, 240)}", "bad")


def settings(comparison: Comparison) -> Iterator[Text]:
    for name, sides in comparison.settings.items():
        values = (side[0] if len(side) == 1 else side or None for side in sides)
        yield from (text(f"  {line}") for line in Difference(name, *values).lines())


def cost(comparison: Comparison) -> Iterator[Text]:
    first, second = comparison.usage
    yield text(f"  input tokens   {phrases.tokens(first.input_tokens)} → {phrases.tokens(second.input_tokens)}")
    yield text(f"  output tokens  {phrases.tokens(first.output_tokens)} → {phrases.tokens(second.output_tokens)}")
    yield text(f"  cost           {phrases.cost(first)} → {phrases.cost(second)}")
