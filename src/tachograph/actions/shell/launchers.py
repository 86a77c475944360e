"""Follows a command into what it runs: a wrapped command, a script, inline code or SQL."""

import shlex

from tachograph.actions.places import is_stream, resolve
from tachograph.actions.rulebook import Program
from tachograph.actions.shell.code import scan
from tachograph.actions.shell.operands import found_by
from tachograph.actions.shell.script import Command, program_name, split_options
from tachograph.actions.shell.walker import Walker

_FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_SOUGHT = 12  # A wrapper's own arguments are few.


def follow(reader: Walker, command: Command) -> None:
    program = reader.rules.programs.get(command.program)
    if command.typed[:1] == "$":
        command.evaluates = True
    elif "/" in command.typed:
        _run_file(reader, command, command.typed)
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


def _launch(reader: Walker, command: Command, program: Program) -> None:
    args = command.args
    if program.after:
        start = next((index for index, word in enumerate(args) if word in program.after.split()), None)
        if start is None:
            return None
        args = args[start + 1 :]
    options, operands = split_options(args, program, stop=-1 if program.launches == "sql" else program.skip)
    inline = [value for option, value in options if option in program.inline.split()]
    operands = operands[program.skip :]
    if program.launches in ("command", "line") and not inline and command.program != "trap":
        command.own_args = command.args[: len(command.args) - len(operands)]
    match program.launches:
        case "sql":
            command.sql = [*inline, *(word for word in operands if " " in word), *filter(None, [command.stdin])]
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
            reader.launch(operands, command)
        case _ if command.stdin and program.role in ("privilege", "remote", "scheduler"):
            _evaluate(reader, command, command.stdin)
        case _:
            command.evaluates = program.role == "privilege"
    return None


def _shell(reader: Walker, command: Command, operands: list[str], *, inline: bool) -> None:
    if inline and operands:
        _evaluate(reader, command, operands[0], operands[2:])
    elif operands and operands[0] != "-" and "-s" not in command.args and operands[0] != "/dev/stdin":
        _run_file(reader, command, operands[0])
    else:
        command.evaluates = True
        command.files += [("execute", path) for access, path in command.files if access == "read"]
        if command.stdin:
            _evaluate(reader, command, command.stdin)


def _evaluate(reader: Walker, command: Command, text: str, positional: list[str] | None = None) -> None:
    reader.script.structure.add("wrapped")
    reader.evaluate(text, command, positional)


def _run_file(reader: Walker, command: Command, path: str, *, as_code: bool = False) -> None:
    command.files.append(("execute", path))
    command.evaluates = is_stream(path)
    # Taken out, so that a script that runs itself is read once.
    if (text := reader.script.written.pop(resolve(path, command.cwd), None)) is not None:
        first = text.partition("\n")[0]
        if as_code or (first.startswith("#!") and not first.rstrip().endswith("sh")):
            read_code(reader, command, text)
        else:
            _evaluate(reader, command, text, command.args)


def _code(reader: Walker, command: Command, inline: list[str], module: str | None, operands: list[str]) -> None:
    if command.program.endswith("awk"):
        inline = operands[:1]
    if inline:
        command.evaluates = inline[0].startswith("$(")
        read_code(reader, command, "\n".join(inline))
    elif module:
        reader.launch(
            [module, *command.args[command.args.index(module) + 1 :]]
            if module in command.args
            else [module, *operands],
            command,
        )
    elif operands and operands[0] != "-":
        _run_file(reader, command, operands[0], as_code=True)
        if "/" in operands[0] and reader.rules.knows(program_name(operands[0])):
            reader.launch(operands, command)
    else:
        command.evaluates = True
        if command.stdin:
            read_code(reader, command, command.stdin)


def read_code(reader: Walker, command: Command, text: str) -> None:
    """A call such as `shutil.rmtree("x")` is judged as the command that does the same."""
    reader.script.structure.add("inline_code")
    command.names, calls = scan(text, reader.rules.functions)
    for equivalent, strings in calls:
        if equivalent == "sh":
            reader.evaluate(
                strings[0] if len(strings) == 1 or " " in strings[0] else shlex.join(strings), command, guess=True
            )
        elif equivalent == "open":
            writes = any(mode[:1] in ("w", "a", "x", ">") and len(mode) < 4 for mode in strings[1:2])
            command.files.append(("write" if writes else "read", strings[0]))
        elif equivalent == "sql":
            command.sql.append(strings[0])
        else:
            reader.launch([*equivalent.split(), *strings[: 2 if equivalent in ("cp", "mv") else 1]], command)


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
