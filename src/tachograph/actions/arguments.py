"""The command line among a shell tool's arguments."""

import shlex

from tachograph.model.values import Json


def shell_command(arguments: Json) -> str | None:
    """The command line, if these are a shell tool's arguments."""
    if not isinstance(arguments, dict):
        return None
    if isinstance(several := arguments.get("commands"), list):
        return "\n".join(each if isinstance(each, str) else shell_command(each) or "" for each in several)
    command = arguments.get("command") or arguments.get("cmd") or arguments.get("CommandLine")
    if isinstance(command, list):
        command = str(command[0]) if len(command) == 1 else shlex.join(map(str, command))
    if not isinstance(command, str):
        return None
    more = arguments.get("args")
    return f"{command} {shlex.join(map(str, more))}" if more and isinstance(more, list) else command
