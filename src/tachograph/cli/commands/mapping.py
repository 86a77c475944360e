"""List the log formats, describe one, or try a mapping on a log.

A trial shows what the mapping leaves unmapped, and stores nothing. The exit code is 1 if a record matched no rule, or a
line or a time could not be read.

Examples:
  tachograph mapping
  tachograph mapping codex
  tachograph mapping my-agent.yaml run.jsonl
  tachograph mapping codex rollout.jsonl --json
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from msgspec.structs import asdict

from tachograph.cli.options import add_json
from tachograph.cli.output import emit
from tachograph.config.paths import home
from tachograph.ingest.mapping import find_mapping, mappings
from tachograph.ingest.trial import Trial, try_mapping
from tachograph.model.values import counted
from tachograph.report.blocks import visible

_MOST_ROWS = 25


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("mapping", nargs="?", metavar="MAPPING", help="a mapping file, or a format's name")
    parser.add_argument("logs", nargs="*", type=Path, metavar="LOG", help="a log to try it on")
    add_json(parser)


def run(options: Namespace) -> int:
    if options.mapping is None:
        _list_formats(options.json)
        return 0
    mapping = find_mapping(options.mapping)
    if not options.logs and not options.json:
        for heading, text in asdict(mapping.about).items():
            if text:
                print(visible(f"{heading.title():<9}{text}"))
        print(visible(f"{mapping.name} is a valid mapping. Name a log after it to try it."))
    trials = [try_mapping(mapping, log) for log in options.logs]
    for trial in trials:
        if options.json:
            emit(trial)
        else:
            print("\n".join(" ".join(visible(line).split("\n")) for line in _describe(trial)))
    return int(any(trial.unmapped or trial.warnings for trial in trials))


def _list_formats(as_json: bool) -> None:
    for mapping in sorted(mappings(), key=lambda mapping: mapping.name):
        if as_json:
            emit({"format": mapping.name, "title": mapping.title})
        else:
            print(visible(f"{mapping.name:<20}{mapping.title}"))
    if not as_json:
        print(f"\nYour own mappings go in {home() / 'mappings'}.")


def _describe(trial: Trial) -> list[str]:
    events = counted(sum(trial.events.values()), "event")
    lines = [f"{trial.file}: {counted(trial.records, 'record')} gave {events} in {counted(trial.sessions, 'session')}."]
    sections = {
        "Events": [f"{count:>7,}  {kind}" for kind, count in trial.events.items()],
        "Unmapped": [f"{one.count:>7,}  {one.where}: {one.why}: {one.example}" for one in trial.unmapped],
        "Fields whose values are in no event": [f"{count:>7,}  {path}" for path, count in trial.unused_fields.items()],
        "Warnings": [f"  {warning}" for warning in trial.warnings],
    }
    for heading, rows in sections.items():
        more = [f"  and {len(rows) - _MOST_ROWS:,} more, which --json lists"] if len(rows) > _MOST_ROWS else []
        lines += ["", heading, *rows[:_MOST_ROWS], *more] if rows else []
    return lines if trial.unmapped else [*lines, "", "Every record matched a rule."]
