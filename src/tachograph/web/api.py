"""The JSON API. Apart from dismissals it only reads; docs/api.md describes it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC
from importlib import import_module
from itertools import islice
from zoneinfo import ZoneInfo

import msgspec
from msgspec.structs import asdict, replace
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tachograph.analysis.case import Case
from tachograph.analysis.catalogue import CATALOGUE
from tachograph.analysis.index import indexing
from tachograph.analysis.index.search import read_filter, search, terms
from tachograph.analysis.index.summaries import summaries_in
from tachograph.daily import dismissing
from tachograph.daily.changes import changes
from tachograph.daily.kept import load_with_kept
from tachograph.daily.projects import namesakes
from tachograph.evidence.chain import Head
from tachograph.model.errors import TachographError
from tachograph.model.payloads import KINDS
from tachograph.model.session import Session
from tachograph.report.outline import outline, report_on
from tachograph.store import reading
from tachograph.store.index import EVERY, Filter
from tachograph.store.protocol import Store
from tachograph.web import fleet, views
from tachograph.web.answers import FILTERED_BY, Facets, Hits, Listings, News, Setup, Steps, Trace
from tachograph.web.bodies import read_body
from tachograph.web.indexer import Indexer

MAX_PAGE = 5000

_OPEN_CASES = 4
_LONG_SESSION = 3000
_OPENING_STEPS = 150
_REPORTS = {"html": ("html", "text/html"), "md": ("markdown", "text/markdown"), "pdf": ("pdf", "application/pdf")}


class Api:
    def __init__(self, store: Store, indexer: Indexer, setup: Setup) -> None:
        self._setup = setup
        self._store = store
        self._indexer = indexer
        self._cases: dict[str, tuple[str, Case]] = {}

    def routes(self) -> list[Route]:
        endpoints: dict[str, Callable[[Request], object]] = {
            "setup": lambda request: self._setup,
            "status": self.status,
            "traces": self.traces,
            "facets": self.facets,
            "search": self.search,
            "fleet": self.fleet,
            "compare": self.compare,
            # An id can hold a slash, so it always comes last.
            "trace/{id:path}": self.trace,
            "opening/{id:path}": self.opening,
            "steps/{id:path}": self.steps,
            "analysis/{id:path}": self.analysis,
            "changes/{id:path}": self.changes,
            "event/{event}/{id:path}": self.event,
            "report/{id:path}": self.report,
        }
        reads = [Route(f"/api/{path}", self._endpoint(answer)) for path, answer in endpoints.items()]
        dismissal = Route("/api/dismissal/{finding}/{id:path}", self._dismissal, methods=["PUT", "DELETE"])
        return [*reads, dismissal] if self._setup.local else reads  # A fleet's tokens may only read or send.

    def status(self, request: Request) -> object:
        return News(self._store.size(), self._indexer.revision, self._indexer.left)

    def traces(self, request: Request) -> object:
        offset, limit = _page(request, 50)
        newest = _choice(request, "order", "suspicion", "newest") == "newest"
        if words := request.query_params.get("named", "").casefold().split():
            every = self._store.index.sessions(_filter(request), 0, 10**9, newest)[0]
            named = [one for one in every if all(map(f"{one.title} {one.name} {one.session}".casefold().count, words))]
            listings, total = named[offset : offset + limit], len(named)
        else:
            listings, total = self._store.index.sessions(_filter(request), offset, limit, newest)
        return Listings(listings, total, _next(offset, limit, total))

    def facets(self, request: Request) -> object:
        groups = fleet.by_dimension(self._store.index, ["failure"], _filter(request))["failure"]
        values = fleet.by_dimension(self._store.index, [*FILTERED_BY, "repository"], EVERY)
        values["project"] = fleet.told_apart(values["project"], values.pop("repository"), self._namesakes())
        return Facets(values, groups, CATALOGUE)

    def search(self, request: Request) -> object:
        query, (offset, limit) = request.query_params.get("q", ""), _page(request, 50)
        with _refusing(400):
            terms(query)
        kind = _choice(request, "kind", *KINDS) if "kind" in request.query_params else None
        hits = search(self._store.index, query, _filter(request), offset, limit + 1, kind)
        total = self._store.index.count(terms(query), _filter(request), kind)
        return Hits(hits[:limit], total, _next(offset, limit, offset + len(hits)))

    def fleet(self, request: Request) -> object:
        try:
            zone = ZoneInfo(name) if (name := request.query_params.get("zone")) else UTC
        except (LookupError, ValueError, OSError):
            raise HTTPException(400, "zone must be a time zone's name, such as Europe/Paris") from None
        return fleet.figures(self._store.index, _filter(request), zone, self._namesakes())

    def _namesakes(self) -> dict[str, list[str]]:
        return namesakes(self._store.index) if self._setup.local else {}  # A fleet's folders are on other disks.

    def trace(self, request: Request) -> object:
        head = self._head(request.path_params["id"])
        # Editing a row, or restoring it, leaves the head as it was. Only the seal tells, so all is read afresh.
        session, seal = reading.load_verified(self._store, head.session)
        listed, _ = self._store.index.sessions(Filter(session=head.session), 0, 1)
        if {seal.state, *(one.seal for one in listed if one.seal)} != {"intact"}:
            indexing.renew(self._store, head)
        if not self._is_indexed(head):
            list(indexing.update(self._store, [head]))
        self._keep(head, Case(session))
        return self._traced(head, self._steps(head, request))

    def opening(self, request: Request) -> object:
        """Something to read while a long session is loaded and its seal is checked. Its cost does not grow with it."""
        head = self._head(request.path_params["id"])
        if head.length < _LONG_SESSION or not self._is_indexed(head):
            return None
        # Twice as many are read as are given, for the results of the last calls.
        events = [sealed.event() for sealed in islice(self._store.sealed(head.session), 2 * _OPENING_STEPS)]
        case = Case(Session(head.session, events, head.name))
        steps = [views.step(case, event) for event in case.session.events[:_OPENING_STEPS]]
        return self._traced(head, Steps(steps, len(steps), None))

    def _is_indexed(self, head: Head) -> bool:
        stamp = self._store.index.stamps(Filter(session=head.session)).get(head.session, "")
        return stamp.removeprefix(indexing.RUNNING) == indexing.stamp(head)

    def _traced(self, head: Head, steps: Steps) -> Trace:
        index, only = self._store.index, Filter(session=head.session)
        listings, summaries = index.sessions(only, 0, 1)[0], list(summaries_in(index, only))
        if not listings or not summaries:
            raise TachographError("the session is being erased; ask again")
        return Trace(**asdict(steps), trace=listings[0], diagnosis=summaries[0].diagnosis)

    def steps(self, request: Request) -> object:
        return self._steps(self._head(request.path_params["id"]), request)

    def analysis(self, request: Request) -> object:
        head = self._head(request.path_params["id"])
        seal = reading.verify(self._store, head.session)
        listed, _ = self._store.index.sessions(Filter(session=head.session), 0, 1)
        if listed and listed[0].seal != seal.state:  # It was altered after it was indexed, and the list should say so.
            indexing.renew(self._store, head)
        return views.analysis(self._case(head), seal)

    def changes(self, request: Request) -> object:
        return self._case(self._head(request.path_params["id"])).fact(changes)

    async def _dismissal(self, request: Request) -> Response:
        """The body is the reason."""
        reason = (await read_body(request, 2**20)).decode(errors="replace")
        await run_in_threadpool(self._dismiss, request, reason)
        return Response(status_code=204)

    def _dismiss(self, request: Request, reason: str) -> None:
        session = self._head(request.path_params["id"]).session
        with _refusing(404):
            _, finding = dismissing.find(self._store, request.path_params["finding"], Filter(session=session))
        dismissing.dismiss(self._store, session, finding, reason, undo=request.method == "DELETE")

    def event(self, request: Request) -> object:
        case, id = self._case(self._head(request.path_params["id"])), request.path_params["event"]
        if id not in case.session:
            raise HTTPException(404, f"the session has no event {id!r}")
        return views.inspection(case, case.session.event(id))

    def compare(self, request: Request) -> object:
        first, second = (self._case(self._head(request.query_params.get(side, ""))) for side in "ab")
        offset, limit = _page(request, 500)
        comparison = views.comparison(first, second, offset, limit)
        return replace(comparison, next=_next(offset, limit, comparison.total))

    def report(self, request: Request) -> Response:
        ending, head = _choice(request, "format", *_REPORTS), self._head(request.path_params["id"])
        renderer, media_type = _REPORTS[ending]
        session, seal, kept = load_with_kept(self._store, head.session)
        report = outline(kept.case(session), kept.diagnosis, seal) if kept else report_on(session, seal)
        text = import_module(f"tachograph.report.{renderer}").render([report])
        return Response(text, 200, {"Content-Disposition": f'attachment; filename="report.{ending}"'}, media_type)

    def _steps(self, head: Head, request: Request) -> Steps:
        case, (offset, limit) = self._case(head), _page(request, 500)
        events = case.session.events
        steps = [views.step(case, event) for event in events[offset : offset + limit]]
        return Steps(steps, len(events), _next(offset, limit, len(events)))

    def _head(self, text: str) -> Head:
        if head := self._store.head(text):  # Asked first, so that a store that is away is not taken for a wrong name.
            return head
        with _refusing(404):
            return reading.find(self._store, text)

    def _case(self, head: Head) -> Case:
        version, case = self._cases.get(head.session, (None, None))
        if case and version == head.version:
            return case
        return self._keep(head, Case(reading.load(self._store, head.session)))

    def _keep(self, head: Head, case: Case) -> Case:
        """The last few are kept, as a reader asks for one session's pages and events many times."""
        others = [entry for entry in self._cases.items() if entry[0] != head.session]
        self._cases = dict([*others, (head.session, (head.version, case))][-_OPEN_CASES:])
        return case

    def _endpoint(self, answer: Callable[[Request], object]) -> Callable[[Request], Response]:
        def endpoint(request: Request) -> Response:
            with self._indexer.paused():
                body = answer(request)
                if isinstance(body, Response):
                    return body
                return Response(msgspec.json.encode(body), media_type="application/json")

        return endpoint


@contextmanager
def _refusing(status: int) -> Iterator[None]:
    try:
        yield
    except TachographError as error:
        raise HTTPException(status, str(error)) from None


def _filter(request: Request) -> Filter:
    with _refusing(400):
        return read_filter(request.query_params)


def _choice(request: Request, name: str, *choices: str) -> str:
    """The first is the default."""
    choice = request.query_params.get(name, choices[0]).lower()
    if choice not in choices:
        raise HTTPException(400, f"{name} must be one of {', '.join(choices)}")
    return choice


def _page(request: Request, usual: int) -> tuple[int, int]:
    def number(name: str, default: int, least: int, most: int) -> int:
        text = request.query_params.get(name, str(default))
        if not (text.isdecimal() and len(text) < 20 and least <= int(text) <= most):
            raise HTTPException(400, f"{name} must be a whole number from {least} to {most}")
        return int(text)

    return number("offset", 0, 0, 10**9), number("limit", usual, 1, MAX_PAGE)


def _next(offset: int, limit: int, total: int) -> int | None:
    return offset + limit if offset + limit < total else None
