"""Machines with stores and keys of their own, and real `tachograph serve` processes on loopback."""

import http.client
import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from support.clickhouse import free_ports
from support.console import Answer
from tachograph.evidence.keys import Keyring
from tachograph.evidence.notes import Signer
from tachograph.fleet.shipping import Shipper
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import Reply
from tachograph.store import reading
from tachograph.store.adoption import adopt
from tachograph.store.clickhouse import Client
from tachograph.store.sqlite import SQLiteStore
from tachograph.store.writer import Writer


def say(store, session, *texts, name=None):
    return Writer(store, session, name).append([Draft(Reply(text), Origin("log")) for text in texts])


def chain(store, session):
    """All of each event but its mark, which each store makes with its own key."""
    return [(event.hash, event.salt, event.content) for event in store.sealed(session)]


def certificate():
    """Its file and its key's, for 127.0.0.1."""
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test -addext"
    subprocess.run(["openssl", *request.split(), "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    return Path("cert.pem").absolute(), Path("key.pem").absolute()


def rows_by_shard(db):
    client = Client(db)
    return [client.rows("SELECT count() FROM $chains_shard", host=host)[0][0] for host in client.shards]


def texts(store, session):
    return [event.payload.text for event in reading.load(store, session).of(Reply)]


def before_insert(store, monkeypatch, number, action):
    """Runs the action once, when the store is about to make its insert with that number. Returns the tables so far."""
    insert, tables = store._record.client.insert, []

    def counted(table, rows):
        rows = {host: list(own) for host, own in rows.items()}
        if any(rows.values()):
            tables.append(table)
            if len(tables) == number:
                action()
            insert(table, rows)

    monkeypatch.setattr(store._record.client, "insert", counted)
    return tables


def die():
    raise KeyboardInterrupt


class Machine:
    def __init__(self, name):
        self.home = Path(name).absolute()
        self.open()

    def open(self):
        self.store = SQLiteStore(self.home / "tachograph.db", Keyring.load(self.home / "key", create=True), create=True)

    @property
    def public_keys(self):
        return [str(Signer(key).public) for key in self.store.keys]

    def say(self, session, *texts, name=None):
        return say(self.store, session, *texts, name=name)

    def push(self, central, **options):
        """Without a server in between."""
        shipper = Shipper(self.store, "central", lambda parts: adopt(central, parts), **options)
        shipper.push()
        return shipper

    def command(self, token, *arguments):
        environment = os.environ | {"TACHOGRAPH_HOME": str(self.home), "TACHOGRAPH_STORE__TOKEN": token}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([sys.executable, "-m", "tachograph", *arguments], env=environment, text=True, **pipes)


class Served:
    def __init__(self, *arguments):
        (self.port,) = free_ports(1)
        self.url = f"http://127.0.0.1:{self.port}"
        self._command = [sys.executable, "-m", "tachograph", "serve", "--port", str(self.port), *map(str, arguments)]
        self.log = Path(f"serve-{self.port}.log").absolute()

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self._command, stdout=subprocess.PIPE, stderr=log, text=True)
        assert self.process.stdout.readline().startswith("Serving at"), self.log.read_text()
        return self

    def kill(self):
        self.process.kill()
        self.process.communicate()

    __enter__ = start

    def __exit__(self, *error):
        self.process.send_signal(signal.SIGINT)
        try:
            self.process.wait(30)
        finally:
            self.kill()
        assert "Traceback" not in self.log.read_text(), self.log.read_text()

    def ask(self, path, token=None, body=None, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
