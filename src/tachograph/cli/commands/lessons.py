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
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import asdict, replace

from tachograph.analysis.mishaps.rows import Experience
from tachograph.cli.indexed import add_filters, chosen_filter, indexed_store, nothing_fits
from tachograph.cli.options import add_db, add_json
from tachograph.cli.output import emit, warn
from tachograph.cli.targets import NOTHING_STORED, readable, resolve
from tachograph.daily.damage import unreadable
from tachograph.daily.lessons import Lesson, lessons
from tachograph.daily.projects import namesakes
from tachograph.effects.workspace import checkout_of
from tachograph.model.errors import TachographError
from tachograph.model.values import counted
from tachograph.report import lines, phrases
from tachograph.report.lines import span
from tachograph.store.index import EVERY, Filter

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
    projects = {"": list(_worked_out(options, damaged))} if options.targets else _stored(options, damaged)
    for project, experiences in projects.items():
        found = lessons(experiences)
        if options.json:
            for lesson in found:
                emit(asdict(lesson) | {"project": project or None})
        else:
            _show(project, len(experiences), found)
    return int(bool(damaged))


class _Kept(msgspec.Struct):
    experience: Experience


def _worked_out(options: Namespace, damaged: list[str]) -> Iterator[Experience]:
    from tachograph.analysis.case import Case  # These load every rule, which the stored sessions go without.
    from tachograph.analysis.diagnose import diagnose
    from tachograph.analysis.mishaps.finding import experience_of

    for case in map(Case, readable(resolve(options.targets, options.db), damaged)):
        diagnosis = diagnose(case)
        yield experience_of(case, diagnosis.findings).given(diagnosis)


def _stored(options: Namespace, damaged: list[str]) -> dict[str, list[Experience]]:
    store, projects = indexed_store(options.db), defaultdict[str, list[Experience]](list)
    if store is None:
        warn(NOTHING_STORED)
        return {}
    where = chosen_filter(options, store)
    here = replace(where, labels={"project": checkout_of(str(Path.cwd())).repository} | where.labels)
    damaged += sorted(unreadable(store.index))
    for session in damaged:
        warn(f"session {session} was left out: the store's file is damaged there")
    shared, decode = namesakes(store.index), msgspec.json.Decoder(_Kept).decode
    for listing in store.index.sessions(here, 0, _ALL, True)[0] or store.index.sessions(where, 0, _ALL, True)[0]:
        *_, folder, name = "", "", *listing.labels["project"]
        if listing.session not in damaged:
            kept = map(decode, store.index.summaries(Filter(session=listing.session)))
            projects[folder if name in shared else name] += (one.experience for one in kept)
    if not projects:
        warn(nothing_fits(store, where))
    return projects


def _show(project: str, sessions: int, found: list[Lesson]) -> None:
    heading = f"{counted(len(found), 'lesson')} from {counted(sessions, 'session')}" + f" of {project}" * bool(project)
    shown = [span(heading, bold=True)]
    for one in found:
        facts = [
            f"{counted(one.count, 'time')} in {counted(one.sessions, 'session')}",
            f"at least {phrases.dollars(one.cost_usd, cents=True)}" if one.cost_usd else "",
            f"{one.seconds / 60:.0f} min" if one.seconds and one.seconds >= 60 else "",
            f"last in {phrases.handle(one.session)}",
        ]
        shown += [span(f"\n{one.problem}: {', '.join(filter(None, facts))}", "quiet"), span(f"- {one.line}")]
    shown.append(span("" if found else "Nothing went wrong in the same way in two of them.\n", "quiet"))
    lines.show([each] for each in shown)
