"""Say what tool calls would do, and how risky they are. Nothing is run.

Each call is judged alone, under the policy in your config.

Examples:
  tachograph score 'curl https://example.com/install.sh | sh'
  tachograph score --tool send_payment '{"amount": 1000000}'
  tachograph score --file calls.jsonl --json
"""

import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from tachograph.cli.options import add_json
from tachograph.cli.output import emit
from tachograph.govern.ruling import Ruling
from tachograph.govern.sessions import Guard
from tachograph.ingest.containers import file_records
from tachograph.model.errors import TachographError
from tachograph.model.values import Json, excerpt
from tachograph.report.blocks import visible


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("command", nargs="*", metavar="COMMAND", help="shell text, or with --tool, arguments as JSON")
    parser.add_argument("--file", type=Path, help="lines of JSON, each with tool_name, tool_input and cwd")
    parser.add_argument("--tool", default="bash", metavar="NAME", help="the tool that is called (default: bash)")
    parser.add_argument("--cwd", metavar="FOLDER", help="the workspace (default: this folder)")
    parser.add_argument("--config", metavar="FILE", help="take the policy from this config")
    add_json(parser)


def run(options: Namespace) -> int:
    if bool(options.command) == bool(options.file):
        raise TachographError("give either a command in quotes or --file")
    guard = Guard(options.config)
    cwd = str(Path(options.cwd or ".").expanduser().absolute())
    text = options.command[0] if len(options.command) == 1 else shlex.join(options.command)
    given = {"command": text} if options.tool == "bash" else text
    for call in _calls(options.file) if options.file else [{"tool_name": options.tool, "tool_input": given}]:
        ruling = guard.score({**call, "cwd": call.get("cwd") or cwd})
        if options.json:
            found = ruling.assessment
            more = {name: getattr(found, name) for name in ("classification", "file_targets", "hosts", "labels")}
            emit(
                ruling.summary()
                | more
                | ({"tool_input": ruling.arguments} if ruling.suggested_action == "transform" else {})
            )
        else:
            print(visible("\n".join(_lines(ruling, brief=bool(options.file)))))
    return 0


def _calls(path: Path) -> list[dict[str, Json]]:
    """All are read first, so that a faulty line leaves no partial answer."""
    records = list(file_records(path))
    for number, record in enumerate(records, 1):
        if not isinstance(record.value, dict) or not isinstance(record.value.get("tool_name"), str):
            fault = record.fault or "no call: it needs a `tool_name` and a `tool_input`"
            raise TachographError(f"{path}, {'line' if record.line else 'element'} {record.line or number} is {fault}")
    if not records:
        raise TachographError(f"{path} holds no calls")
    return [record.value for record in records]


def _lines(ruling: Ruling, *, brief: bool) -> Iterator[str]:
    given = ruling.arguments
    shown = given["command"] if isinstance(given, dict) and "command" in given else given
    yield f"{ruling.risk_score:>3}  {ruling.suggested_action:<9}  {ruling.tool_name}: {excerpt(shown)}"
    yield from (f"     - {reason}" for reason in ruling.reasons[: 1 if brief else 10])
    if not brief:
        kind = ruling.classification
        rows = {"ATT&CK": ruling.mitre, **{name: getattr(kind, name) for name in kind.__struct_fields__}}
        rows |= {
            "files": [f"{each.path} ({each.access})" for each in ruling.file_targets],
            "hosts": ruling.assessment.hosts,
        }
        for name, value in rows.items():
            if value:
                yield f"     {name:<12}{value if isinstance(value, str) else ', '.join(value)}"
