"""Sinks in this process: the terminal, and a Python function."""

import asyncio
import inspect
import pkgutil
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, get_args

from msgspec import field

from tachograph.analysis.chapters.structure import TurnSummaryUpdate
from tachograph.model.errors import TachographError
from tachograph.model.values import excerpt
from tachograph.pipeline.encodings import json_line
from tachograph.pipeline.rates import RateAlert
from tachograph.pipeline.sinks.base import Alert, Batch, Content, Item, Sink
from tachograph.report import phrases
from tachograph.report.blocks import visible


class ConsoleSink(Sink, tag="console", kw_only=True):
    send: Content | list[Content] = field(default_factory=lambda: list(get_args(Content)))
    format: Literal["text", "json"] = "text"
    """Text is a line for each visible event. JSON has them all."""

    def write(self, batch: Batch) -> None:
        lines = (json_line(item).decode() if self.format == "json" else _line(item) for item in batch.items)
        sys.stdout.write("".join(lines))
        sys.stdout.flush()


def _line(item: Item) -> str:
    if isinstance(item, RateAlert):
        return f"{phrases.moment(item.time, '%H:%M:%S'):8}  {'':12}  {'RATE':12}  {visible(item.text)}\n"
    if isinstance(item, Alert):
        session, time, label = item.session, None, item.finding.severity.value
        text = f"{item.finding.type}: {item.finding.description}"
    elif isinstance(item, TurnSummaryUpdate):
        session, time, label, text = item.session_id, None, "turn summary", item.summary
    elif item.metadata.visibility == "visible":
        session, time, text = item.session, item.time, item.text
        label = "failed" if item.metadata.outcome == "failed" else item.kind.replace("_", " ")
    else:
        return ""
    return (
        visible(f"{phrases.moment(time, '%H:%M:%S'):8}  {excerpt(session, 12):12}  {label:12}  {excerpt(text, 300)}")
        + "\n"
    )


class CallbackSink(Sink, tag="callback", kw_only=True):
    function: Any
    """A function, plain or async, or its name as `module:function`. It is called with each item."""

    @property
    def target(self) -> str:
        return self.function if isinstance(self.function, str) else getattr(self.function, "__qualname__", "")

    def needs_consent(self, folder: Path) -> str:
        return f"run {self.function}"

    def check(self) -> None:
        if not callable(self._function):
            raise TachographError(f"{self.function} is not a function")

    @cached_property
    def _function(self) -> Callable[[Item], object]:
        try:
            return pkgutil.resolve_name(self.function) if isinstance(self.function, str) else self.function  # type: ignore[no-any-return]
        except Exception as error:  # Importing runs the user's code.
            raise TachographError(f"cannot load {self.function}: {error} (is its folder on PYTHONPATH?)") from None

    def write(self, batch: Batch) -> None:
        while batch.items:  # If it raises, the next try begins with the item that it failed on.
            call_back(self._function, batch.items[0])
            del batch.items[0]


def call_back(function: Callable[[Item], object], item: Item) -> None:
    """The function may be plain or async."""
    if inspect.iscoroutine(result := function(item)):
        asyncio.run(result)
