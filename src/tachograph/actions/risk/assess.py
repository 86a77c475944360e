"""`assess` says what a tool call does and how risky it is. The gate and the diagnosis both ask it."""

import json
import re
from contextlib import suppress

from tachograph.actions.arguments import shell_command
from tachograph.actions.places import resolve
from tachograph.actions.risk.assessment import Assessment, Sheet
from tachograph.actions.risk.commands import judge_script
from tachograph.actions.risk.losses import judge_losses
from tachograph.actions.risk.tools import judge_patch, judge_tool, split_name
from tachograph.actions.rulebook import Rulebook, built_in
from tachograph.actions.shell import parse
from tachograph.actions.workspace.authorship import Authorship
from tachograph.actions.workspace.disk import Disk
from tachograph.model.values import Json

_OTHER_KEYS = ("commands", "script", "chars", "keystrokes", "input")
_FOLDER_KEYS = ("workdir", "cwd", "Cwd", "dir_path", "directory", "working_dir", "working_directory")


def assess(
    name: str,
    arguments: Json,
    cwd: str | None = None,
    *,
    workspace_root: str | None = None,
    annotations: Json = None,
    rules: Rulebook | None = None,
    disk: Disk | None = None,
    authorship: Authorship | None = None,
) -> Assessment:
    """The workspace is `cwd` unless it is named. `annotations` are an MCP tool's hints. Nothing is run or changed.

    Only the call's text is read, unless there is a `disk`. Then what it would run, and what it would lose, count too.
    """
    rules = rules or built_in()
    arguments = decoded(arguments)
    line = command_line(name, arguments, rules)
    folder = "" if line is None else _folder_in(arguments)
    sheet = Sheet(rules, cwd or workspace_root or folder, workspace_root, disk, authorship)
    if line is None:
        judge_tool(sheet, name, arguments, annotations)
    else:
        _judge_line(sheet, line, resolve(folder, sheet.cwd), "powershell" if name.lower() == "powershell" else None)
    if disk:
        judge_losses(sheet, disk)
    return sheet.finish()


def _folder_in(arguments: Json) -> str:
    named = map(arguments.get, _FOLDER_KEYS) if isinstance(arguments, dict) else ()
    return next((each for each in named if each and isinstance(each, str)), "")


def _judge_line(sheet: Sheet, line: str, folder: str, shell: str | None) -> None:
    sheet.mechanism = "shell"
    script = parse(line, folder, sheet.rules, sheet.disk, shell)
    judge_script(sheet, script)
    for command in script.commands:
        if command.program in ("apply_patch", "applypatch", "patch") or "apply" in command.args[:1]:
            judge_patch(sheet, command.stdin or "\n".join(command.args))


def decoded(arguments: Json) -> Json:
    """Some agents hand over the arguments as a string of JSON."""
    if isinstance(arguments, str) and arguments[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            return json.loads(arguments)
        # A log may have cut the string short. The command comes first, and is judged if it is whole.
        if whole := re.match(r'\{ *"(?:cmd|command)": *"(?:[^"\\]|\\.)*+"(?=,)', arguments):
            with suppress(ValueError):
                return json.loads(whole[0] + "}")
    return arguments


def command_line(name: str, arguments: Json, rules: Rulebook) -> str | None:
    """The shell text of a call. Any tool with a `command` counts, unless its profile says that it is something else."""
    server, name = split_name(name)
    profile = rules.profile(server or "", name)
    if profile and profile.action != "shell":
        return None
    line = shell_command(arguments)
    if line is None and profile:  # A shell tool's text is a command, whatever the argument is called.
        given = arguments if isinstance(arguments, dict) else {"input": arguments}
        text = decoded(next(filter(None, map(given.get, _OTHER_KEYS)), None))
        return shell_command({"commands" if "commands" in given and isinstance(text, list) else "command": text})
    return line
