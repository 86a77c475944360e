"""Serves the console on loopback until it is interrupted, or has been idle for long enough."""

import errno
import os
import shlex
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import uvicorn

from tachograph.config.paths import is_url, store_path
from tachograph.model.errors import TachographError
from tachograph.store.protocol import Store
from tachograph.web.access import launch_token, loopback_guard
from tachograph.web.address import DEFAULT_PORT, Address, show
from tachograph.web.answers import Setup
from tachograph.web.app import create_app
from tachograph.web.indexer import Indexer
from tachograph.web.otlp import PATH, traces_route

_PORTS_TO_TRY = 50


def dashboard(
    store: Store, port: int | None = None, session: str | None = None, *, browse: bool = True, db: str | None = None
) -> None:
    """Print the link, open it, and serve until interrupted."""

    def ready(address: Address) -> bool:
        print(f"The console is at {address.link(session)}")
        print(f"OpenTelemetry traces are taken at {address.origin}{PATH}. Press Ctrl-C to stop.", flush=True)
        if browse:
            show(address.link(session))
        return True

    serve(store, port, ready, db=db)


def serve(
    store: Store, port: int | None, ready: Callable[[Address], bool], idle: float | None = None, db: str | None = None
) -> None:
    """`ready` is called once the port is open, and says whether to go on. `db` is the store's name, if it was named."""
    token, indexer = launch_token(), Indexer(store)
    option = " --db STORE" if is_url(db) else f" --db {shlex.quote(str(store_path(db).absolute()))}" if db else ""
    app = create_app(
        store, loopback_guard(token), [traces_route(store, during=indexer.paused)], indexer, Setup(True, option)
    )
    config = uvicorn.Config(app, log_config=None, access_log=False, server_header=False, proxy_headers=False)
    config.timeout_graceful_shutdown = 2
    store.index.epoch()  # An index that cannot be opened is reported now, not at each request.
    with listen(port) as listener, suppress(KeyboardInterrupt):
        if ready(Address(listener.getsockname()[1], token)):
            with indexer.running():
                _Server(config, idle).run_apart(listener)


def listen(port: int | None) -> socket.socket:
    """A port that was asked for must be free. Without one, take the first that is."""
    if port is not None and not 0 <= port <= 65535:
        raise TachographError(f"a port is a number from 0 to 65535, not {port}")
    for candidate in range(DEFAULT_PORT, DEFAULT_PORT + _PORTS_TO_TRY) if port is None else [port]:
        try:
            listener = socket.create_server(("127.0.0.1", candidate))
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise TachographError(f"cannot listen on port {candidate}: {os.strerror(error.errno or 0)}") from None
        else:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each answer waits 40 ms for an ACK.
            return listener
    raise TachographError(f"port {candidate} is in use; name another, or 0 for any free one")


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, idle: float | None) -> None:
        super().__init__(config)
        self._idle = idle
        self._requests = 0
        self._active = time.monotonic()

    def run_apart(self, listener: socket.socket) -> None:
        """Run in a thread, as the caller's may have an event loop already: a notebook's does."""
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(self.run, [listener])
            try:
                while not wait([running], 0.5).done:  # On Windows, Ctrl-C does not break an endless wait.
                    pass
            finally:
                self.should_exit = True
        running.result()

    async def on_tick(self, counter: int) -> bool:
        """True ends the server. An open console keeps asking for news, so it is never idle."""
        if self._requests != self.server_state.total_requests:
            self._requests, self._active = self.server_state.total_requests, time.monotonic()
        return await super().on_tick(counter) or (
            self._idle is not None and time.monotonic() - self._active > self._idle
        )
