"""ClickHouse over its HTTP interface, in SQL that versions 18.16 and 26 both take.

What concerns given sessions goes straight to their shards, so that it neither loads nor needs the others. Any server
runs a query over all, through a `Distributed` table.
"""

import random
import re
import ssl
import time
from base64 import b64encode
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit
from zlib import crc32

import msgspec

from tachograph.evidence.chain import pseudonym
from tachograph.model.errors import TachographError
from tachograph.store.clickhouse.sql import Bindable, bind

TIMEOUT_SECONDS = 120
LOOKUP_SECONDS = 15
SHUN_SECONDS = 30

_PORTS = {"clickhouse": 8123, "clickhouses": 8443}
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_PSEUDONYM = re.compile(r"anon-[0-9a-f]{20}")
_CODE = re.compile(r"Code: (\d+)")
_SETTINGS = {
    "insert_distributed_sync": 1,  # An insert is answered only once every shard has its rows.
    "skip_unavailable_shards": 0,
    "log_queries": 0,  # Erasure does not reach ClickHouse's own logs.
    "max_query_size": 2**28,
    "max_ast_elements": 10**7,
    "max_expanded_ast_elements": 10**7,
    "output_format_json_quote_64bit_integers": 0,
    "wait_end_of_query": 1,
}


class Refused(TachographError):
    """ClickHouse answered with one of its numbered errors."""

    def __init__(self, host: str, answer: str) -> None:
        super().__init__(f"ClickHouse at {host} refused: {answer.strip().partition(chr(10))[0][:300]}")
        self.code = int(found[1]) if (found := _CODE.search(answer)) else None


class Away(TachographError):
    """One shard does not answer."""

    def __init__(self, client: "Client", host: int, reason: str) -> None:
        super().__init__(f"cannot reach ClickHouse at {client.label(host)}: {reason}")
        self._client, self._host = client, host

    def holds(self, session: str) -> bool:
        return self._client.shard_of(pseudonym(session)) == self._host


class _Answer(msgspec.Struct):
    data: list[Any]


class Client:
    def __init__(self, url: str, password: str | None = None) -> None:
        """The URL names every shard's server, in any order. `schema.survey` sorts `hosts` into the store's own."""
        try:
            parts = urlsplit(url.strip())
            port, options = _PORTS[parts.scheme], dict(parse_qsl(parts.query, keep_blank_values=True))
            hosts = [urlsplit(f"//{host.strip()}") for host in parts.netloc.rpartition("@")[2].split(",")]
            self.hosts = [(host.hostname or "", host.port or port) for host in hosts]
            self.database, self.cluster = parts.path.strip("/") or "tachograph", options.pop("cluster", None)
            names = [self.database, *([] if self.cluster is None else [self.cluster.replace("-", "_")])]
            if options or not all(host for host, _ in self.hosts) or not all(map(_NAME.fullmatch, names)):
                raise ValueError
        except (KeyError, ValueError):
            form = "clickhouse://USER@HOST:8123,HOST:8123/DATABASE?cluster=NAME, or clickhouses:// for TLS"
            raise TachographError(f"a store's URL has the form {form}") from None
        if len(self.hosts) > 1 and not self.cluster:
            raise TachographError("a store's URL with several hosts must name their cluster, as in ?cluster=NAME")
        self.shards = range(len(self.hosts))
        self.settings: dict[str, object] = dict(_SETTINGS)
        self._connection: Callable[..., HTTPConnection] = HTTPConnection
        if parts.scheme == "clickhouses":
            self._connection = partial(HTTPSConnection, context=ssl.create_default_context())
        account = f"{unquote(parts.username or 'default')}:{unquote(parts.password or '') or password or ''}"
        self._headers = {"Authorization": f"Basic {b64encode(account.encode()).decode()}"}
        self._shunned_until: dict[int, float] = {}

    def shard_of(self, name: str) -> int:
        """All names that hold a session's pseudonym share its shard."""
        found = _PSEUDONYM.search(name)
        return crc32((found[0] if found else name).encode(errors="replace")) % len(self.hosts)

    def by_shard(self, names: Iterable[str]) -> dict[int, list[str]]:
        found: defaultdict[int, list[str]] = defaultdict(list)
        for name in names:
            found[self.shard_of(name)].append(name)
        return found

    def any_host(self) -> int:
        return random.choice(self.shards)

    def whole(self, table: str) -> str:
        """The table through which all shards are reached."""
        return table if self.cluster else f"{table}_shard"

    def run(self, statement: str, *values: Bindable, host: int, **settings: object) -> bytes:
        """`$` before a table's name stands for the database, and each `?` for one of the values."""
        return self._post({host: self._encoded(bind(statement, *values))}, settings)[host]

    def rows(self, query: str, *values: Bindable, host: int | None = None) -> list[Any]:
        return self.gather({self.any_host() if host is None else host: bind(query, *values)})

    def rows_named(self, query: str, names: Iterable[str]) -> list[Any]:
        """From the shards that hold these names. For each, the `?` stands for its own."""
        return self.gather({host: bind(query, own) for host, own in self.by_shard(names).items()})

    def gather(self, queries: Mapping[int, str], *, is_lookup: bool = False) -> list[Any]:
        """The rows that each host has for its query. A lookup is so small that only a server which hangs is slow."""
        settings = {"max_threads": 1} if is_lookup else {}
        bodies = {host: self._encoded(f"{query} FORMAT JSONCompact") for host, query in queries.items()}
        found = []
        for host, answer in self._post(bodies, settings, is_lookup).items():
            try:
                found += msgspec.json.decode(answer, type=_Answer).data
            except (msgspec.DecodeError, UnicodeDecodeError):
                raise Refused(self.label(host), answer[-300:].decode(errors="replace")) from None
        return found

    def insert(self, table: str, rows: Mapping[int, Iterable[Mapping[str, object]]]) -> None:
        """Each host's own."""
        bodies = {host: lines for host, own in rows.items() if (lines := msgspec.json.Encoder().encode_lines(own))}
        self._post(bodies, {"query": f"INSERT INTO {self.database}.{table} FORMAT JSONEachRow"})

    def label(self, host: int) -> str:
        return "{}:{}".format(*self.hosts[host])

    def _encoded(self, statement: str) -> bytes:
        return statement.replace("$", f"{self.database}.").encode()

    def _post(
        self, bodies: Mapping[int, bytes], settings: Mapping[str, object], is_lookup: bool = False
    ) -> dict[int, bytes]:
        """All are sent before any answer is read. None is sent twice: one whose answer was lost may have happened."""
        path, connections, answers = f"/?{urlencode({**self.settings, **settings})}", {}, {}
        seconds = LOOKUP_SECONDS if is_lookup else TIMEOUT_SECONDS
        with ExitStack() as stack:
            for host, body in bodies.items():
                if time.monotonic() < self._shunned_until.get(host, 0):
                    raise Away(self, host, "it did not answer a moment ago")
                with (
                    self._reaching(host, is_lookup),
                    suppress(BrokenPipeError),
                ):  # It may refuse early, and will say why.
                    connections[host] = self._connection(*self.hosts[host], timeout=seconds)
                    stack.enter_context(closing(connections[host])).request("POST", path, body, self._headers)
            for host, connection in connections.items():
                with self._reaching(host, is_lookup):
                    response = connection.getresponse()
                    answers[host] = response.read()
                if response.status != 200:
                    raise Refused(self.label(host), answers[host].decode(errors="replace"))
        return answers

    @contextmanager
    def _reaching(self, host: int, is_lookup: bool) -> Iterator[None]:
        """A server that hangs is left alone for a while, or every request would wait for it."""
        try:
            yield
        except (OSError, HTTPException, UnicodeError) as error:
            if is_lookup and isinstance(error, TimeoutError):
                self._shunned_until[host] = time.monotonic() + SHUN_SECONDS
            raise Away(self, host, getattr(error, "strerror", None) or repr(error)) from None
