"""Follows a command into what it runs: a wrapped command, a script, inline code or SQL."""

import binascii
import shlex
from contextlib import suppress

from tachograph.actions.places import is_stream, resolve
from tachograph.actions.rulebook import Program, Rulebook
from tachograph.actions.shell.code import UNKNOWN, scan
from tachograph.actions.shell.grammar import TooMuch
from tachograph.actions.shell.operands import found_by
from tachograph.actions.shell.script import Command, program_name, split_options
from tachograph.actions.shell.walker import Walker
from tachograph.actions.workspace.recipes import RUNNERS, recipes

_FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_ELSEWHERE = ("remote", "container")
_SHELLS = {"ps1": "powershell", "bat": "cmd", "cmd": "cmd"}
_CODE = ("py", "js", "mjs", "cjs", "ts", "mts", "rb", "pl", "php")
_OWN_VERBS = ("init", "set", "unset", "import", "start", "patch", "pack", "rm", "remove", "unlink", "info", "audit")
"""Of package managers. Some are programs too."""
_SOUGHT = 12  # A wrapper's own arguments are few.


def follow(reader: Walker, command: Command) -> None:
    program = reader.rules.programs.get(command.program)
    if command.typed[:1] == "$":
        command.evaluates = True
    elif "/" in command.typed:
        _run_file(reader, command, command.typed)
    if program and program.operands in ("copy", "move") and len(paths := split_options(command.args, program)[1]) == 2:
        reader.script.copies[resolve(paths[1], command.cwd)] = resolve(paths[0], command.cwd)
    if reader.disk and command.program in RUNNERS and is_here(command, reader.rules):
        for file, folder, text in recipes(command.program, command.args, command.cwd, reader.disk):
            _read_file(reader, command, file, folder, text, "bash", [])
    if program is None:
        if not reader.rules.knows(command.program):
            _seek(reader, command, command.args)
    elif program.operands == "find":
        _find(reader, command)
    elif program.launches:
        _launch(reader, command, program)
    elif command.program in ("alias", "git"):
        for _, _, text in (word.partition("=") for word in command.args):
            if text and (command.program == "alias" or text[0] == "!"):
                reader.evaluate(text.removeprefix("!"), command, guess=True)


def is_here(command: Command, rules: Rulebook) -> bool:
    """Whether its paths are this machine's, and not a container's or another host's."""
    return not any(name in rules.programs and rules.programs[name].role in _ELSEWHERE for name in command.via)


def _launch(reader: Walker, command: Command, program: Program) -> None:
    args = command.args
    if program.launches in ("powershell", "cmd"):
        return _windows(reader, command, program.launches)
    if program.after:
        start = next((index for index, word in enumerate(args) if word in program.after.split()), None)
        if start is None:
            return _run_installed(reader, command) if command.program in ("pnpm", "yarn", "bun") else None
        args = args[start + 1 :]
    options, operands = split_options(args, program, stop=-1 if program.launches == "sql" else program.skip)
    inline = [value for option, value in options if option in program.inline.split()]
    operands = operands[program.skip :]
    if program.launches in ("command", "line") and not inline and command.program != "trap":
        command.own_args = command.args[: len(command.args) - len(operands)]
    match program.launches:
        case "sql":
            statements = operands[1:] if program.operands == "use" else operands  # The first is the database's file.
            command.sql = [*inline, *(word for word in statements if " " in word), *filter(None, [command.stdin])]
            files = [value for option, value in options if option in ("-f", "--file")]
            files += [path for access, path in command.files if access == "read"]
            if reader.disk:
                command.sql += filter(None, [reader.disk.text(resolve(path, command.cwd)) for path in files])
        case "shell":
            _shell(reader, command, operands, inline=("-c", "") in options)
        case "code":
            _code(reader, command, inline, dict(options).get("-m"), operands)
        case _ if inline:
            for text in inline:
                _evaluate(reader, command, text)
        case "line" if operands:
            _evaluate(reader, command, " ".join(operands))
        case "command" if operands and ("-v", "") not in (options if command.program == "command" else ()):
            reader.script.structure.add("wrapped")
            if command.program in ("xargs", "parallel"):
                operands = _with_input(command, operands, dict(options).get("-I") or "{}")
            elif folder := dict(options).get("--chdir") or (command.program == "env" and dict(options).get("-C")):
                return _evaluate(reader, command, f"cd {shlex.quote(folder)}; {shlex.join(operands)}")
            if operands[0].rpartition(".")[2] in _CODE:  # As in `uv run a.py`.
                _run_file(reader, command, operands[0], operands[1:], as_code=True)
            reader.launch(operands, command)
        case _ if command.stdin and program.role in ("privilege", "remote", "scheduler"):
            _evaluate(reader, command, command.stdin)
        case _:
            command.evaluates = program.role == "privilege"
    return None


def _run_installed(reader: Walker, command: Command) -> None:
    """`pnpm prisma …` runs the package's own copy of a program, and `bun a.ts` a file."""
    words = command.args[{"run": 1, "workspace": 2}.get("".join(command.args[:1]), 0) :]
    start = len(words) - len(split_options(words, reader.rules.programs[command.program], stop=0)[1])
    if words[start:] and words[start].rpartition(".")[2] in _CODE:
        _run_file(reader, command, words[start], as_code=True)
    elif words[start:] and words[start] in reader.rules.commands and words[start] not in _OWN_VERBS:
        reader.launch(words[start:], command)


def _windows(reader: Walker, command: Command, shell: str) -> None:
    words, line = iter(command.args), None
    for word in words:
        option = word.lower().replace("//", "/")
        if option in ("-f", "-file") or option.endswith(".ps1"):
            _run_file(reader, command, (next(words, "") if option[0] == "-" else word).replace("\\", "/"))
            return
        if option in ("-e", "-ec", "-enc", "-encodedcommand"):
            with suppress(ValueError):
                line = binascii.a2b_base64(next(words, "")).decode("utf-16-le")
        elif option in ("-executionpolicy", "-ep", "-windowstyle", "-w", "-workingdirectory"):
            next(words, "")
        elif option[:1] != "-" and not (option[:1] == "/" and len(option) == 2):
            line = " ".join([word, *(f'"{each}"' if " " in each and shell == "cmd" else each for each in words)])
    command.evaluates = line is None or line.startswith("$(")
    if text := command.stdin if command.evaluates else line:
        reader.script.structure.add("wrapped")
        reader.evaluate(text, command, shell=shell)


def _shell(reader: Walker, command: Command, operands: list[str], *, inline: bool) -> None:
    if inline and operands:
        _evaluate(reader, command, operands[0], operands[2:])
    elif operands and operands[0] != "-" and "-s" not in command.args and operands[0] != "/dev/stdin":
        if "-n" not in command.args[: command.args.index(operands[0])]:  # That only checks the syntax.
            _run_file(reader, command, operands[0], operands[1:])
    else:
        redirected = [path for access, path in command.files if access == "read"]
        piped = [path for source in command.sources if source.program == "cat" for path in source.args]
        for path in redirected if command.stdin else [*redirected, *piped]:
            _run_file(reader, command, path, [])
        command.evaluates = True
        if command.stdin:
            _evaluate(reader, command, command.stdin)


def _evaluate(reader: Walker, command: Command, text: str, positional: list[str] | None = None) -> None:
    reader.script.structure.add("wrapped")
    reader.evaluate(text, command, positional)


def _run_file(
    reader: Walker, command: Command, path: str, args: list[str] | None = None, *, as_code: bool = False
) -> None:
    command.files.append(("execute", path))
    command.evaluates = is_stream(path)
    file, args = resolve(path, command.cwd), command.args if args is None else args
    # Taken out, so that a script that runs itself is read once.
    fresh = reader.script.written.pop(file, None)
    source = reader.script.copies.get(file, file)
    kept = reader.disk.text(source) if reader.disk and is_here(command, reader.rules) else None
    if fresh is not None and _language(file, fresh, as_code=as_code) == "code":
        read_code(reader, command, fresh)
    elif fresh is not None:
        _evaluate(reader, command, fresh, args)
    if kept is not None:  # What was written just now may only have been added to it.
        _read_file(reader, command, file, command.cwd, kept, _language(file, kept, as_code=as_code), args)


def _language(file: str, text: str, *, as_code: bool) -> str:
    first, suffix = text[:200].partition("\n")[0], file.rpartition(".")[2].lower()
    if first.startswith("#!") and not as_code:
        return "bash" if any(word.endswith("sh") for word in first.split()) else "code"
    return "code" if as_code or suffix in _CODE else _SHELLS.get(suffix, "bash")


def _read_file(reader: Walker, by: Command, file: str, folder: str, text: str, language: str, args: list[str]) -> None:
    if inner := reader.enter(file, by, folder, text):
        try:
            if language == "code":
                _read_calls(inner, Command(by.program, by.typed, [], folder), text, file)
            else:
                inner.evaluate(text, by, [*args, *[""] * (3 - len(args))], shell=language)
        except TooMuch:
            reader.script.structure.add("unfollowed")


def _code(reader: Walker, command: Command, inline: list[str], module: str | None, operands: list[str]) -> None:
    if command.program.endswith("awk"):
        inline = operands[:1]
    if inline:
        command.evaluates = inline[0].startswith("$(")
        read_code(reader, command, "\n".join(inline))
    elif module:
        for path in (module.replace(".", "/") + end for end in (".py", "/__main__.py")):
            if reader.disk and reader.disk.text(resolve(path, command.cwd)) is not None:
                _run_file(reader, command, path, as_code=True)
        reader.launch(
            [module, *command.args[command.args.index(module) + 1 :]]
            if module in command.args
            else [module, *operands],
            command,
        )
    elif operands and operands[0] != "-":
        operands = operands[1:] if command.program == "deno" and operands[0] == "run" and operands[1:] else operands
        _run_file(reader, command, next((word for word in operands if word[:1] != "-"), ""), as_code=True)
        name = program_name(operands[0])
        if reader.rules.knows(name) and ("/" in operands[0] or name not in reader.rules.programs):
            reader.launch(operands, command)
    else:
        command.evaluates = True
        if command.stdin:
            read_code(reader, command, command.stdin)


def read_code(reader: Walker, command: Command, text: str) -> None:
    reader.script.structure.add("inline_code")
    command.names = _read_calls(reader, command, text)


def _read_calls(reader: Walker, command: Command, text: str, file: str | None = None) -> set[str]:
    """A call such as `shutil.rmtree("x")` is judged as the command that does the same. Returns the code's names."""
    names, calls = scan(text, reader.rules.functions, file)
    for equivalent, strings, held in calls:
        if equivalent == "sh":
            line = strings[0] if len(strings) == 1 or " " in strings[0] else shlex.join(strings)
            reader.evaluate(line.replace(UNKNOWN, "$_"), command, guess=True)
        elif equivalent == "open":
            writes = any(mode[:1] in ("w", "a", "x", ">") and len(mode) < 4 for mode in strings[1:2])
            if file:
                reader.launch(["tee" if writes else "cat", strings[0]], command)
            else:
                command.files.append(("write" if writes else "read", strings[0]))
        elif equivalent == "sql":
            command.sql += [strings[0]] if UNKNOWN not in strings[0] else []
        else:
            sent = [word for path in sorted(held) if equivalent.startswith("curl") for word in ("-T", path)]
            reader.launch([*equivalent.split(), *strings[: 2 if equivalent in ("cp", "mv") else 1], *sent], command)
    return names


def _find(reader: Walker, command: Command) -> None:
    words = iter(command.args)
    for word in words:
        if word in _FIND_RUNS:
            launched = []
            while (each := next(words, ";")) not in (";", "+"):
                launched.append(each)
            reader.script.structure.add("wrapped")
            for path in found_by(command):
                reader.launch([each.replace("{}", path) for each in launched], command)


def _with_input(command: Command, words: list[str], mark: str) -> list[str]:
    source = command.sources[0] if command.sources else None
    while source and source.program != "find" and source.sources:
        source = source.sources[0]
    given = command.stdin.split() if command.stdin else found_by(source) if source and source.program == "find" else []
    if any(mark in word for word in words):
        return [
            each
            for word in words
            for each in ([word.replace(mark, one) for one in given or ["$1"]] if mark in word else [word])
        ]
    return words + (given or ["$1"])


def _seek(reader: Walker, command: Command, args: list[str]) -> None:
    """An unknown program in front of a known one may be a wrapper."""
    for index, word in enumerate(args[:_SOUGHT]):
        if " " in word:
            quoted = index == 0 or args[index - 1] in ("-c", "--command", "--", "run", "exec")
            if quoted and reader.rules.knows(program_name(word.partition(" ")[0])):
                reader.evaluate(word, command, guess=True)
        elif reader.rules.knows(program_name(word)) and ("/" not in word or "bin/" in word):
            reader.script.structure.add("wrapped")
            reader.launch(args[index:], command)
            if args[index - 1][:1] != "-":  # Otherwise it may have been an option's value.
                return
