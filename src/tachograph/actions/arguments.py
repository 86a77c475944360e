"""Reads a tool's arguments: a shell's command line, or a value that came as text."""

import ast
import json
import shlex
from contextlib import suppress

from tachograph.model.values import Json, plain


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


def structured(output: Json) -> Json:
    """The value inside a string of JSON, or of a printed Python value. Anything else as it is."""
    if isinstance(output, str) and (text := output.strip())[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        if len(text) < 20_000 and "\\" not in text:  # Python's parser is slow, and warns about odd escapes.
            with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
                return plain(ast.literal_eval(text))
    return output
