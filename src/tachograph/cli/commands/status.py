"""Say what is set up, and whether it is working.

Examples:
  tachograph status
  tachograph status --json
"""

import time
from argparse import ArgumentParser, Namespace

from tachograph.cli.options import add_db, add_json
from tachograph.cli.output import emit
from tachograph.cli.pipelines import add_config, check_sections, load_config
from tachograph.cli.targets import existing_store
from tachograph.config.paths import key_path, store_label
from tachograph.govern.agents.health import gates
from tachograph.govern.hook import gaps
from tachograph.ingest.locations import find_logs
from tachograph.model.values import Json, counted
from tachograph.pipeline.config import Config, Plan
from tachograph.pipeline.delivery import backlog, place_of
from tachograph.pipeline.progress import Bookkeeper
from tachograph.report import terminal
from tachograph.store.protocol import Store


def configure(parser: ArgumentParser) -> None:
    add_config(parser)
    add_db(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    config, store = load_config(options.config), existing_store(options.db)
    check_sections()
    heads = store.heads() if store else []
    logs: dict[str, int] = {}
    for found in find_logs():
        logs[found.mapping.name] = logs.get(found.mapping.name, 0) + len(found.files)
    status = {
        "store": {
            "path": store_label(options.db),
            "exists": store is not None,
            "sessions": len(heads),
            "events": sum(head.length for head in heads),
        },
        "key": {"path": str(key_path()), "exists": key_path().exists()},
        "config": {"path": str(config.path), "exists": config.path.exists(), "trusted": config.chosen},
        "logs": logs,
        "gates": [gate._asdict() for gate in gates()],
        "unrecorded": len(gaps.waiting()),
        "pipelines": [_pipeline(config, plan, store) for plan in config.plans],
    }
    if options.json:
        emit(status)
    else:
        terminal.show(_table(status))
    return 0


def _pipeline(config: Config, plan: Plan, store: Store | None) -> Json:
    bookkeeper = Bookkeeper(store, config.identity(plan)) if store else None
    sinks = []
    for sink in plan.sinks:
        place = place_of(sink, bookkeeper) if bookkeeper else None
        waiting = backlog(sink, bookkeeper, plan.source.whole_store) if bookkeeper and place else None
        fault = bookkeeper and bookkeeper.fault(sink)
        counts = {"sent": place.sent if place else 0, "waiting": waiting, "refused": place.refused if place else 0}
        sinks.append({"sink": sink.label, **counts, "fault": fault})
    return {
        "name": plan.name,
        "pid": bookkeeper and bookkeeper.runner(),
        "needs_trust": not config.chosen and bool(config.requests([plan])),
        "source": plan.source.label,
        "fault": bookkeeper and bookkeeper.fault(plan.source),
        "sinks": sinks,
    }


def _table(status: Json) -> Json:
    store, key, config = status["store"], status["key"], status["config"]
    holds = f"{counted(store['events'], 'event')} in {counted(store['sessions'], 'session')}"
    no_key = "missing, so the store cannot be verified" if store["exists"] else "not made yet"
    trust = "" if config["trusted"] else ": found here, not trusted"
    logs = ", ".join(f"{name} ({counted(files, 'file')})" for name, files in status["logs"].items())
    rows: list[list[object]] = [
        ["Store", f"{store['path']}: {holds if store['exists'] else 'not made yet'}"],
        ["Key", key["path"] + ("" if key["exists"] else f": {no_key}")],
        ["Config", config["path"] + trust if config["exists"] else "none; `tachograph config` writes one"],
        ["Agents' logs", logs or "none found"],
        *(["Gate", _health(_gate(gate), gate["fault"])] for gate in status["gates"]),
    ]
    if not status["gates"]:
        rows.append(["Gate", "not set up here; `tachograph init AGENT` adds it"])
    if missed := status["unrecorded"]:
        rows.append(["", f"{counted(missed, 'hook run')} could not be recorded. The next will enter them as gaps."])
    for each in status["pipelines"]:
        idle = "needs `tachograph config trust`" if each["needs_trust"] else "not running"
        state = f"running as process {each['pid']}" if each["pid"] else idle
        rows += [["Pipeline", f"{each['name']}: {state}"], ["  from", _health(each["source"], each["fault"])]]
        for sink in each["sinks"]:
            progress = (
                "not started" if sink["waiting"] is None else f"{sink['sent']:,} sent, {sink['waiting']:,} waiting"
            )
            progress += f", {sink['refused']:,} refused" if sink["refused"] else ""
            rows.append(["  to", _health(f"{sink['sink']}: {progress}", sink["fault"])])
    table = terminal.table(["", ""], rows)
    table.show_header = False
    return table


def _gate(gate: Json) -> str:
    last = gate["last_call"] and time.strftime("last called %Y-%m-%d %H:%M", time.localtime(gate["last_call"]))
    return f"{gate['agent']}, in {gate['path']}: {last or 'not called yet'}"


def _health(text: str, fault: str | None) -> object:
    return terminal.text(f"{text}; FAILING: {fault}", "bad") if fault else text
