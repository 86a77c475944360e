"""JMESPath for mappings.

The library parses every expression. Its interpreter is too slow for a large log, so the common nodes become closures
here and only the rest go to it. An expression that meets a value of the wrong type gives null.
"""

import operator
import re
from collections.abc import Callable
from inspect import signature
from typing import Any, TypeAlias

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions
from jmespath.visitor import Options, TreeInterpreter

from tachograph.ingest.functions import FUNCTIONS, is_true
from tachograph.model.values import Json

Expression: TypeAlias = Callable[[Json], Json]

_TYPES = {str: "string", list: "array", dict: "object", bool: "boolean", int: "number", float: "number"}


def _type(value: Json) -> str:
    return _TYPES.get(type(value), "null")


def _not_null(*values: Json) -> Json:
    return next((value for value in values if value is not None), None)


def _contains(within: Json, value: Json) -> bool | None:
    return value in within if isinstance(within, list | str) else None


# The library checks a call's types at several times the cost of these.
_DIRECT: dict[str, Callable[..., Json]] = {**FUNCTIONS, "type": _type, "not_null": _not_null, "contains": _contains}


class _Functions(Functions):
    def call_function(self, function_name: str, resolved_args: Any) -> Any:
        if function_name in FUNCTIONS:
            return FUNCTIONS[function_name](*resolved_args)
        return super().call_function(function_name, resolved_args)


_functions: Any = _Functions()
_interpreter: Any = TreeInterpreter(Options(custom_functions=_functions))


def compile_expression(source: str) -> Expression:
    """Raises ValueError for bad syntax, an unknown function or the wrong number of arguments."""
    tree: Any = jmespath.compile(source).parsed
    _check(tree)
    return _compile(tree)


def _check(node: Any) -> None:
    children = [child for child in node["children"] if isinstance(child, dict)]
    if node["type"] == "function_expression":
        _check_call(node["value"], children)
    for child in children:
        _check(child)


def _check_call(name: str, arguments: list[Any]) -> None:
    if name in FUNCTIONS:
        kinds = [parameter.kind.name for parameter in signature(FUNCTIONS[name]).parameters.values()]
        count, variadic = len(kinds), "VAR_POSITIONAL" in kinds
    elif known := _functions.FUNCTION_TABLE.get(name):
        count, variadic = len(known["signature"]), known["signature"][-1].get("variadic")
    else:
        raise ValueError(f"there is no function {name}()")
    if len(arguments) != count and not variadic:
        raise ValueError(f"{name}() takes {count} arguments")
    if name == "match":
        try:
            re.compile(_constant(arguments[1]))
        except (re.error, TypeError) as error:
            cause = error if isinstance(error, re.error) else "write it out in single quotes"
            raise ValueError(f"match() needs a regular expression: {cause}") from None


def _compile(node: Any) -> Expression:
    kind, value = node["type"], node.get("value")
    if kind == "literal":
        return lambda _: value
    if path := _path(node):
        return _follow(path)
    children = [_compile(child) for child in node["children"] if isinstance(child, dict)]
    match kind, children:
        case "not_expression", [inner]:
            return lambda scope: not is_true(inner(scope))
        case "or_expression", [left, right]:
            return lambda scope: found if is_true(found := left(scope)) else right(scope)
        case "and_expression", [left, right]:
            return lambda scope: right(scope) if is_true(found := left(scope)) else found
        case "comparator", [left, _] if value in ("eq", "ne") and isinstance(
            text := _constant(node["children"][1]), str
        ):
            compare = getattr(operator, value)
            return lambda scope: compare(left(scope), text)
        case "comparator", [left, right]:
            both = {**node, "children": [{"type": "index", "value": side, "children": []} for side in (0, 1)]}
            return _or_null(lambda scope: _compared(both, left(scope), right(scope)))
        case "subexpression" | "pipe", [left, right]:
            return lambda scope: right(left(scope))
        case "multi_select_list", _ if None not in (constants := list(map(_constant, node["children"]))):
            return lambda scope: None if scope is None else constants
        case "multi_select_list", _:
            return lambda scope: None if scope is None else [child(scope) for child in children]
        case "function_expression", _ if value in _DIRECT:
            return _or_null(_call(_DIRECT[value], children))
    return _or_null(lambda scope: _interpreter.visit(node, scope))


def _call(function: Callable[..., Json], arguments: list[Expression]) -> Expression:
    match arguments:
        case [one]:
            return lambda scope: function(one(scope))
        case [one, other]:
            return lambda scope: function(one(scope), other(scope))
    return lambda scope: function(*[argument(scope) for argument in arguments])


def _compared(node: Any, left: Json, right: Json) -> bool | None:
    if left is None or right is None:  # The commonest case by far.
        return (left is right) == (node["value"] == "eq") if node["value"] in ("eq", "ne") else None
    result: bool | None = _interpreter.visit(node, [left, right])
    return result


def _constant(node: Any) -> Json:
    return node["value"] if node["type"] == "literal" else None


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
        except (JMESPathError, TypeError, ValueError, OverflowError, RecursionError):
            return None

    return guarded
