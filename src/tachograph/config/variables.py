"""Every setting that the environment gives. Their docstrings are the manual's table."""

import os
from enum import StrEnum, auto


class Variable(StrEnum):
    @staticmethod
    def _generate_next_value_(name: str, *_: object, **__: object) -> str:
        return f"TACHOGRAPH_{name}"

    HOME = auto()
    """The folder for the store, the key and the config. The default is your data folder, such as
    `~/.local/share/tachograph`."""
    DB = auto()
    """Another file for the store, as with `--db`. The key stays where it is."""
    CONFIG = auto()
    """Another config file."""
    TOKEN = auto()
    """The console's token, instead of a new one at each launch."""
    SEMANTIC = auto()
    """The entailment model for claims."""
    JUDGE_KEY = auto()
    """The key for the judge's API."""
    SESSION = auto()
    """The name under which a program is recorded."""
    MAX_CONTENT = auto()
    """Record only this many characters of each text, after redaction. The rest becomes `[left out: …]`."""
    NO_CONTENT = auto()
    """Record names, times, settings, usage and whether each call failed, but no prompts, arguments, outputs or state.
    Nothing is checked against what was left out."""
    OFF = auto()
    """A program records nothing, even by hand."""
    QUIET = auto()
    """A recorded program prints no diagnosis at exit."""
    NO_DASHBOARD = auto()
    """A recorded program does not open the console. `CI` does the same."""
    NO_HELPER = auto()
    """A hook starts no process to keep the gate warm."""
    STRICT = auto()
    """Tachograph raises its own errors, instead of leaving a gap or one line. For tests and bug reports."""

    @property
    def text(self) -> str:
        """Empty when it is not set."""
        return os.environ.get(self, "")

    @property
    def is_on(self) -> bool:
        return is_on(self)


def is_under_an_agent() -> bool:
    """Whether this process was started by a coding agent, going by what each sets for the commands that it runs."""
    return any(map(is_on, ("CLAUDECODE", "CODEX_THREAD_ID", "CODEX_SANDBOX", "GEMINI_CLI", "CURSOR_AGENT", "OPENCODE")))


def is_on(name: str) -> bool:
    return os.environ.get(name, "").strip().lower() not in ("", "0", "false", "no", "off")
