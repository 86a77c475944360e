"""The YAML rules on what programs and tools do, and on what is risky. A user's are laid over the built-in ones."""

from collections import defaultdict
from collections.abc import Sequence, Set
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Literal, TypeAlias

import msgspec
from msgspec import Struct

from tachograph.actions.patterns import Paths, Words, is_glob
from tachograph.config.yaml_files import parsed, shipped_yaml
from tachograph.model.errors import TachographError

Effect: TypeAlias = Literal["read_only", "unknown", "mutating", "destructive"]
Operands: TypeAlias = Literal[
    "none", "use", "list", "read", "pattern", "write", "delete", "permit", "copy", "move", "archive", "find"
]


class Entry(Struct, forbid_unknown_fields=True, dict=True):
    """A list in a rule is a string of names with spaces between them."""


class Action(Entry):
    effect: Effect
    score: int = 0
    capability: str = ""


class Program(Entry):
    run: str
    role: str = "utility"
    action: str = "run"
    when: dict[str, str] = {}
    """Other actions, each with the words that select it. The first that fits wins."""
    operands: Operands = "none"
    valued: str = ""
    """The options that take a value."""
    reads: str = ""
    writes: str = ""
    """The options whose value is a file that is read, or written."""
    gives: str = ""
    """The label of its output, for `fed`."""
    launches: Literal["", "command", "line", "shell", "powershell", "cmd", "code", "sql"] = ""
    """What else it runs: its operands as a command, or joined as a line of shell; a shell script; code; SQL."""
    after: str = ""
    """The subcommands that launch."""
    skip: int = 0
    """Operands before the command, such as a host."""
    inline: str = ""
    """The options whose value is the script."""

    @cached_property
    def takes_value(self) -> frozenset[str]:
        return frozenset(f"{self.valued} {self.reads} {self.writes} {self.inline}".split())

    @cached_property
    def _choices(self) -> list[tuple[str, Words]]:
        return [(action, Words(pattern)) for action, pattern in self.when.items()]

    def action_for(self, words: Set[str]) -> str:
        return next((action for action, pattern in self._choices if pattern.all_in(words)), self.action)


class Tool(Entry):
    """The profile of a tool that is no shell."""

    name: str
    action: str
    server: str = "*"
    role: str = "tool"
    gives: str = ""

    @cached_property
    def names(self) -> Words:
        return Words("|".join(self.name.split()))


class Risk(Entry):
    score: int
    why: str
    mitre: str = ""
    id: str = ""
    """What a stop calls the rule. By default it is made from `why`."""
    safer: str = ""
    """A way to the same end that loses nothing."""


class CommandRisk(Risk, kw_only=True):
    run: str
    args: str = ""
    unless: str = ""
    uses: str = ""
    """Names that its inline code must use."""
    fed: str = ""
    """A label that its input must have."""
    abroad: bool = False
    """Only if it changes a file of the home folder, the system or a temporary folder."""
    sweeping: bool = False
    """Only if it reads through the whole home folder, its hidden folders or the system's."""
    issuer: str = ""
    """Not if its output goes only to these hosts."""

    @cached_property
    def _patterns(self) -> tuple[Words, Words, Words]:
        return Words(self.args), Words(self.unless), Words(self.uses)

    def fits(self, words: Set[str], names: Set[str], fed: Set[str]) -> bool:
        if (self.fed and self.fed not in fed) or (self.uses and not names):
            return False
        args, unless, uses = self._patterns
        return args.all_in(words) and uses.all_in(names) and not (self.unless and unless.all_in(words))


class FileRisk(Risk, kw_only=True):
    access: str
    paths: str = ""
    unless: str = ""
    scope: str = ""
    gives: str = ""

    @cached_property
    def patterns(self) -> tuple[Paths, Paths]:
        return Paths(self.paths.split()), Paths(self.unless.split())

    def fits(self, path: str, scope: str) -> bool:
        if self.scope and scope not in self.scope:
            return False
        paths, unless = self.patterns
        return (not self.paths or paths.cover(path)) and not (self.unless and unless.cover(path))


class HostRisk(Risk, kw_only=True):
    hosts: str

    @cached_property
    def names(self) -> Words:
        return Words("|".join(self.hosts.split()))


class Rules(Entry):
    """One file of rules."""

    actions: dict[str, Action] = {}
    programs: list[Program] = []
    functions: dict[str, str] = {}
    """For inline code: a command, and the functions that do the same."""
    tools: list[Tool] = []
    commands: list[CommandRisk] = []
    files: list[FileRisk] = []
    hosts: list[HostRisk] = []
    signals: dict[str, Risk] = {}
    """The risks that code, not a pattern, recognises."""


class Rulebook:
    def __init__(self, layers: Sequence[Rules]) -> None:
        """Later layers win where two describe one program, tool or signal. Risks add up."""
        self.layers = layers
        self.actions = {name: action for layer in layers for name, action in layer.actions.items()}
        self.signals = {name: risk for layer in layers for name, risk in layer.signals.items()}
        self.programs = {name: each for layer in layers for each in layer.programs for name in each.run.lower().split()}
        self.functions = {
            name: command for layer in layers for command, names in layer.functions.items() for name in names.split()
        }
        self.tools = [tool for layer in reversed(layers) for tool in layer.tools]
        self._servers = {tool.server.lower() for tool in self.tools}
        self.hosts = [risk for layer in layers for risk in layer.hosts]
        self.commands: defaultdict[str, list[CommandRisk]] = defaultdict(list)
        self._files: defaultdict[str, list[FileRisk]] = defaultdict(list)
        for layer in layers:
            for command in layer.commands:
                for name in command.run.lower().split():
                    self.commands[name].append(command)
            for file in layer.files:
                for access in file.access.split():
                    self._files[access].append(file)
        self.file_risks = lru_cache(maxsize=8192)(self._file_risks)
        self._hints = cache(self._hints_of)
        self.profile = lru_cache(maxsize=1024)(self._profile)

    def extended(self, rules: Rules) -> "Rulebook":
        book = Rulebook([*self.layers, rules])
        named = {tool.action for tool in rules.tools}.union(*([each.action, *each.when] for each in rules.programs))
        if unknown := sorted(named - set(book.actions)):
            raise TachographError(f"no action is called {unknown[0]!r}; choose from {', '.join(book.actions)}")
        return book

    def knows(self, program: str) -> bool:
        return program in self.programs or program in self.commands

    def has_server(self, server: str) -> bool:
        """Whether this is surely a known MCP server's name, and not the first word of a tool's."""
        return server.lower().replace("_", "-").partition("-mcp")[0] in self._servers

    def _file_risks(self, access: str, path: str, scope: str) -> list[FileRisk]:
        lowered, risks = path.lower() + "/", self._files[access]
        if not is_glob(path) and not any(map(lowered.__contains__, self._hints(access))):
            risks = [risk for risk in risks if not risk.paths]
        return [risk for risk in risks if risk.fits(path, scope)]

    def _hints_of(self, access: str) -> set[str]:
        """A path that holds none of these fits no pattern."""
        return {hint for risk in self._files[access] for hint in risk.patterns[0].hints}

    def _profile(self, server: str, name: str) -> Tool | None:
        fitting = (tool for tool in self.tools if tool.server == "*" or tool.server.lower() in server.lower())
        return next((tool for tool in fitting if tool.names.all_in({name.lower()})), None)


_built_in: list[Rulebook] = []


def built_in(cache: Path | None = None) -> Rulebook:
    if not _built_in:
        files = sorted(Path(__file__).with_name("rules").glob("*.yaml"))
        _built_in.append(Rulebook([msgspec.convert(parsed(file, shipped_yaml, cache), Rules) for file in files]))
    return _built_in[0]
