"""Real ClickHouse on loopback: a cluster of Debian's servers, and the current engine behind the same HTTP interface."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path

from tachograph.model.errors import TachographError
from tachograph.store.clickhouse.client import Client

SERVER = shutil.which("clickhouse-server", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
CHDB = find_spec("chdb") is not None

# With no interserver port, none is opened.
_CONFIG = """<yandex>
<logger><level>warning</level><log>{folder}/log</log></logger>
<listen_host>127.0.0.1</listen_host><http_port>{http}</http_port><tcp_port>{tcp}</tcp_port>
<path>{folder}/data/</path><mark_cache_size>268435456</mark_cache_size><timezone>UTC</timezone>
<users_config>{folder}/users.xml</users_config>
<remote_servers><fleet>{shards}</fleet></remote_servers>{extra}
</yandex>"""
# It listens on no port. This one only tells it that the shard is itself.
_EMBEDDED = """<clickhouse>
<tcp_port>{tcp}</tcp_port><users_config>{folder}/users.xml</users_config>
<remote_servers><fleet>{shards}</fleet></remote_servers>
<access_control_improvements>
<select_from_system_db_requires_grant>true</select_from_system_db_requires_grant>
<table_engines_require_grant>true</table_engines_require_grant>
</access_control_improvements>
</clickhouse>"""
_SHARD = "<shard><replica><host>127.0.0.1</host><port>{}</port></replica></shard>"
_USERS = """<yandex>
<profiles><default><connect_timeout_with_failover_ms>2000</connect_timeout_with_failover_ms></default></profiles>
<quotas><default/></quotas>
<users><default>
<password/><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota>
</default></users>
</yandex>"""


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


class Node:
    def __init__(self, command, port, folder):
        self.command, self.port, self.folder = command, port, folder

    def start(self):
        with (self.folder / "output").open("a") as output:
            environment = {"HOME": str(self.folder), "PATH": os.defpath}
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, env=environment, stdout=output, stderr=output
            )

    def wait(self):
        deadline = time.monotonic() + 90
        while True:
            try:
                return Client(f"clickhouse://127.0.0.1:{self.port}").rows("SELECT 1")
            except TachographError:
                assert self.process.poll() is None and time.monotonic() < deadline, (self.folder / "output").read_text()
                time.sleep(0.05)

    def kill(self):
        self.process.kill()
        self.process.wait()


class Engine:
    def __init__(self, nodes, options=""):
        self.nodes, self.options = nodes, options

    def url(self, database):
        hosts = ",".join(f"127.0.0.1:{node.port}" for node in self.nodes)
        return f"clickhouse://{hosts}/{database}" + self.options

    @contextmanager
    def running(self):
        with ExitStack() as stack:
            for node in self.nodes:
                node.start()
                stack.callback(node.kill)
            for node in self.nodes:
                node.wait()
            yield self


def cluster(root, shards=2, extra=""):
    """`extra` is added to each server's config."""
    ports, nodes = free_ports(2 * shards), []
    for http, tcp in zip(ports[:shards], ports[shards:], strict=True):
        (folder := Path(root) / f"shard-{len(nodes)}").mkdir(parents=True)
        members = "".join(map(_SHARD.format, ports[shards:]))
        (folder / "config.xml").write_text(
            _CONFIG.format(folder=folder, http=http, tcp=tcp, shards=members, extra=extra)
        )
        (folder / "users.xml").write_text(_USERS)
        nodes.append(Node([SERVER, f"--config-file={folder / 'config.xml'}"], http, folder))
    return Engine(nodes, "?cluster=fleet").running()


def chdb(folder, grants=None):
    """With `grants`, the account has only those, and the engine is the one shard of a cluster."""
    (http, tcp), folder = free_ports(2), Path(folder)
    command = [sys.executable, str(Path(__file__).with_name("chdb_server.py")), str(http)]
    if grants is None:
        return Engine([Node([*command, "data"], http, folder)]).running()
    queries = "".join(f"<query>GRANT {grant}</query>" for grant in grants)
    (folder / "config.xml").write_text(_EMBEDDED.format(folder=folder, tcp=tcp, shards=_SHARD.format(tcp)))
    (folder / "users.xml").write_text(_USERS.replace("<password/>", f"<password/><grants>{queries}</grants>"))
    return Engine([Node([*command, "data?config-file=config.xml"], http, folder)], "?cluster=fleet").running()
