"""Finds the command that is asked for, runs it, and explains its errors.

Each module in `commands` is one command, with `configure(parser)` and `run(options)`. Its docstring is its help, and
only the module that is asked for is imported.
"""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import NoReturn

from tachograph.model.errors import TachographError

_COMMANDS = os.path.join(os.path.dirname(__file__), "commands")  # noqa: PTH118, PTH120 (pathlib is slow to import)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        from tachograph.config.former import OPTIONS

        message += "".join(f"; {old} is called {new} here" for old, new in OPTIONS.items() if old in message)
        raise TachographError(f"{message} (see `{self.prog} --help`)")


class _Formatter(argparse.HelpFormatter):
    def _fill_text(self, text: str, width: int, indent: str) -> str:
        """Each paragraph fits the screen. The examples stay as they are, to be copied."""
        fill = super()._fill_text
        if text.startswith("examples:"):
            return text
        return "\n\n".join(fill(paragraph, width, indent) for paragraph in text.split("\n\n"))


def dispatch(arguments: Sequence[str]) -> int:
    name, *rest = arguments or ["--help"]
    if name == "help" and rest:
        name, rest = rest[0], ["--help"]
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = _run(name, rest)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # As with `| head`.
        return 0
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        from tachograph.cli.output import warn

        warn(_explained(error))
        return 2
    finally:
        try:
            sys.stdout.flush()
        except OSError:  # Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _explained(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, TachographError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory for this input; what was stored so far is kept"
    from tachograph.config.variables import Variable

    if Variable.STRICT.is_on:
        raise error
    return f"a fault in Tachograph itself ({type(error).__name__}: {error}); set TACHOGRAPH_STRICT=1 to see where"


def command_names() -> list[str]:
    return sorted(file[:-3] for file in os.listdir(_COMMANDS) if file.endswith(".py") and file[0] != "_")  # noqa: PTH208


def load_command(name: str) -> ModuleType:
    gc.disable()  # Imports make many objects and no garbage.
    try:
        return import_module(f"tachograph.cli.commands.{name}")
    finally:
        gc.enable()


def _answer_former_variables() -> None:
    from tachograph.config.former import unread_variables

    for notice in unread_variables():
        print(f"tachograph: {notice}", file=sys.stderr)


def _run(name: str, arguments: Sequence[str]) -> int:
    if name not in command_names():
        from tachograph.cli.overview import answer

        print(answer(name, command_names()))
        return 0
    command = load_command(name)
    description, _, examples = (command.__doc__ or "").partition("\nExamples:")
    parser = Parser(
        f"tachograph {name}",
        description=description,
        epilog=examples and f"examples:{examples}",
        formatter_class=_Formatter,
    )
    command.configure(parser)
    if name != "gate":  # What a hook prints is read by the agent.
        _answer_former_variables()
    return int(command.run(parser.parse_args(arguments)))
