"""Which files a command reads, writes and deletes."""

from collections.abc import Iterator, Set
from itertools import pairwise, takewhile
from posixpath import splitext

from tachograph.actions.places import host_in
from tachograph.actions.rulebook import Program
from tachograph.actions.shell.script import Command, split_options
from tachograph.model import lazy

_ATTACHED = lazy.pattern(r"(?:[\w-]+=)?[@<]([^;]+)")  # `-d @file`, `-F part=@file`
_NAMING = ("-name", "-iname", "-path", "-ipath", "-wholename")
_NOT_NARROWING = ("-type", "-delete", "-depth", "-print", "-print0", "-xdev", "-mindepth", "-maxdepth")


def files_of(command: Command, program: Program, action: str, words: Set[str]) -> Iterator[tuple[str, str]]:
    """Access and path. `erase` is a delete that takes a folder with all that is in it."""
    yield from command.files
    kind = program.operands
    if kind == "find":
        yield from ((("erase" if action == "delete" else "search"), path) for path in found_by(command))
        return
    if kind == "none" and not program.reads and not program.writes:
        return
    options, operands = split_options(command.args, program)
    for option, value in options:
        if option in program.writes.split():
            yield "write", value
        elif option in program.reads.split():
            if program.role != "network" or option == "-T" or option.endswith("-file"):
                yield "read", value
            elif found := _ATTACHED.match(value):
                yield "read", found[1]
    if (command.program, "-O" in words) in (("curl", True), ("wget", False)):  # Saved under the URL's own name.
        saved = (word.partition("?")[0].partition("://")[2].partition("/")[2] for word in operands)
        yield from (("write", path.rpartition("/")[2]) for path in saved)
    if command.program == "rsync" and operands:
        yield from _mirrored(command, operands[:-1], operands[-1], words)
    if program.role in ("network", "remote"):
        operands = ["" if host_in(word) else word for word in operands]
    match kind:
        case "use":
            for word in command.args:
                name, _, value = word.rpartition("=")
                if ("/" in value or value[:1] == ".") and " " not in value and "://" not in value:
                    yield "write" if name == "of" else "read", value.removeprefix("@")
        case "pattern":
            given = not {"-e", "-f", "--regexp", "--expression"}.isdisjoint(option for option, _ in options)
            access = "write" if action == "write" else "read"
            yield from ((access, path) for path in [word for word in operands if word][0 if given else 1 :])
        case "delete":
            operands = [word for word in operands if word]
            is_deep = command.program == "rimraf" or not words.isdisjoint(("-r", "-R", "--recursive", "-Recurse"))
            access = "erase" if is_deep else "delete"
            yield from ((access, path) for path in operands)
        case "permit":
            yield from (("permit", path) for path in (operands[1:] or operands))
        case "copy" | "move" if operands:
            folder = next((value for option, value in options if option in ("-t", "--target-directory")), None)
            *sources, target = operands if folder is None else [*operands, folder]
            yield from (("read" if kind == "copy" else "move", path) for path in sources)
            surely_folder = target.endswith("/") or target in ("~", ".") or folder or len(sources) > 1
            if not surely_folder:
                yield "write", target
            if surely_folder or (not splitext(target)[1] and any(splitext(path)[1] for path in sources)):
                yield from (("write", f"{target}/{path.rstrip('/').rpartition('/')[2]}") for path in sources)
        case "archive" if operands:
            named = [value for option, value in options if option in ("-f", "--file")]
            if not named and command.program in ("tar", "7z", "rar"):
                operands = operands[1:]  # The letters that say what to do.
            archive, *members = [*named, *operands] or [""]
            yield "write" if action == "archive" else "read", archive
            yield from (("read", path) for path in members if action == "archive")
        case "list" | "read" | "write":
            yield from ((kind, path) for path in operands)


def _mirrored(rsync: Command, sources: list[str], target: str, words: Set[str]) -> Iterator[tuple[str, str]]:
    """With `--delete`, a folder loses all that its source lacks. `a/` is mirrored onto the target, and `a` into it."""
    deletes = any(word == "--del" or word.startswith("--delete") for word in rsync.args)
    if deletes and not host_in(target) and words.isdisjoint(("-n", "--dry-run")):
        for source in sources:
            yield "erase", f"{target}/{source.rpartition('/')[2]}"


def found_by(find: Command) -> list[str]:
    """Patterns that stand for what a `find` finds."""
    args = [word for word in find.args if word not in ("-L", "-H", "-P", "-E", "-x")]
    roots = list(takewhile(lambda word: word[:1] not in ("-", "(", "!"), args))
    tests = list(takewhile(lambda word: not word.startswith(("-exec", "-ok")), args[len(roots) :]))
    names = [
        name.lstrip("*/") if "/" in name else name
        for (before, test), name in zip(pairwise(["", *tests]), tests[1:], strict=False)
        if test in _NAMING and before not in ("!", "-not") and "-prune" not in tests
    ]
    narrowed = any(word[:1] == "-" and word not in _NOT_NARROWING and not word[1:2].isdigit() for word in tests)
    ends = [f"**/{name}" for name in names] or ["**/…" if narrowed else "*"]
    if len(roots) * len(ends) > 256:  # Each root as a whole says as much as every pair would.
        return [*(f"{root.rstrip('/')}/*" for root in roots), *(f"{roots[0]}/{end}" for end in ends)]
    return [f"{root.rstrip('/')}/{end}" for root in roots or ["."] for end in ends]
