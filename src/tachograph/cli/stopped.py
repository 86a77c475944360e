"""Stopped calls, for `stops`, `allow` and `approve`."""

import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing

from tachograph.actions.arguments import shell_command
from tachograph.cli.output import emit
from tachograph.config.paths import store_path
from tachograph.govern.hook.approvals import Stop, told
from tachograph.model.errors import TachographError
from tachograph.model.payloads import ToolCall
from tachograph.model.values import Json, excerpt, text_of
from tachograph.report.blocks import visible
from tachograph.store.opening import open_store
from tachograph.store.protocol import Store


def call_text(call: ToolCall) -> str:
    return shell_command(call.arguments) or f"{call.name} {text_of(call.arguments)}"


def store_of_stops(options: Namespace) -> Store:
    if not (path := store_path(options.db)).exists():
        raise TachographError(f"no stop has the id {options.id!r}: the gate has recorded nothing in {path}")
    return open_store(options.db)


def show_stops(options: Namespace, chosen: Callable[[Store], list[Stop]], none: str) -> None:
    rows = []
    if store_path(options.db).exists():
        with closing(open_store(options.db)) as store:
            rows = [_row(store, stop) for stop in chosen(store)]
    for row in rows:
        if options.json:
            emit(row)
        else:
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(row["time"]))
            print(visible(f"{row['id']}  {when}  {row['outcome']:<7} {row['rule'] or ''}  {row['cwd'] or ''}"))
            print(visible(f"  {excerpt(row['call'], 110)}\n  {row['reason'] or ''}"))
    if not rows and not options.json:
        print(none)


def _row(store: Store, stop: Stop) -> Json:
    row = {"id": stop.id, "time": stop.time}
    if not (found := told(store, stop)):
        return row | {"session": None, "outcome": "erased", "rule": None, "reason": None, "call": "", "cwd": None}
    detail = found.check.detail
    outcome = "denied" if detail["suggested_action"] == "deny" else "asked" if detail["asked"] else "held"
    about = {"rule": detail["rule"], "reason": found.check.reason, "call": call_text(found.call), "cwd": found.call.cwd}
    return row | {"session": found.session, "outcome": outcome} | about
