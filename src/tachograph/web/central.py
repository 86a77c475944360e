"""A fleet's server: the console and both receivers, behind tokens. All that it knows is in the store."""

import asyncio
import logging
import socket
import ssl
import time
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext, suppress
from itertools import islice
from pathlib import Path

import msgspec
import uvicorn
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from tachograph.analysis.index.indexing import FLEET_BATCH_SECONDS
from tachograph.fleet import sender, tokens
from tachograph.fleet.shipping import BATCH_PARTS, MAX_PART_SIZE, SHARD_AWAY
from tachograph.model.errors import TachographError
from tachograph.store.adoption import Part, Receipt, adopt
from tachograph.store.clickhouse import Away
from tachograph.store.grants import Grant
from tachograph.store.protocol import Store
from tachograph.web import otlp
from tachograph.web.access import bearer
from tachograph.web.app import create_app
from tachograph.web.bodies import inflated, read_body
from tachograph.web.indexer import Indexer

MAX_BODY_SIZE = MAX_PART_SIZE + 20 * 2**20
MAX_PARTS = 4 * BATCH_PARTS

_RECEIVERS = {sender.PATH: "events", otlp.PATH: "traces"}
_AWAY = "the store is away; try again"
_NEWS_SECONDS = 10


class _Commits:
    """Requests that arrive during one commit share the next, as a store takes far fewer commits than events."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = asyncio.Lock()
        self._waiting: list[tuple[list[Part], asyncio.Future[list[Receipt]]]] = []

    async def adopt(self, parts: list[Part]) -> list[Receipt]:
        answer: asyncio.Future[list[Receipt]] = asyncio.Future()
        self._waiting.append((parts, answer))
        async with self._lock:
            if not answer.done():
                await self._commit()
        return await answer

    async def _commit(self) -> None:
        requests, self._waiting = self._waiting, []
        try:
            receipts = iter(await run_in_threadpool(self._adopt, [one for parts, _ in requests for one in parts]))
        except Exception as error:
            for _, answer in requests:
                answer.set_exception(error)
        else:
            for parts, answer in requests:
                answer.set_result(list(islice(receipts, len(parts))))

    def _adopt(self, parts: list[Part]) -> list[Receipt]:
        """A shard that is away holds up only its own sessions."""
        try:
            return adopt(self._store, parts) if parts else []
        except Away as shard:
            waits = [bool(part.events) and shard.holds(part.events[0].session) for part in parts]
            if not any(waits):
                raise
        others = iter(self._adopt([part for part, must_wait in zip(parts, waits, strict=True) if not must_wait]))
        return [SHARD_AWAY if must_wait else next(others) for must_wait in waits]


class Server:
    """The ASGI application."""

    def __init__(self, store: Store, indexer: Indexer) -> None:
        self._store = store
        self._indexer = indexer
        self._answers: Counter[tuple[str, int]] = Counter()
        self._commits = _Commits(store)
        self._added = 0
        self._complaint = ""
        routes = [
            Route(sender.PATH, self._events, methods=["POST"]),
            otlp.traces_route(store, lambda request: request.scope["grant"].name),
            Route("/api/status", self._status),
            Route("/healthz", self._health),
            Route("/readyz", self._readiness),
            Route("/metrics", self._metrics),
        ]
        self.app = create_app(store, self._guard, routes, indexer)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def counting(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = _RECEIVERS.get(scope["path"], "api" if scope["path"].startswith("/api/") else "other")
                self._answers[route, message["status"]] += 1
            await send(message)

        await self.app(scope, receive, counting)

    def _guard(self, request: Request) -> None:
        """Only what holds no data is open. The console's page has the sign-in."""
        path = request.scope["path"]
        if path in ("/", "/healthz", "/readyz") or path.startswith("/static/"):
            return
        right = "send" if path in _RECEIVERS else "read"
        grant = tokens.find(self._grants(), token) if (token := bearer(request)) else None
        if grant is None:
            message = f"this needs a token that may {right}, as `Authorization: Bearer TOKEN`"
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        if grant.right != right:
            raise HTTPException(403, f"this token may {grant.right}, and not {right}")
        request.scope["grant"] = grant

    def _grants(self) -> list[Grant]:
        try:
            return tokens.grants(self._store)
        except TachographError as error:  # The caller is not known yet, so it is not told where the store is.
            self._complain(error)
            raise HTTPException(503, _AWAY, {"Retry-After": "1"}) from None

    async def _events(self, request: Request) -> Response:
        """It answers only after the commit."""
        body = await read_body(request, MAX_BODY_SIZE)
        parts = await run_in_threadpool(lambda: _parts(inflated(body, request, MAX_BODY_SIZE)))
        receipts = await self._commits.adopt(parts)
        self._added += sum(receipt.added for receipt in receipts)
        return Response(msgspec.json.encode(receipts), media_type="application/json")

    def _status(self, request: Request) -> Response:
        """Other processes index too, so an open console is told to look again now and then."""
        revision = self._indexer.revision + int(time.time() / _NEWS_SECONDS)
        position = self._store.size()
        return JSONResponse({"position": position, "revision": revision, "indexing": self._indexer.left})

    def _health(self, request: Request) -> Response:
        return PlainTextResponse(f"{_AWAY}\n", 503) if self._stored() is None else PlainTextResponse("ok\n")

    def _readiness(self, request: Request) -> Response:
        """For a load balancer: pushes are taken while any shard answers."""
        self._grants()
        return PlainTextResponse("ok\n")

    def _metrics(self, request: Request) -> Response:
        stored = self._stored()
        answers = {f'{{route="{route}",status="{status}"}}': n for (route, status), n in self._answers.copy().items()}
        families = [
            ("store_up", "gauge", "Whether every shard of the store answers.", {"": int(stored is not None)}),
            ("events_stored", "gauge", "Events in the store.", {} if stored is None else {"": stored}),
            ("sessions_waiting", "gauge", "Sessions that this process has yet to diagnose.", {"": self._indexer.left}),
            ("events_pushed_total", "counter", "New sealed events that this process took in.", {"": self._added}),
            ("requests_total", "counter", "Requests that this process answered.", answers),
        ]
        lines = []
        for name, type, meaning, samples in families:
            lines += [f"# HELP tachograph_{name} {meaning}\n", f"# TYPE tachograph_{name} {type}\n"]
            lines += [f"tachograph_{name}{labels} {value}\n" for labels, value in samples.items()]
        return Response("".join(lines), media_type="text/plain; version=0.0.4")

    def _stored(self) -> int | None:
        """How many events there are, or None while any part of the store is away."""
        try:
            return self._store.size()
        except TachographError as error:
            self._complain(error)
            return None

    def _complain(self, error: Exception) -> None:
        if self._complaint != str(error):
            self._complaint = str(error)
            logging.getLogger("tachograph").warning("tachograph: %s", error)


def serve(
    store: Store, host: str, port: int, mine: Callable[[str], bool] | None, tls: tuple[Path, Path] | None = None
) -> None:
    """Serve until interrupted, and diagnose the sessions that are `mine`. `tls` is a certificate and its key."""
    if not tokens.grants(store):
        advice = "make one with `tachograph token add NAME --send` or `--read`"
        if not sender.is_loopback(host):
            raise TachographError(f"a server beyond loopback needs authentication, and there is no token yet; {advice}")
        logging.getLogger("tachograph").warning("tachograph: nobody can send or read without a token; %s", advice)
    indexer = Indexer(store, mine, FLEET_BATCH_SECONDS) if mine else Indexer(store)
    certificate, key = tls or (None, None)
    config = uvicorn.Config(
        Server(store, indexer),
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=10,
        ssl_certfile=certificate,
        ssl_keyfile=key,
    )
    try:
        config.load()
    except (ssl.SSLError, OSError) as error:
        raise TachographError(f"cannot use {certificate} and {key} as a certificate and its key: {error}") from None
    store.index.epoch()  # An index that cannot be opened is reported now, not at each request.
    with _listen(host, port) as listener, indexer.running() if mine else nullcontext(), suppress(KeyboardInterrupt):
        shown = f"[{host}]" if ":" in host else host
        print(f"Serving at {'https' if tls else 'http'}://{shown}:{listener.getsockname()[1]}", flush=True)
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        raise TachographError(f"cannot listen on {host}, port {port}: {error}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _parts(body: bytes) -> list[Part]:
    try:
        parts = msgspec.msgpack.decode(body, type=list[Part])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise HTTPException(400, f"the body is not what `tachograph push` sends: {error}") from None
    if len(parts) > MAX_PARTS:
        raise HTTPException(413, f"the request is over the limit of {MAX_PARTS:,} sessions")
    return parts
