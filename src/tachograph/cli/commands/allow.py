"""Turn a stop into a standing allowance, or list those that you have given.

An allowance is narrow: it excuses that rule, for that command, in that project. Run this yourself: the gate does not
let the agent run it.

Examples:
  tachograph allow 3fa2c81b90de
  tachograph allow
  tachograph allow 3fa2c81b90de --undo
"""

from argparse import ArgumentParser, Namespace
from contextlib import closing

from tachograph.cli.options import add_db, add_json
from tachograph.cli.stopped import call_text, show_stops, store_of_stops
from tachograph.govern.hook import approvals
from tachograph.model.errors import TachographError
from tachograph.report.blocks import visible


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help="the id in the gate's message, or from `tachograph stops`")
    parser.add_argument("--undo", action="store_true", help="withdraw the allowance")
    add_db(parser, local=True)
    add_json(parser)


def run(options: Namespace) -> int:
    if not options.id:
        if options.undo:
            raise TachographError("name the allowance to withdraw; `tachograph allow` lists them")
        show_stops(options, approvals.allowances, "You have given no allowance.")
        return 0
    id = options.id.strip().lower()
    with closing(store_of_stops(options)) as store:
        if options.undo:
            approvals.withdraw(store, id)
            print("The allowance is withdrawn.")
        else:
            call, check, *_ = approvals.allow(store, id)
            print(visible(f"From now on, in this call's project, the gate lets this pass: {check.reason}"))
            print(visible(f"The call was: {call_text(call)}"))
            print(f"To withdraw it: tachograph allow {id} --undo")
    return 0
