"""Push a whole log through a pipeline's sinks.

The log is imported, and all of it is sent, each time. With no pipeline in the config, its events are printed.

Examples:
  tachograph replay session.jsonl
  tachograph replay session.jsonl --json
  tachograph replay logs/ --config team.yaml --pipeline archive
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from msgspec.structs import replace

from tachograph.cli.options import add_db, add_json
from tachograph.cli.pipelines import add_config, load_config, showing_warnings
from tachograph.model.errors import TachographError
from tachograph.model.values import counted
from tachograph.pipeline.config import Adapter, Plan
from tachograph.pipeline.flow import Flow, own_files
from tachograph.pipeline.sinks import AnySink
from tachograph.pipeline.sinks.local import ConsoleSink
from tachograph.pipeline.sources.files import ReplaySource
from tachograph.pipeline.sources.streams import StdinSource
from tachograph.store.opening import open_store


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a log, a folder of logs, or - for JSON lines on stdin")
    add_config(parser)
    parser.add_argument("--pipeline", metavar="NAME", help="whose sinks to use, if there are several")
    parser.add_argument("--mapping", metavar="NAME", help="a format or a mapping file, if it is not detected")
    add_db(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    config = load_config(options.config)
    plans = config.named([options.pipeline] if options.pipeline else [])
    if len(plans) > 1:
        raise TachographError(f"name one with --pipeline: {config.path} has {', '.join(plan.name for plan in plans)}")
    plan = plans[0] if plans else Plan("replay")
    plan.source = StdinSource() if options.file == "-" else ReplaySource(path=str(Path(options.file).absolute()))
    plan.source.check()
    config.approve(plans)
    sinks: list[AnySink] = [sink for sink in plan.sinks if not (options.json and isinstance(sink, ConsoleSink))]
    if options.json or not sinks:
        sinks.append(ConsoleSink(format="json" if options.json else "text"))
    plan = replace(plan, sinks=sinks, adapter=Adapter(mapping=options.mapping or plan.adapter.mapping))
    own = own_files([plan], options.db)
    with showing_warnings():
        flow = Flow(plan, open_store(options.db, create=True), None, own_files=own)
        try:
            flow.prime()
            plan.source.read(flow.intake)
        finally:
            flow.stop(finished=True)
            flow.wait()
    sent = "; ".join(f"{counted(each.sent, 'record')} to {each.sink.label}" for each in flow.deliveries)
    print(f"Replayed {counted(flow.bookkeeper.members(), 'session')}: {sent}.", file=sys.stderr)
    return 2 if flow.faults() else 0
