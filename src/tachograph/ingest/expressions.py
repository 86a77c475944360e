"""JMESPath for mappings, with a few more functions.

The library parses every expression. Its interpreter is too slow for a large log, so the commonest nodes become
closures here and only the rest go to it. An expression that meets a value of the wrong type gives null.
"""

import operator
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, TypeAlias

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions, signature
from jmespath.visitor import Options, TreeInterpreter

from tachograph.ingest.containers import parse
from tachograph.model.usage import Usage
from tachograph.model.values import Json, plain, text_of

Expression: TypeAlias = Callable[[Json], Json]

_ANY: Any = {"types": []}
_STRING: Any = {"types": ["string"]}


class _Functions(Functions):
    @signature({"types": [], "variadic": True})
    def _func_add(self, *values: Json) -> float | None:
        """The sum of those that are numbers, or null if none is."""
        numbers = [value for value in values if type(value) in (int, float)]
        return sum(numbers) if numbers else None

    @signature(_ANY)
    def _func_json(self, value: Json) -> Json:
        """The value that a string of JSON holds. Anything else as it is."""
        with suppress(ValueError, RecursionError):
            return parse(value) if isinstance(value, str) else value
        return value

    @signature(_ANY)
    def _func_text(self, value: Json) -> str | None:
        """A string, or the text blocks of a list joined by newlines."""
        blocks = value if isinstance(value, list) else [value]
        texts = [block.get("text") if isinstance(block, dict) else block for block in blocks]
        return "\n".join(text_of(plain(text)) for text in texts if text is not None) or None

    @signature(_ANY)
    def _func_content(self, value: Json) -> Json:
        """Like `text` for a list of nothing but text blocks. Anything else as it is, so that no image is lost."""
        only_text = isinstance(value, list) and all(
            isinstance(block, dict) and block.get("type") == "text" for block in value
        )
        return (self._func_text(value) or "") if only_text and value else value

    @signature(_ANY)
    def _func_usage(self, value: Json) -> Json:
        """Our token counts, from the usage object of an OpenAI or Anthropic response."""
        return plain(Usage.reported(plain(value)))

    @signature(_ANY, _ANY)
    def _func_get(self, table: Json, key: Json) -> Json:
        """A member of an object, or an element of a list, by a key that is worked out."""
        if isinstance(table, list):
            return table[key] if type(key) is int and -len(table) <= key < len(table) else None
        return table.get(text_of(plain(key))) if isinstance(table, dict) else None

    @signature(_ANY)
    def _func_entries(self, value: Json) -> Json:
        """An object as a list of `{key, value}`."""
        return [{"key": key, "value": member} for key, member in value.items()] if isinstance(value, dict) else None

    @signature(_ANY, _ANY, _ANY)
    def _func_if(self, condition: Json, then: Json, otherwise: Json) -> Json:
        return then if is_true(condition) else otherwise

    @signature({"types": [], "variadic": True})
    def _func_concat(self, *values: Json) -> str | None:
        """Values of any type as one string, or null if any is null."""
        return None if any(value is None for value in values) else "".join(text_of(plain(value)) for value in values)

    @signature(_STRING)
    def _func_lower(self, value: str) -> str:
        return value.strip().lower()

    @signature(_STRING, _STRING)
    def _func_match(self, value: str, pattern: str) -> str | None:
        """What a regular expression finds in a string: its last group, or else the whole match."""
        found = re.search(pattern, value)
        return found[found.lastindex or 0] if found else None


_functions: Any = _Functions()
_interpreter: Any = TreeInterpreter(Options(custom_functions=_functions))


def is_true(value: Json) -> bool:
    """In JMESPath zero is true."""
    return bool(value) or (value is not False and value == 0)


def compile_expression(source: str) -> Expression:
    """Raises ValueError for bad syntax, an unknown function or the wrong number of arguments."""
    tree: Any = jmespath.compile(source).parsed
    _check_functions(tree)
    return _compile(tree)


def _check_functions(node: Any) -> None:
    if node["type"] == "function_expression":
        known = _functions.FUNCTION_TABLE.get(node["value"])
        if known is None:
            raise ValueError(f"there is no function {node['value']}()")
        if len(node["children"]) != len(known["signature"]) and not known["signature"][-1].get("variadic"):
            raise ValueError(f"{node['value']}() takes {len(known['signature'])} arguments")
    for child in node["children"]:
        if isinstance(child, dict):
            _check_functions(child)


def _compile(node: Any) -> Expression:
    kind, value = node["type"], node.get("value")
    if kind == "literal":
        return lambda _: value
    if path := _path(node):
        return _follow(path)
    if kind == "not_expression":
        inner = _compile(node["children"][0])
        return lambda scope: not is_true(inner(scope))
    if kind in ("or_expression", "and_expression"):
        left, right = map(_compile, node["children"])
        settles = kind == "or_expression"
        return lambda scope: found if is_true(found := left(scope)) is settles else right(scope)
    if kind == "comparator" and value in ("eq", "ne") and isinstance(node["children"][1].get("value"), str):
        (left, right), compare = map(_compile, node["children"]), getattr(operator, value)
        return lambda scope: compare(left(scope), right(scope))
    if kind == "function_expression":
        arguments = [_compile(child) for child in node["children"]]
        return _or_null(lambda scope: _functions.call_function(value, [argument(scope) for argument in arguments]))
    return _or_null(lambda scope: _interpreter.visit(node, scope))


def _path(node: Any) -> list[str] | None:
    """The names in `a.b.c`, if that is all the node is."""
    if node["type"] == "field":
        return [node["value"]]
    paths = [_path(child) for child in node["children"]] if node["type"] == "subexpression" else [None]
    return [name for path in paths for name in path or ()] if all(paths) else None


def _follow(path: list[str]) -> Expression:
    def follow(value: Json) -> Json:
        for name in path:
            if type(value) is not dict:
                return None
            value = value.get(name)
        return value

    return follow


def _or_null(expression: Expression) -> Expression:
    def guarded(scope: Json) -> Json:
        try:
            return expression(scope)
        except (JMESPathError, TypeError):
            return None

    return guarded


def to_time(value: Json) -> float | None:
    """Seconds since the epoch, from ISO 8601 (UTC if it has no zone) or from a count of s, ms, µs or ns."""
    with suppress(ValueError, TypeError, OverflowError):
        if isinstance(value, str) and not re.fullmatch(r"\d{9,}(?:\.\d+)?", value := value.strip()):
            moment = datetime.fromisoformat(value.upper().removesuffix(" UTC").replace("/", "-"))
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        count = float(value)
        return next((count / unit for unit in (1, 1e3, 1e6, 1e9) if 0 <= count / unit < 1e11), None)
    return None
