"""Mark a finding as not useful, or mute a rule for a project.

The finding then counts for nothing in verdicts, the ranking or --fail-on. The dismissal is sealed with its reason, and
a report still lists it. Run this yourself: an agent may not.

Examples:
  tachograph dismiss 3fa2c81b90de --reason "that test is flaky"
  tachograph dismiss 3fa2c81b90de --undo
  tachograph dismiss --rule unverified-finish --project .
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tachograph.analysis.index import indexing
from tachograph.analysis.mutes import mutes, set_mute
from tachograph.analysis.rules import RULES
from tachograph.cli.erasing import open_with_key
from tachograph.cli.indexed import indexed_store
from tachograph.cli.options import add_db
from tachograph.config.paths import store_path
from tachograph.config.variables import is_under_an_agent
from tachograph.daily.dismissing import dismiss, find
from tachograph.daily.spending import by_rule
from tachograph.effects.workspace import checkout_of
from tachograph.model.errors import TachographError
from tachograph.report.blocks import visible
from tachograph.store.opening import sealing_keys


def configure(parser: ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("finding", nargs="?", metavar="FINDING", help="its id, as `show` and `analyze` give it")
    what.add_argument("--rule", metavar="RULE", help="mute this rule for a project instead")
    parser.add_argument("--project", metavar="FOLDER", help="for --rule; by default, the one that you are in")
    parser.add_argument("--reason", metavar="TEXT")
    parser.add_argument("--undo", action="store_true", help="take it back")
    add_db(parser)


def run(options: Namespace) -> int:
    if is_under_an_agent():
        raise TachographError("an agent may not dismiss findings; ask the user to run this in a terminal of their own")
    print(visible(_mute(options) if options.rule else _dismiss(options)))
    return 0


def _dismiss(options: Namespace) -> str:
    if options.project:
        raise TachographError("--project goes with --rule")
    store = open_with_key(options.db)
    indexing.refresh(store)
    session, finding = find(store, options.finding)
    if options.undo and finding.dismissal is None:
        return f"It is not dismissed: {finding.description}"
    dismiss(store, session, finding, options.reason, undo=options.undo)
    indexing.refresh(store)
    if options.undo and find(store, finding.id)[1].dismissal:
        return f"Its rule is muted: `tachograph dismiss --rule {finding.rule} --undo` in its project brings it back."
    return f"{'Restored' if options.undo else 'Dismissed'} {finding.severity} {finding.type}: {finding.description}"


def _mute(options: Namespace) -> str:
    folder = Path(options.project or ".").expanduser()
    if not (folder.is_absolute() or folder.is_dir()):
        raise TachographError(f"{folder} is not a folder; give the project's path")
    repository, rule = checkout_of(str(folder.absolute())).repository, options.rule.strip().lower().replace("_", "-")
    store = indexed_store(options.db)
    seen = by_rule(list(indexing.summaries(store))) if store else {}
    if rule not in (known := {*seen, *(one.id for one in RULES), *mutes().get(repository, ())}):
        raise TachographError(f"there is no rule {rule!r}; these are known: {', '.join(sorted(known))}")
    set_mute(sealing_keys(store_path()).current, repository, rule, options.reason or "", active=not options.undo)
    return f"The rule {rule} is {'no longer ' * options.undo}muted for {repository}."
