"""ClickHouse over its HTTP interface, in SQL that versions 18.16 and 26 both take."""

import re
import time
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from hashlib import sha256
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import msgspec

from tachograph.model.errors import TachographError

TIMEOUT_SECONDS = 120

_SCHEMES = {"clickhouse": (HTTPConnection, 8123), "clickhouses": (HTTPSConnection, 8443)}
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_UNSAFE = re.compile(rb"[^\w .,:/-]")
_NOTHING_MERGED = 388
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

Bindable = str | int | Iterable[str] | Iterable[int]


class Refused(TachographError):
    """ClickHouse answered with one of its numbered errors."""

    def __init__(self, host: str, answer: str) -> None:
        super().__init__(f"ClickHouse at {host} refused: {answer.strip().partition(chr(10))[0][:300]}")
        self.code = int(found[1]) if (found := _CODE.search(answer)) else None


class _Answer(msgspec.Struct):
    data: list[Any]


class Client:
    def __init__(self, url: str, password: str | None = None) -> None:
        """The URL names every shard's server, in any order. Queries go to the first."""
        try:
            parts = urlsplit(url.strip())
            self._connection, port = _SCHEMES[parts.scheme]
            hosts = [urlsplit(f"//{host.strip()}") for host in parts.netloc.rpartition("@")[2].split(",")]
            self.hosts = [(host.hostname or "", host.port or port) for host in hosts]
            options = dict(parse_qsl(parts.query, keep_blank_values=True))
            self.database, self.cluster = parts.path.strip("/") or "tachograph", options.pop("cluster", None)
            names = [self.database, *([] if self.cluster is None else [self.cluster.replace("-", "_")])]
            if options or not all(host for host, _ in self.hosts) or not all(map(_NAME.fullmatch, names)):
                raise ValueError
        except (KeyError, ValueError):
            form = "clickhouse://USER@HOST:8123,HOST:8123/DATABASE?cluster=NAME, or clickhouses:// for TLS"
            raise TachographError(f"a store's URL has the form {form}") from None
        if len(self.hosts) > 1 and not self.cluster:
            raise TachographError("a store's URL with several hosts must name their cluster, as in ?cluster=NAME")
        account = f"{unquote(parts.username or 'default')}:{unquote(parts.password or '') or password or ''}"
        self._headers = {"Authorization": f"Basic {b64encode(account.encode()).decode()}"}

    def run(self, statement: str, *values: Bindable, host: int = 0, **settings: object) -> bytes:
        """`$` before a table's name stands for the database, and each `?` for one of the values."""
        return self._post(bind(statement, *values).replace("$", f"{self.database}.").encode(), host, settings)

    def rows(self, query: str, *values: Bindable, host: int = 0) -> list[Any]:
        answer = self.run(f"{query} FORMAT JSONCompact", *values, host=host)
        try:
            return msgspec.json.decode(answer, type=_Answer).data
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise Refused(self.label(host), answer[-300:].decode(errors="replace")) from None

    def insert(self, table: str, rows: Iterable[Mapping[str, object]]) -> None:
        if lines := msgspec.json.Encoder().encode_lines(rows):
            self._post(lines, 0, {"query": f"INSERT INTO {self.database}.{table} FORMAT JSONEachRow"})

    def mutate(self, table: str, change: str) -> None:
        """Have each shard start to write this table anew. ClickHouse keeps the text of the change."""
        for host in range(len(self.hosts)):
            self.run(f"ALTER TABLE ${table}_shard {change}", host=host)

    def await_mutations(self) -> None:
        waiting = "SELECT count() FROM system.mutations WHERE database = ? AND NOT is_done"
        for host in range(len(self.hosts)):
            for _ in _polls():
                if not self.rows(waiting, self.database, host=host)[0][0]:
                    break

    def merge(self, table: str) -> None:
        """Have each shard drop the rows that later ones replaced. It declines while other work holds a part."""
        for host in range(len(self.hosts)):
            for _ in _polls():
                try:
                    self.run(
                        f"OPTIMIZE TABLE ${table}_shard PARTITION tuple() FINAL", host=host, optimize_throw_if_noop=1
                    )
                    break
                except Refused as error:
                    if error.code != _NOTHING_MERGED:
                        raise
                    if not self.rows(f"SELECT 1 FROM ${table}_shard LIMIT 1", host=host):
                        break

    def label(self, host: int = 0) -> str:
        return "{}:{}".format(*self.hosts[host])

    def _post(self, body: bytes, host: int, settings: Mapping[str, object]) -> bytes:
        """Never sent twice: an insert whose answer was lost may have happened."""
        try:
            with closing(self._connection(*self.hosts[host], timeout=TIMEOUT_SECONDS)) as connection:
                with suppress(BrokenPipeError):  # It may refuse before it has read everything, and will say why.
                    connection.request("POST", f"/?{urlencode({**_SETTINGS, **settings})}", body, self._headers)
                response = connection.getresponse()
                answer: bytes = response.read()
        except (OSError, HTTPException, UnicodeError) as error:
            reason = getattr(error, "strerror", None) or repr(error)
            raise TachographError(f"cannot reach ClickHouse at {self.label(host)}: {reason}") from None
        if response.status != 200:
            raise Refused(self.label(host), answer.decode(errors="replace"))
        return answer


def bind(sql: str, *values: Bindable) -> str:
    """Puts a value for each `?`, or a collection's members. It is the only way by which a value gets into a query.

    ClickHouse 18 has no parameters of its own. Of a text, all but letters, digits and a few signs go as byte codes, so
    none can end its quotes, or be taken for a `?` or a `$`.
    """
    first, *rest = sql.split("?")
    return first + "".join(_literal(value) + after for value, after in zip(values, rest, strict=True))


def digest_among(column: str, texts: Iterable[str]) -> str:
    """A condition that does not name the texts, for a deletion of what was erased."""
    digests = list(map(digest, texts))
    return bind(f"lower(hex(SHA256({column}))) IN (?)", digests) if digests else "0"


def digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()


def _literal(value: Bindable) -> str:
    if isinstance(value, str):
        coded = _UNSAFE.sub(lambda byte: b"\\x%02x" % ord(byte[0]), value.encode(errors="replace"))
        return f"'{coded.decode()}'"
    return f"{value:d}" if isinstance(value, int) else ", ".join(map(_literal, value))


def _polls() -> Iterator[None]:
    deadline = time.monotonic() + 30 * TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(0.05)
    raise TachographError(
        "ClickHouse is still deleting (see system.mutations and system.merges); run the command again"
    )
