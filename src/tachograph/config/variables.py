"""Every setting that the environment gives. They are declared here, and read nowhere else."""

import os
from enum import StrEnum, auto


class Variable(StrEnum):
    @staticmethod
    def _generate_next_value_(name: str, *_: object, **__: object) -> str:
        return f"TACHOGRAPH_{name}"

    HOME = auto()
    """The folder for the store, the key and the config."""
    DB = auto()
    """Another file for the store."""
    CONFIG = auto()
    """Another config file."""
    TOKEN = auto()
    """The console's token."""
    SEMANTIC = auto()
    """The entailment model for claims."""
    JUDGE_KEY = auto()
    STRICT = auto()
    """Raise our own errors."""
    SESSION = auto()
    """The name under which a program is recorded."""
    OFF = auto()
    QUIET = auto()
    NO_DASHBOARD = auto()
    NO_HELPER = auto()
    """A hook starts no process to keep the gate warm."""
    NO_CONTENT = auto()
    MAX_CONTENT = auto()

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
