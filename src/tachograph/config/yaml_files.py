"""Reads YAML: ours quickly, and the user's within limits. The library is slow to import, so only its users do."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from tachograph.config.cache import cached
from tachograph.model.errors import TachographError
from tachograph.model.event import stable_id
from tachograph.model.values import Json

_MAX_SIZE = 2**20
_MAX_DEPTH = 50
_MAX_VALUES = 100_000
_SLIPS = {
    "\t": "indent with spaces, not tabs",
    "\N{NO-BREAK SPACE}": "it has a no-break space, as text pasted from a web page may",
    "```": "take out the ``` lines",
    ":\\": "put a Windows path in single quotes",
    **dict.fromkeys((" *", "[*"), "put a value that starts with * in quotes"),
}


def parsed(path: Path, parse: Callable[[Path], Json], cache: Path | None) -> Json:
    """With a cache folder, a text is parsed only once: YAML would take half of a hook's time."""
    return cached(cache / stable_id(path), path.read_bytes(), lambda: parse(path)) if cache else parse(path)


def shipped_yaml(path: Path) -> Json:
    """It is kept as Python keeps its bytecode, and is as safe there as the code is."""
    return parsed(path, _trusted_yaml, None if sys.dont_write_bytecode else path.parent / "__pycache__")


def _trusted_yaml(path: Path) -> Json:
    import yaml

    return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def users_yaml(path: Path) -> Json:
    with path.open("rb") as file:
        data = file.read(_MAX_SIZE + 1)
    if len(data) > _MAX_SIZE:
        raise TachographError(f"{path} is over the limit of 1 MB")
    return users_text(data, path)


def users_text(data: bytes | str, source: object) -> Json:
    """YAML from outside: a mistake is named with its line, and no size of input can exhaust the process."""
    import yaml

    class Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Json:
            """PyYAML would keep the last of two equal keys, and silently drop what the first one said."""
            seen = set()
            for key, _ in node.value:
                if str(key.value) in seen:
                    raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
                seen.add(str(key.value))
            return super().construct_mapping(node, deep)

    try:
        depth = 0
        for event in yaml.parse(data, Loader):  # Before building anything, as the builder recurses in C.
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH:
                raise TachographError(f"{source} is nested deeper than {_MAX_DEPTH} levels")
        return _unshared(yaml.load(data, Loader), iter(range(_MAX_VALUES)))
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line, hint = (f", line {mark.line + 1}", _hint(data, mark.line)) if mark else ("", "")
        raise TachographError(f"{source}{line}: not valid YAML ({error.problem}{hint})") from None
    except (yaml.YAMLError, ValueError) as error:
        raise TachographError(f"{source} is not valid YAML text ({str(error).splitlines()[0]})") from None
    except (StopIteration, RecursionError):
        raise TachographError(f"{source} has aliases that expand to more than {_MAX_VALUES:,} values") from None


def _hint(data: bytes | str, line: int) -> str:
    """The parser may notice a slip only on the next line."""
    text = data if isinstance(data, str) else data.decode(errors="replace")
    near = "\n".join(text.splitlines()[max(line - 1, 0) : line + 1])
    return next((f"; {advice}" for slip, advice in _SLIPS.items() if slip in near), "")


def _unshared(value: Json, budget: Iterator[int]) -> Json:
    """A copy in which no alias is shared, so that an override changes one place only."""
    next(budget)
    if isinstance(value, dict):
        return {key: _unshared(member, budget) for key, member in value.items()}
    return [_unshared(member, budget) for member in value] if isinstance(value, list) else value
