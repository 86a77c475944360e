"""Record the model calls of a program in any language.

Point the program's base URL at the address that this prints. It listens on loopback, passes each request on to an
upstream that you name, and stores no credentials. An upstream NAME=URL is served under /NAME, and a COMMAND finds that
address in NAME_BASE_URL. With --rerun it answers from a session's record instead, and exits 1 if the program diverges.

Examples:
  tachograph proxy --upstream https://api.openai.com --port 8484
  tachograph proxy --upstream openai=https://api.openai.com/v1 -- node agent.js
  tachograph proxy --rerun order-123 --allow-untracked -- node agent.js
"""

import os
import signal
import subprocess
import sys
import threading
from argparse import REMAINDER, ArgumentParser, Namespace
from contextlib import suppress

from tachograph.capture.launch import wait_for
from tachograph.capture.proxy import Proxy, upstreams_of
from tachograph.capture.recorder.recorder import written
from tachograph.cli.options import add_db
from tachograph.cli.output import warn
from tachograph.model.errors import TachographError
from tachograph.model.values import counted
from tachograph.report.blocks import visible
from tachograph.rerun.runner import Diverged, Rerun
from tachograph.store.opening import open_store


def configure(parser: ArgumentParser) -> None:
    text = "where requests go; may be repeated, with a name for each"
    parser.add_argument("--upstream", action="append", default=[], metavar="[NAME=]URL", help=text)
    parser.add_argument("--port", type=int, default=0, help="on 127.0.0.1 (default: any free one)")
    add_db(parser, local=True)
    rerun = parser.add_argument_group("rerun")
    text = "answer from this session or fixture, and pass nothing on; may be repeated"
    rerun.add_argument("--rerun", action="append", default=[], metavar="SESSION", help=text)
    text = "what may differ in a request, as for `tachograph rerun`"
    rerun.add_argument("--ignore", action="append", default=[], metavar="RULE", help=text)
    text = "go ahead although the program's tools will really run"
    rerun.add_argument("--allow-untracked", action="store_true", help=text)
    parser.add_argument("command", nargs=REMAINDER, metavar="-- COMMAND", help="run this, and stop when it ends")


def run(options: Namespace) -> int:
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    upstreams = upstreams_of(options.upstream)
    if options.rerun:
        return _rerun(options, command, ["openai", "anthropic", *filter(None, upstreams)])
    if not upstreams:
        raise TachographError("name where requests go, as in --upstream https://api.openai.com")
    if command and not any(upstreams):
        raise TachographError("a command needs an upstream with a name, as in openai=https://api.openai.com/v1")
    open_store(options.db, create=True).close()  # Say now if nothing could be recorded.
    with Proxy(upstreams, options.port, options.db) as proxy:
        status = _serve(proxy, command, {name: f"{proxy.url}/{name}".rstrip("/") for name in upstreams})
    warn(f"{counted(written.count, 'session')} recorded; `tachograph sessions` lists them")
    return status


def _rerun(options: Namespace, command: list[str], names: list[str]) -> int:
    rerun = Rerun(*options.rerun, ignore=options.ignore, allow_untracked=options.allow_untracked, db_path=options.db)
    try:
        with Proxy({}, options.port, options.db) as proxy, rerun:
            status = _serve(proxy, command, {name: f"{proxy.url}/{name}" for name in names})
    except Diverged as divergence:
        print(f"tachograph: {visible(str(divergence))}", file=sys.stderr)
        return 1
    warn(rerun.summary())
    return status


def _serve(proxy: Proxy, command: list[str], bases: dict[str, str]) -> int:
    if command:
        variables = {f"{name.upper()}_BASE_URL": base for name, base in bases.items() if name}
        with subprocess.Popen(command, env=os.environ | variables) as child:
            return wait_for(child)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        routes = [f"{bases[name]} -> {upstream}" for name, upstream in proxy.upstreams.items()]
        print("\n".join(routes or [f"{proxy.url} answers from the record"]), flush=True)
        threading.Event().wait()
    return 0
