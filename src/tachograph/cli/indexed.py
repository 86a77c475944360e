"""What the commands that read the index share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from tachograph.analysis.index import outlines
from tachograph.analysis.index.search import read_filter
from tachograph.cli.cores import processes, spread
from tachograph.cli.progress import progress
from tachograph.cli.targets import existing_store
from tachograph.daily.projects import namesakes
from tachograph.evidence.chain import Head
from tachograph.model.errors import TachographError
from tachograph.report.blocks import visible
from tachograph.store.index import EVERY, FACETS, Extensible, Filter
from tachograph.store.protocol import Store

_MOST_NAMED = 8
_WORTH_SPREADING = 10_000
"""In events."""


def indexed_store(db: str | None) -> Store | None:
    """The store, if there is one, with every session diagnosed. After a large import that takes a while."""
    if store := existing_store(db):
        diagnose(store)
    return store


def outline(store: Store) -> None:
    """List every session and make it searchable. One whose file has only grown costs only what is new."""
    if heads := outlines.behind(store):
        with progress("Indexing", sum(head.length for head in heads)) as advance:
            for events in outlines.catch_up(store):
                advance(events)


def diagnose(store: Store, doing: str = "Diagnosing", heads: Sequence[Head] | None = None) -> None:
    """These sessions, or all that need it."""
    from tachograph.analysis.index import indexing  # Slow to import, and a search goes without.

    outline(store)
    heads = indexing.outdated(store) if heads is None else heads
    is_large = sum(head.length for head in heads) >= _WORTH_SPREADING and processes(store, len(heads)) > 1
    with ExitStack() as stack:
        ahead = stack.enter_context(spread(store, indexing.dated_entry, heads)) if is_large else iter(())
        advance = stack.enter_context(progress(doing, left := len(heads)))
        for now in indexing.update(store, heads, ahead=ahead):
            advance(left - now)
            left = now


def needs_verdicts(options: Namespace, store: Store) -> bool:
    """Whether the filters ask for what only a diagnosis knows."""
    asked = {facet for facet in FACETS if getattr(options, facet, None)}
    return not (asked <= set(outlines.OUTLINED) and isinstance(store.index, Extensible))


def add_filters(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("which sessions")
    group.add_argument("--agent", metavar="NAME", help="an agent's name, or the format of its log if it has none")
    group.add_argument("--model", metavar="NAME", help="a model that it called")
    group.add_argument("--finding", metavar="TYPE", help="with a finding of this type")
    group.add_argument("--severity", metavar="LEVEL", help="with a finding at least this grave: low, medium or high")
    group.add_argument("--status", type=str.lower, choices=["completed", "failed", "interrupted", "running", "unknown"])
    group.add_argument("--format", metavar="NAME", help="its source, such as claude-code")
    group.add_argument("--project", metavar="FOLDER", help="its path, such as ., or its name")
    group.add_argument("--file", metavar="FILE", help="that changed this file: its path or its name")
    group.add_argument("--branch", metavar="NAME", help="that worked on this branch")
    group.add_argument("--commit", metavar="HASH", help="that made this commit")
    group.add_argument("--user", metavar="ID", help="the person whom it served")
    group.add_argument("--tag", metavar="TAG", help="with this tag")
    group.add_argument("--version", metavar="VERSION", help="the release of the program that it recorded")
    group.add_argument("--since", metavar="DATE", help="such as 2026-03-14, 2026-03-14T09:30, yesterday or 7d")
    group.add_argument("--until", metavar="DATE", help="a day is included")


def chosen_filter(options: Namespace, store: Store | None, session: str | None = None) -> Filter:
    project = options.project and _project(options.project, store)
    file = options.file and _file(options.file)
    user = options.user and (_user(store, options.user) if store else options.user)
    return read_filter(vars(options) | {"user": user, "project": project, "file": file, "session": session})


def nothing_fits(store: Store, where: Filter) -> str:
    """It lists what a filter could have been, if no session at all has the value that it was given."""
    lines = ["No session fits these filters."]
    for facet, value in where.labels.items():
        if (known := _values(store, facet)) and value.casefold() not in map(str.casefold, known):
            more = ", …" if len(known) > _MOST_NAMED else ""
            lines.append(f"Stored values of --{facet}: {', '.join(known[:_MOST_NAMED])}{more}")
    return visible("\n".join(lines))


def _user(store: Store, text: str) -> str:
    from tachograph.store.users import as_stored  # It loads the redactor.

    stored = as_stored(store, text) if any(store.keys) else text
    return stored if stored != text and stored in _values(store, "user") else text


def _values(store: Store, facet: str) -> list[str]:
    return sorted(measure.key for measure in store.index.measures([facet], EVERY))


def _project(text: str, store: Store | None) -> str:
    """A project goes by its repository's name, or by the path of any folder in any of its worktrees."""
    from tachograph.effects.workspace import checkout_of  # Slow to import, like the next.

    name = text.rstrip("/")
    if store and name.casefold() in map(str.casefold, _values(store, "project")):
        for shared, folders in namesakes(store.index).items():
            if shared.casefold() == name.casefold():
                raise TachographError(f"unrelated folders are called {shared}; give one's path: {', '.join(folders)}")
        return name
    path = Path(text).expanduser()
    return checkout_of(str(path.absolute())).repository if path.is_absolute() or path.is_dir() else text


def _file(text: str) -> str:
    from tachograph.effects.workspace import checkout_of, relative, tidy

    path = Path(text).expanduser()
    if not path.is_file():
        return tidy(text)
    return relative(str(path.resolve()), checkout_of(str(Path.cwd())).top)
