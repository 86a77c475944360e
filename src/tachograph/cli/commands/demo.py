"""Record a few sample incidents, and diagnose them.

The sessions go through the real recorder into the store, under names that start with `demo-`. Their made-up
tokens and cost add nothing to your totals.

Examples:
  tachograph demo
  tachograph show demo-tests
  tachograph erase demo-tests demo-payment demo-loop demo-clean
"""

from argparse import ArgumentParser, Namespace

from msgspec.structs import replace

from tachograph.analysis.diagnose import diagnose
from tachograph.analysis.index.billing import DEMO
from tachograph.cli.incidents import INCIDENTS
from tachograph.cli.options import add_db, add_json
from tachograph.cli.output import emit
from tachograph.forensics import Forensics
from tachograph.model.payloads import Identity
from tachograph.report import terminal
from tachograph.report.outline import report_on
from tachograph.store import reading


def configure(parser: ArgumentParser) -> None:
    add_db(parser, local=True)
    add_json(parser)


def run(options: Namespace) -> int:
    for name, (agent, play) in INCIDENTS.items():
        forensics = Forensics(name, agent, options.db)
        store = forensics.recorder.writer.store
        # A name that is used again continues its session, and the incident should happen only once.
        heads = [head for head in store.heads(name) if head.name == name]
        if not heads:
            play(forensics)
            forensics.recorder.record(Identity(tags=(DEMO,)))
        session = reading.load(store, heads[0].session if heads else forensics.recorder.writer.session)
        if options.json:
            emit(diagnose(session))
        else:
            report = report_on(session, reading.verify(store, session.id), brief=True)
            terminal.show(terminal.render(replace(report, sections=[])), "")
    if not options.json:
        db = f" --db {options.db}" if options.db else ""
        terminal.show(f"Next: `tachograph show demo-tests{db}`, or `tachograph analyze` on your own logs.")
    return 0
