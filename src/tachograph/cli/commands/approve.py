"""Let a call that the gate is holding through, once.

The approval is for that very call, in its session and folder, and lapses after an hour. Run this yourself: the gate
does not let the agent run it.

Examples:
  tachograph approve 3fa2c81b90de
"""

from argparse import ArgumentParser, Namespace
from contextlib import closing

from tachograph.cli.options import add_db
from tachograph.cli.stopped import store_of_stops
from tachograph.govern.hook.approvals import approve
from tachograph.model.values import text_of
from tachograph.report.blocks import visible


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="the id in the gate's message")
    add_db(parser, local=True)


def run(options: Namespace) -> int:
    with closing(store_of_stops(options)) as store:
        call, check, *_ = approve(store, options.id.strip().lower())
    print(visible(f"Approved once, for the next hour: {call.name} {text_of(call.arguments)}"))
    print(visible(f"It was held because: {check.reason}"))
    print("Tell the agent to repeat the call.")
    return 0
