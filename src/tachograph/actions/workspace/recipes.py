"""The shell text behind a Makefile's target, a package's script or a task runner's task."""

import json
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from tachograph.actions.places import resolve
from tachograph.actions.workspace.disk import Disk
from tachograph.model import lazy
from tachograph.model.values import Json

_MOST_TASKS = 200
_MOST_LINES = 1_000
_LONGEST_LINE = 2**13
_INSTALLING = ("preinstall", "install", "postinstall", "prepare")


class Recipe(NamedTuple):
    file: str
    folder: str
    text: str


class _Task(NamedTuple):
    needs: list[str]
    lines: list[str]


def recipes(program: str, args: list[str], cwd: str, disk: Disk) -> list[Recipe]:
    """A file that its own tool could not read runs nothing."""
    with suppress(ValueError, TypeError, AttributeError, KeyError, RecursionError):
        return [*islice(RUNNERS[program](args, cwd, disk), _MOST_LINES)]
    return []


def _options(args: list[str], valued: str) -> tuple[dict[str, str], list[str]]:
    options: dict[str, str] = {}
    operands: list[str] = []
    words = iter(args)
    for word in words:
        name, equals, value = word.partition("=")
        if word == "--":
            operands += words
        elif word[:1] != "-":
            operands.append(word)
        else:
            options[name] = value if equals or name not in valued.split() else next(words, "")
    return options, operands


def _any(options: dict[str, str], names: str) -> str:
    return next((options[name] for name in names.split() if options.get(name)), "")


def _in_order(tasks: dict[str, _Task], wanted: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The lines of these tasks and of all that they need, each with its task."""
    seen: set[str] = set()

    def visit(name: str) -> Iterator[tuple[str, str]]:
        if name in tasks and name not in seen and len(seen) < _MOST_TASKS:
            seen.add(name)
            for need in tasks[name].needs:
                yield from visit(need)
            yield from ((name, line) for line in tasks[name].lines)

    for name in wanted:
        yield from visit(name)


def _folder_of(file: str) -> str:
    return file.rpartition("/")[0] or "/"


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value] if value else []


_MAKE_SETTING = lazy.pattern(r"(?:(?:export|override) +)*([\w.-]+) *([:?+!]*)= *+(.*+)")
_MAKE_RULE = lazy.pattern(r"([^:=#]+?)::?([^;#]*)(?:;(.*))?")
_MAKE_REFERENCE = lazy.pattern(r"\$[({]([^$(){}]*)[)}]|\$([@<^*?%+])")


def _make(args: list[str], cwd: str, disk: Disk) -> Iterator[Recipe]:
    options, operands = _options(args, "-C --directory -f --file --makefile -I -o -W")
    folder = resolve(_any(options, "-C --directory"), cwd)
    found = disk.first(folder, _any(options, "-f --file --makefile") or "GNUmakefile makefile Makefile")
    if not found or not options.keys().isdisjoint(("-n", "--dry-run", "--just-print", "-q")):
        return
    variables = {"MAKE": "make", "RM": "rm -f", "HOME": "~", "CURDIR": folder, "PWD": folder}
    tasks = _makefile(found[1], variables, lambda name: disk.text(resolve(name, folder)))
    variables |= dict(word.split("=", 1) for word in operands if "=" in word)
    first = variables.get(".DEFAULT_GOAL") or next((name for name in tasks if name[0] != "." and "%" not in name), "")
    for name, line in _in_order(
        tasks, [word for word in operands if "=" not in word and not word.isdigit()] or [first]
    ):
        yield Recipe(found[0], folder, _expanded(line, variables | {"@": name}).lstrip("@-+ \t"))


def _makefile(text: str, variables: dict[str, str], read: Callable[[str], str | None]) -> dict[str, _Task]:
    """Both sides of a conditional are kept."""
    tasks: dict[str, _Task] = {}
    current: list[str] = []
    included: set[str] = set()
    lines = text.replace("\\\n", " ").split("\n")[::-1]
    while lines:
        line = lines.pop()[:_LONGEST_LINE]
        if line[:1] == "\t":
            for name in current:
                tasks[name].lines.append(line)
        elif setting := _MAKE_SETTING.fullmatch(line.partition("#")[0].strip()):
            name, kind, value = setting.groups()
            if kind != "?" or name not in variables:
                variables[name] = f"{variables.get(name, '')[:_LONGEST_LINE]} {value}" if kind == "+" else value
        elif line.startswith("define "):
            body = []
            while lines and (inner := lines.pop()).strip() != "endef":
                body.append(inner)
            variables[line[7:].strip(" :=")] = "\n".join(each.lstrip("@-+ \t") for each in body)
        elif line.startswith(("include ", "-include ", "sinclude ")):
            for name in set(_expanded(line, variables).split()[1:]) - included:
                included.add(name)
                lines += (read(name) or "").replace("\\\n", " ").split("\n")[::-1]
        elif rule := _MAKE_RULE.match(line):
            current = _expanded(rule[1], variables).split()
            for name in current:
                task = tasks.setdefault(name, _Task([], []))
                task.needs.extend(_expanded(rule[2], variables).split())
                task.lines.extend(filter(None, [rule[3]]))
    return tasks


def _expanded(text: str, variables: dict[str, str]) -> str:
    """As shell text. What only make could work out becomes a variable that nobody knows."""

    def value(reference: re.Match[str]) -> str:
        name = reference[1] or reference[2] or ""
        function, _, rest = name.partition(" ")
        if function in ("wildcard", "abspath", "realpath", "strip"):
            return rest
        if function == "shell":
            return f"`{rest}`"
        if function == "call":
            name = rest.partition(",")[0].strip()
        return variables.get(name, "\0" + (name if name.isidentifier() else "_"))

    for _ in range(10):
        text, count = _MAKE_REFERENCE.subn(value, text[:_LONGEST_LINE].replace("$$", "\0"), count=100)
        if not count:
            break
    return text[:_LONGEST_LINE].replace("\0", "$")


_JUST_SETTING = lazy.pattern(r"(?:export +|(alias) +)?([\w-]+) *:= *(.*)")
_JUST_RULE = lazy.pattern(r"@?([\w-]+)((?: +[$+*]*[\w-]+(?:=(?:'[^']*'|\"[^\"]*\"|[^\s:]+))?)*) *:(.*)")


def _just(args: list[str], cwd: str, disk: Disk) -> Iterator[Recipe]:
    options, operands = _options(args, "-f --justfile -d --working-directory")
    found = disk.first(cwd, _any(options, "-f --justfile") or "justfile Justfile .justfile", upwards=True)
    if not found or not options.keys().isdisjoint(("-n", "--dry-run", "-l", "--list", "-s", "--show", "--summary")):
        return
    tasks: dict[str, _Task] = {}
    variables: dict[str, str] = {}
    parameters: dict[str, list[str]] = {}
    task = _Task([], [])
    for line in found[1].replace("\\\n", " ").split("\n"):
        if line[:1] in (" ", "\t"):
            task.lines.append(line.strip().lstrip("@-"))
        elif setting := _JUST_SETTING.match(line):
            variables[setting[2]] = _just_value(setting[3])
            if setting[1]:
                tasks[setting[2]] = _Task([setting[3].strip()], [])
        elif rule := _JUST_RULE.match(line):
            task = tasks[rule[1]] = _Task(re.findall(r"[\w-]+", rule[3].partition("#")[0]), [])
            parameters[rule[1]] = [word.lstrip("$+*") for word in shlex.split(rule[2])]
    variables |= dict(word.split("=", 1) for word in operands if "=" in word)
    wanted = [word for word in operands if "=" not in word] or [*parameters][:1]
    for name, line in _in_order(tasks, wanted):
        given = iter(wanted[wanted.index(name) + 1 :] if name in wanted else ())
        declared = (each.partition("=") for each in parameters[name])
        known = variables | {key: next(given, default or "$_") for key, _, default in declared}
        yield Recipe(
            found[0], resolve(_any(options, "-d --working-directory"), _folder_of(found[0])), _fill(line, known)
        )


def _just_value(expression: str) -> str:
    """Strings and the home folder, joined by `/` or `+`."""
    expression = re.sub(r"\bhome_dir\w*\(\)|env(?:_var)?\(.HOME.\)", "'~'", expression.partition(" #")[0])
    pieces = re.findall(r"'([^']*)'|\"([^\"]*)\"|(/)|([^\s+/'\"]+)", expression)
    return "".join("$_" if unknown else single + double + slash for single, double, slash, unknown in pieces)


def _fill(line: str, variables: dict[str, str]) -> str:
    """`{{name}}`, as just and Task write it."""
    known = {"HOME": "~"} | variables
    return re.sub(r"\{\{([^{}]*)\}\}", lambda found: known.get(found[1].strip(" .")) or _just_value(found[1]), line)


def _package(args: list[str], cwd: str, disk: Disk) -> Iterator[Recipe]:
    options, operands = _options(args, "--prefix -C --dir --cwd -w --workspace --filter -F")
    folder = resolve(_any(options, "--prefix -C --dir --cwd -w --workspace"), cwd)
    if not (found := disk.first(folder, "package.json", upwards=True)):
        return
    scripts = json.loads(found[1]).get("scripts") or {}
    name, *rest = (operands[1:] if operands[:1] in (["run"], ["run-script"]) else operands) or [""]
    name = {"t": "test", "i": "install", "ci": "install"}.get(name, name) if name not in scripts else name
    installs = name == "install" and "--ignore-scripts" not in options
    for each in _INSTALLING if installs else (f"pre{name}", name, f"post{name}") if name in scripts else ():
        if each in scripts:
            passed = f" {shlex.join(rest)}" if rest and each == name and not installs else ""
            yield Recipe(found[0], _folder_of(found[0]), scripts[each] + passed)


def _task(args: list[str], cwd: str, disk: Disk) -> Iterator[Recipe]:
    import yaml

    options, operands = _options(args, "-d --dir -t --taskfile")
    names = _any(options, "-t --taskfile") or "Taskfile.yml Taskfile.yaml taskfile.yml taskfile.yaml"
    found = disk.first(resolve(_any(options, "-d --dir"), cwd), names, upwards=True)
    if not found or not options.keys().isdisjoint(("-n", "--dry", "-l", "--list", "--summary")):
        return
    try:
        config = yaml.safe_load(found[1])
    except yaml.YAMLError:
        return
    tasks, variables = {}, config.get("vars") or {}
    for name, task in config["tasks"].items():
        task = task if isinstance(task, dict) else {"cmds": task}
        steps = [
            each if isinstance(each, dict) else {"cmd": each} for each in _listed(task.get("cmds") or task.get("cmd"))
        ]
        needs = [each.get("task") if isinstance(each, dict) else each for each in [*_listed(task.get("deps")), *steps]]
        known = {key: value for key, value in (variables | (task.get("vars") or {})).items() if isinstance(value, str)}
        lines = (each.get("cmd") or each.get("defer") for each in steps)
        tasks[name] = _Task([*filter(None, needs)], [_fill(line, known) for line in lines if isinstance(line, str)])
    yield from (Recipe(found[0], _folder_of(found[0]), line) for _, line in _in_order(tasks, operands or ["default"]))


def _table(files: str, *places: str) -> Callable[[list[str], str, Disk], Iterator[Recipe]]:
    """For the runners that keep a table of tasks in TOML or JSON, each a line, a list or a table of its own."""

    def read(args: list[str], cwd: str, disk: Disk) -> Iterator[Recipe]:
        import tomllib

        if not (found := disk.first(cwd, files, upwards=True)):
            return
        config = (tomllib.loads if found[0].endswith(".toml") else json.loads)(found[1])
        tasks: dict[str, _Task] = {}
        for place in places:
            table = config
            for key in place.split("."):
                table = table.get(key) or {}
            tasks |= {name: _described(task) for name, task in table.items()}
        wanted = [word for word in args if word in tasks]
        yield from (Recipe(found[0], _folder_of(found[0]), line) for _, line in _in_order(tasks, wanted))

    return read


def _described(task: Json) -> _Task:
    task = task if isinstance(task, dict) else {"run": task}
    needs = ("depends", "depends-on", "deps", "dependencies", "composite", "sequence")
    lines = [
        line for key in ("run", "cmd", "shell", "command") for line in _listed(task.get(key)) if isinstance(line, str)
    ]
    named = [each for key in needs for each in _listed(task.get(key)) if isinstance(each, str)]
    return _Task([*named, *(line.removeprefix("@") for line in lines)], lines)


def _mise(args: list[str], cwd: str, disk: Disk) -> Iterator[Recipe]:
    yield from _table("mise.toml .mise.toml mise/config.toml", "tasks")(args, cwd, disk)
    for name in [word for word in args if word not in ("run", "r") and word[:1] != "-"][:1]:
        places = " ".join(
            f"{folder}/{name.replace(':', '/')}" for folder in ("mise-tasks", ".mise-tasks", ".mise/tasks")
        )
        if found := disk.first(cwd, places):
            yield Recipe(found[0], cwd, shlex.quote(found[0]))


RUNNERS: dict[str, Callable[[list[str], str, Disk], Iterator[Recipe]]] = {
    **dict.fromkeys(("make", "gmake"), _make),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _package),
    **dict.fromkeys(("poe", "pdm"), _table("pyproject.toml", "tool.poe.tasks", "tool.pdm.scripts")),
    "just": _just,
    "task": _task,
    "mise": _mise,
    "deno": _table("deno.json", "tasks"),
    "composer": _table("composer.json", "scripts"),
    "hatch": _table("pyproject.toml", "tool.hatch.envs.default.scripts"),
    "pixi": _table("pixi.toml pyproject.toml", "tasks", "tool.pixi.tasks"),
}
