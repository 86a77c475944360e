"""What the commands that run pipelines share."""

import logging
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager

from tachograph.analysis.prices import Price
from tachograph.cli.output import warn
from tachograph.config import central, former, settings
from tachograph.config.plugins import plugin_files
from tachograph.config.privacy import Redaction, Retention
from tachograph.govern.policy import load_policy
from tachograph.pipeline import config
from tachograph.pipeline.progress import log


def add_config(parser: ArgumentParser) -> None:
    parser.add_argument("-c", "--config", metavar="FILE", help="instead of ./tachograph.yaml or your own config")


def load_config(named: str | None) -> config.Config:
    found = config.load(named)
    if not (named or found.plans):
        for notice in former.unread_configs():
            warn(notice)
    if found.path != settings.config_path():
        written = settings.read(found.path)
        if ignored := [name for name in written if name not in ("pipelines", "redaction") and written[name]]:
            warn(f"{found.path}: {', '.join(ignored)} is ignored here; it is read only from {settings.config_path()}")
    return found


def check_sections() -> None:
    """The sections of the user's own config that other parts read."""
    load_policy()
    settings.section("redaction", Redaction)
    settings.section("retention", Retention)
    central.configured()
    settings.section("prices", tuple[Price, ...], ())
    plugin_files()


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


@contextmanager
def showing_warnings() -> Iterator[None]:
    handler = _Warnings()
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
