"""The tools. Each is its arguments, and its docstring is what the agent reads."""

from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from tachograph.analysis.case import Case
from tachograph.analysis.diagnose import diagnose
from tachograph.analysis.index import indexing, outlines
from tachograph.analysis.index.search import read_filter, search
from tachograph.daily.blame import blame, file_and_lines, stretches
from tachograph.daily.changes import changes, stored_changes
from tachograph.daily.repository import Repository
from tachograph.effects.workspace import relative
from tachograph.model.errors import TachographError
from tachograph.model.values import Json
from tachograph.report import phrases
from tachograph.report.steps import step
from tachograph.store import reading
from tachograph.store.index import Extensible, Filter
from tachograph.store.protocol import Store

Limit = Annotated[int, Meta(ge=1, le=50)]
Since = Annotated[str, Meta(description="such as 2026-03-14, yesterday or 7d")]

_AROUND = 3


class Scope:
    """What the agent may read. Only whoever starts the server can widen it."""

    def __init__(self, open_store: Callable[[], Store | None], folder: Path, everything: bool) -> None:
        self.folder, self.repository, self.everything = folder, Repository(folder), everything
        self._open_store = open_store
        self._store: Store | None = None

    def store(self, *, diagnosed: bool = False) -> Store:
        """A search does not wait for a diagnosis. The agent's own session would be due for one at every call."""
        self._store = self._store or self._open_store()
        if self._store is None:
            raise TachographError("no sessions are stored yet; the user can import them with `tachograph ingest`")
        if diagnosed or not isinstance(self._store.index, Extensible):
            indexing.refresh(self._store)
        else:
            deque(outlines.catch_up(self._store), 0)
        return self._store

    def filter(self, **given: str | None) -> Filter:
        return read_filter(given | {"project": None if self.everything else self.repository.checkout.repository})

    def admits(self, store: Store, session: str) -> bool:
        return bool(store.index.sessions(self.filter(session=session), 0, 1)[0])

    def session(self, text: str) -> tuple[Store, str]:
        store = self.store()
        admitted = [head.session for head in store.heads(text) if text and self.admits(store, head.session)]
        if text not in admitted and len(admitted) != 1:
            raise TachographError(f"{text!r} does not name one session of this project")
        return store, text if text in admitted else admitted[0]


class Tool(Struct, forbid_unknown_fields=True):
    def answer(self, scope: Scope) -> Json:
        raise NotImplementedError


class Search(Tool):
    """Find text in past sessions: requests, replies, commands and their output. An event must hold every word. Quote
    a phrase, and end a word with * to match its beginning. Use it to learn how an error was solved before."""

    query: str
    since: Since = ""
    limit: Limit = 15

    def answer(self, scope: Scope) -> Json:
        hits = search(scope.store().index, self.query, scope.filter(since=self.since), 0, self.limit)
        return [asdict(hit) | {"snippet": "".join(hit.snippet)} for hit in hits]


class Sessions(Tool):
    """List past sessions, the latest first: all, or those that changed a file, were on a branch or made a commit."""

    file: str = ""
    branch: str = ""
    commit: str = ""
    since: Since = ""
    limit: Limit = 15

    def answer(self, scope: Scope) -> Json:
        file = relative(self.file, scope.repository.checkout.top)
        where = scope.filter(file=file, branch=self.branch, commit=self.commit, since=self.since)
        listings, total = scope.store(diagnosed=True).index.sessions(where, 0, self.limit, newest=True)
        rows = [
            {"session": one.session, "title": one.title, "started": phrases.moment(one.started), "verdict": one.verdict}
            for one in listings
        ]
        return {"total": total, "sessions": rows}


class Steps(Tool):
    """Read an event that search, blame or findings named, with the steps just before and after it."""

    session: str
    event: str

    def answer(self, scope: Scope) -> Json:
        case = Case(reading.load(*scope.session(self.session)))
        if self.event not in case.session:
            raise TachographError(f"the session has no event {self.event!r}")
        place = case.session.step(self.event) - 1
        events = case.session.events[max(0, place - _AROUND) : place + _AROUND + 1]
        lines = [(event.id, step(case, event)) for event in events]
        return [{"event": id, "step": one.number, "kind": one.label, "content": one.detail} for id, one in lines]


class Changes(Tool):
    """What a session changed: files, the last checks, commits and pull requests. Name a file for its diffs."""

    session: str
    file: str = ""

    def answer(self, scope: Scope) -> Json:
        store, id = scope.session(self.session)
        made = stored_changes(store, id) or changes(Case(reading.load(store, id)))
        if self.file:
            return [file for file in made.files if file.path == relative(self.file, made.project)]
        files = [replace(file, edits=[]) for file in made.files]
        return replace(made, files=files, elsewhere=[], checks=made.last_checks)


class Blame(Tool):
    """Which session wrote the lines of a file as it is now, and on what request. Give FILE, FILE:LINE or
    FILE:FIRST-LAST. Lines that no recorded session wrote are left out."""

    file: str

    def answer(self, scope: Scope) -> Json:
        store, (file, wanted) = scope.store(diagnosed=True), file_and_lines(self.file, scope.folder)
        if not (scope.everything or file.is_relative_to(scope.repository.top)):
            raise TachographError(f"{self.file} is outside this project")
        runs = [(run[0], run[-1].line) for run in stretches(blame(store, file, wanted).lines)]
        return [
            {"lines": [one.line, last], "session": one.session, "event": one.event, "request": one.request}
            for one, last in runs
            if one.session and scope.admits(store, one.session)
        ]


class Findings(Tool):
    """What went wrong in a session: claims that did not hold, rules that were broken, loops, risky acts."""

    session: str

    def answer(self, scope: Scope) -> Json:
        store, id = scope.session(self.session)
        kept = (head := store.head(id)) and indexing.stored_diagnosis(store, head)
        diagnosis = kept or diagnose(Case(reading.load(store, id)))
        findings = [
            {"severity": one.severity, "type": one.type, "description": one.description, "event": one.anchor}
            for one in diagnosis.findings[:50]
        ]
        return {"verdict": diagnosis.verdict, "total": len(diagnosis.findings), "findings": findings}


TOOLS: dict[str, type[Tool]] = {
    tool.__name__.lower(): tool for tool in (Search, Sessions, Steps, Changes, Blame, Findings)
}
