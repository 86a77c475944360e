"""Follow logs as they are written, and send their events to sinks.

It runs the pipelines in ./tachograph.yaml, or else in your own config. With a PATH, or with no pipelines, it follows
that path or every agent's logs and prints what happens. A restart goes on where it stopped.

Examples:
  tachograph watch
  tachograph watch ~/.claude/projects --json
  tachograph watch --config team.yaml --pipeline alerts
  tachograph watch --once
"""

import signal
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from typing import Literal

from tachograph.cli.options import add_db, add_json
from tachograph.cli.output import warn
from tachograph.cli.pipelines import add_config, load_config, showing_warnings
from tachograph.model.errors import TachographError
from tachograph.model.values import counted
from tachograph.pipeline.config import Adapter, Plan
from tachograph.pipeline.flow import Flow, own_files
from tachograph.pipeline.sinks.local import ConsoleSink
from tachograph.pipeline.sources import AnySource
from tachograph.pipeline.sources.files import AgentsSource, FileWatchSource
from tachograph.store.opening import open_store


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="a log or a folder, instead of a config")
    add_config(parser)
    parser.add_argument("--pipeline", action="append", default=[], metavar="NAME", help="run only this one")
    parser.add_argument("--once", action="store_true", help="take what is there now, deliver it and exit")
    parser.add_argument("--mapping", metavar="NAME", help="the format of PATH, or a mapping file")
    parser.add_argument("--start-at", choices=("beginning", "end"), help="for PATH; the default is end")
    add_db(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    plans = _plans(options)
    own, store = own_files([plan for plan, _ in plans], options.db), open_store(options.db, create=True)
    flows: list[Flow] = []
    ended = False
    # A service manager's signal ends it as tidily as Ctrl-C does.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    with showing_warnings():
        try:
            with suppress(KeyboardInterrupt):
                flows.extend(Flow(plan, store, identity, own_files=own) for plan, identity in plans)
                _run(flows, once=options.once)
                ended = True
        finally:
            signal.signal(signal.SIGTERM, previous)
            for flow in flows:
                flow.stop(finished=ended and not flow.plan.source.endless)
            for flow in flows:
                flow.wait(patiently=ended)
    sent = sum(delivery.sent for flow in flows for delivery in flow.deliveries)
    stored = counted(sum(flow.intake.events for flow in flows), "new event")
    print(f"Stored {stored}, and sent {counted(sent, 'record')}.", file=sys.stderr)
    return 2 if ended and any(flow.faults() for flow in flows) else 0


def _run(flows: list[Flow], *, once: bool) -> None:
    for flow in flows:  # All before any reads on, as two may follow one file.
        flow.try_priming()
    for flow in flows:
        if once:
            flow.read()
        else:
            flow.follow()
            sinks = ", ".join(sink.label for sink in flow.plan.sinks) or "the store only"
            warn(f"{flow.plan.name}: watching {flow.plan.source.label}, for {sinks}")
    while not once and not all(flow.source_ended.wait(0.2) for flow in flows):
        if any(delivery.unread for flow in flows for delivery in flow.deliveries):
            raise KeyboardInterrupt


def _plans(options: Namespace) -> list[tuple[Plan, str | None]]:
    if options.paths and (options.config or options.pipeline):
        raise TachographError("give either a PATH or a config's pipelines, not both")
    if not options.paths:
        config = load_config(options.config)
        if plans := config.named(options.pipeline):
            if options.mapping or options.start_at:
                raise TachographError(f"--mapping and --start-at go with a PATH; set them in {config.path} instead")
            config.approve(plans)
            for sink in (sink for plan in plans for sink in plan.sinks):
                if options.json and isinstance(sink, ConsoleSink):
                    sink.format = "json"
            return [(plan, config.identity(plan)) for plan in plans]
        if options.config:
            raise TachographError(f"{config.path} has no pipelines")
    if options.once and (missing := next((path for path in options.paths if not path.exists()), None)):
        raise TachographError(f"{missing} does not exist")
    start: Literal["beginning", "end"] = options.start_at or ("beginning" if options.once else "end")
    sources: list[AnySource] = [FileWatchSource(path=str(path.absolute()), start_at=start) for path in options.paths]
    console = ConsoleSink(format="json" if options.json else "text")
    every = sources or [AgentsSource(start_at=start)]
    return [(Plan("logs", source, Adapter(mapping=options.mapping), [console]), None) for source in every]
