"""Say what keeps going wrong in a project, and what to tell the agent.

Each lesson has a line for CLAUDE.md or AGENTS.md, for you to read and paste. No file is edited. Without a filter, it
takes the project that you are in, if that has sessions, and otherwise each project in turn.

Examples:
  tachograph lessons
  tachograph lessons --project shop --since 30d
  tachograph lessons ~/.claude/projects --json
"""

from argparse import ArgumentParser, Namespace
from collections import defaultdict
from functools import partial
from pathlib import Path

from msgspec.structs import asdict, replace

from tachograph.analysis.case import Case
from tachograph.analysis.diagnose import diagnose
from tachograph.analysis.index.indexing import stored_diagnosis
from tachograph.cli.indexed import add_filters, chosen_filter, indexed_store, nothing_fits
from tachograph.cli.options import add_db, add_json
from tachograph.cli.output import emit, warn
from tachograph.cli.targets import NOTHING_STORED, Target, readable, resolve
from tachograph.daily.damage import unreadable
from tachograph.daily.lessons.lessons import Lesson, lessons
from tachograph.daily.projects import namesakes
from tachograph.effects.workspace import checkout_of
from tachograph.model.diagnosis import Diagnosis
from tachograph.model.errors import TachographError
from tachograph.model.values import counted
from tachograph.report import phrases, terminal
from tachograph.report.terminal import text
from tachograph.store.index import EVERY
from tachograph.store.protocol import Store

_ALL = 10**9


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="logs or sessions, read as one project's")
    add_filters(parser)
    add_db(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    if options.targets and chosen_filter(options, None) != EVERY:
        raise TachographError("filters choose among the stored sessions; leave out either them or the targets")
    damaged: list[str] = []
    projects = {"": resolve(options.targets, options.db)} if options.targets else _stored(options, damaged)
    for project, targets in projects.items():
        diagnosis_of = diagnose if options.targets else partial(_diagnosis, targets[0].store)
        found = lessons(map(Case, readable(targets, damaged)), diagnosis_of)
        if options.json:
            for lesson in found:
                emit(asdict(lesson) | {"project": project or None})
        else:
            _show(project, len(targets), found)
    return int(bool(damaged))


def _diagnosis(store: Store, case: Case) -> Diagnosis:
    head = store.head(case.session.id)
    return (head and stored_diagnosis(store, head)) or diagnose(case)


def _stored(options: Namespace, damaged: list[str]) -> dict[str, list[Target]]:
    store, projects = indexed_store(options.db), defaultdict[str, list[Target]](list)
    if store is None:
        warn(NOTHING_STORED)
        return {}
    where = chosen_filter(options, store)
    here = replace(where, labels={"project": checkout_of(str(Path.cwd())).repository} | where.labels)
    damaged += sorted(unreadable(store.index))
    for session in damaged:
        warn(f"session {session} was left out: the store's file is damaged there")
    shared = namesakes(store.index)
    for listing in store.index.sessions(here, 0, _ALL, True)[0] or store.index.sessions(where, 0, _ALL, True)[0]:
        *_, folder, name = "", "", *listing.labels["project"]
        if listing.session not in damaged:
            projects[folder if name in shared else name].append(Target(store, listing.session, stored=True))
    if not projects:
        warn(nothing_fits(store, where))
    return projects


def _show(project: str, sessions: int, found: list[Lesson]) -> None:
    heading = f"{counted(len(found), 'lesson')} from {counted(sessions, 'session')}" + f" of {project}" * bool(project)
    lines = [text(heading, bold=True)]
    for one in found:
        facts = [
            f"{counted(one.count, 'time')} in {counted(one.sessions, 'session')}",
            f"at least {phrases.dollars(one.cost_usd, cents=True)}" if one.cost_usd else "",
            f"{one.seconds / 60:.0f} min" if one.seconds and one.seconds >= 60 else "",
            f"last in {phrases.handle(one.session)}",
        ]
        lines += [text(f"\n{one.problem}: {', '.join(filter(None, facts))}", "quiet"), text(f"- {one.line}")]
    terminal.show_lines(
        [*lines, text("" if found else "Nothing went wrong in the same way in two of them.\n", "quiet")]
    )
