"""Finds the command that is asked for, runs it, and explains its errors.

Each module in `commands` is one command, with `configure(parser)` and `run(options)`. Its docstring is its help, and
only the module that is asked for is imported.
"""

import argparse
import gc
import os
import sys
from collections.abc import Iterable, Sequence
from copy import copy
from importlib import import_module
from types import ModuleType
from typing import Any, NoReturn

from tachograph.model.errors import TachographError

_COMMANDS = os.path.join(os.path.dirname(__file__), "commands")  # noqa: PTH118, PTH120 (pathlib is slow to import)


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, **more: Any) -> None:
        # With abbreviations, `erase --all` would mean `--allow-again`.
        super().__init__(prog, allow_abbrev=False, formatter_class=_Formatter, **more)

    def parse_args(self, args: Any = None, namespace: Any = None) -> Any:
        options, left = self.parse_known_args(args, copy(namespace))
        if not left:
            return options
        if unknown := next((word.partition("=")[0] for word in left if word.startswith("-")), None):
            from difflib import get_close_matches

            near = get_close_matches(unknown, self._option_string_actions, 1, cutoff=0.7)
            self.error(f"there is no option {unknown}" + (f"; did you mean {near[0]}?" if near else ""))
        return self.parse_intermixed_args(args, namespace)  # An option stood between two arguments.

    def error(self, message: str) -> NoReturn:
        from tachograph.config.former import OPTIONS

        message += "".join(f"; {old} is called {new} here" for old, new in OPTIONS.items() if old in message)
        raise TachographError(f"{message} (see `{self.prog} --help`)")


class _Formatter(argparse.HelpFormatter):
    def add_usage(self, usage: str | None, actions: Iterable[argparse.Action], *_: Any, **__: Any) -> None:
        """Only what must be given, since the options are listed below."""
        self._prog += "" if usage else " [options]"
        super().add_usage(usage, [action for action in actions if action.required or not action.option_strings], [])

    def _format_args(self, action: argparse.Action, default_metavar: str) -> str:
        is_command = action.nargs == argparse.REMAINDER  # It would be shown as three dots.
        return str(action.metavar) if is_command else super()._format_args(action, default_metavar)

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
        # A check that was cut short has not passed.
        return 141 if name == "verify" or any(word.startswith(("--fail-on", "--exit-code")) for word in rest) else 0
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
    # Once glibc has seen this much freed, it keeps such memory for reuse. Otherwise each block of the store that is
    # read gets fresh pages from the system, which takes four times as long as decompressing it.
    bytes(2**24)
    gc.disable()  # Imports make many objects and no garbage.
    try:
        return import_module(f"tachograph.cli.commands.{name}")
    finally:
        if not gc.get_freeze_count():
            gc.freeze()  # So no collection looks through them, not even the last, at exit.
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
    parser = Parser(f"tachograph {name}", description=description, epilog=examples and f"examples:{examples}")
    command.configure(parser)
    if name != "gate":  # What a hook prints is read by the agent.
        _answer_former_variables()
    return int(command.run(parser.parse_args(arguments)))
