"""JMESPath for mappings.

The library parses every expression. Its interpreter is too slow for a large log, so the common nodes are translated
to Python here and only the rest go to it. An expression that meets a value of the wrong type gives null.
"""

import re
from collections.abc import Callable
from inspect import signature
from typing import Any, TypeAlias

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions
from jmespath.visitor import Options, TreeInterpreter

from tachograph.ingest.functions import FUNCTIONS
from tachograph.model.values import Json

Expression: TypeAlias = Callable[[Json], Json]

_TYPES = {str: "string", list: "array", dict: "object", bool: "boolean", int: "number", float: "number"}
_NUMBERS = frozenset((int, float))
_EQUALITY = {"eq": "==", "ne": "!="}


def _not_null(*values: Json) -> Json:
    return next((value for value in values if value is not None), None)


def _contains(within: Json, value: Json) -> bool | None:
    return value in within if isinstance(within, list | str) else None


# The library checks a call's types at several times the cost of these.
_DIRECT: dict[str, Callable[..., Json]] = dict(FUNCTIONS, not_null=_not_null, contains=_contains)


class _Functions(Functions):
    def call_function(self, function_name: str, resolved_args: Any) -> Any:
        if function_name in FUNCTIONS:
            return FUNCTIONS[function_name](*resolved_args)
        return super().call_function(function_name, resolved_args)


_functions: Any = _Functions()
_interpreter: Any = TreeInterpreter(Options(custom_functions=_functions))


def compile_expression(template: Json) -> Expression:
    """Raises ValueError for bad syntax, an unknown function or the wrong number of arguments."""
    program = Program()
    return program.function("scope", [f"return {program.value(template)}"])


class Program:
    """Python in the making. It reads from a variable `scope`, and `it` is its scratch variable.

    No text of a mapping's becomes code: each name and literal is passed in as a `constant`.
    """

    def __init__(self, **names: object) -> None:
        self._names: dict[str, Any] = {"TYPES": _TYPES, "NUMBERS": _NUMBERS, **names}

    def constant(self, value: object) -> str:
        self._names[name := f"c{len(self._names)}"] = value
        return name

    def function(self, parameters: str, lines: list[str]) -> Callable[..., Any]:
        try:
            exec("\n    ".join([f"def function({parameters}):", *lines]), self._names)
        except (SyntaxError, MemoryError):  # The parser's limits.
            raise ValueError("an expression is nested too deeply") from None
        function: Callable[..., Any] = self._names["function"]
        return function

    def value(self, template: Json) -> str:
        """Of an expression; or a map of those, less its null members, and null if all are; or any other constant."""
        if isinstance(template, dict):
            members = ", ".join(f"{self.constant(name)}: {self.value(member)}" for name, member in template.items())
            return f"{self.constant(_without_nulls)}({{{members}}})"
        return self._value(_parsed(template)) if isinstance(template, str) else self.constant(template)

    def test(self, template: Json) -> str:
        """Whether its value is true."""
        return self._test(_parsed(template)) if isinstance(template, str) else truth_of(self.value(template))

    def _test(self, node: Any) -> str:
        match node["type"]:
            case "or_expression" | "and_expression" as kind:
                return "(" + f" {kind.removesuffix('_expression')} ".join(map(self._test, _operands(node))) + ")"
            case "not_expression" | "comparator":
                return self._value(node)
        return truth_of(self._value(node))

    def _value(self, node: Any) -> str:
        kind, value = node["type"], node.get("value")
        match kind, node["children"]:
            case "literal", _:
                return self.constant(value)
            case "field", _:
                return f"(scope.get({self.constant(value)}) if type(scope) is dict else None)"
            case "subexpression", [first, *fields] if all(field["type"] == "field" for field in fields):
                found = self._value(first)
                for field in fields:
                    found = f"(it.get({self.constant(field['value'])}) if type(it := {found}) is dict else None)"
                return found
            case "subexpression" | "pipe", [left, right]:
                return f"{self.constant(self.function('scope', [f'return {self._value(right)}']))}({self._value(left)})"
            case "not_expression", [inner]:
                return f"(not {self._test(inner)})"
            case "or_expression" | "and_expression", _:
                *earlier, last = map(self._value, _operands(node))
                decides = "if not" if kind == "and_expression" else "if"
                return "(" + "".join(f"it {decides} {truth_of(one)} else " for one in earlier) + f"{last})"
            case "comparator", [left, right] if value in _EQUALITY and isinstance(_constant(right), str):
                return f"({self._value(left)} {_EQUALITY[value]} {self._value(right)})"
            case "comparator", [left, right]:
                both = {**node, "children": [{"type": "index", "value": side, "children": []} for side in (0, 1)]}
                return self._call(_compared, self.constant(both), self._value(left), self._value(right))
            case "multi_select_list", members:
                made = f"[{', '.join(map(self._value, members))}]"
                return f"(None if scope is None else {made})"
            case "function_expression", [argument] if value == "type":
                return f"TYPES.get(type({self._value(argument)}), 'null')"
            case "function_expression", [within, sought] if value == "contains" and _constants(within):
                return f"(None if scope is None else {self._value(sought)} in {self.constant(_constants(within))})"
            case "function_expression", arguments if value in _DIRECT:
                return self._call(_DIRECT[value], *map(self._value, arguments))
        return self._call(_interpreter.visit, self.constant(node), "scope")

    def _call(self, function: Callable[..., Json], *arguments: str) -> str:
        return f"{self.constant(_or_null(function))}({', '.join(arguments)})"


def truth_of(value: str) -> str:
    """The test of a translated value, which leaves that in `it`. In JMESPath zero is true."""
    return f"((it := {value}) or type(it) in NUMBERS)"


def _operands(node: Any) -> list[Any]:
    """All those of `a || b || c`, as Python allows only so many brackets."""
    left, right = node["children"]
    return [*(_operands(left) if left["type"] == node["type"] else [left]), right]


def _parsed(source: str) -> Any:
    tree: Any = jmespath.compile(source).parsed
    _check(tree)
    return tree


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


def _compared(node: Any, left: Json, right: Json) -> bool | None:
    if node["value"] in _EQUALITY and (left is None or right is None or type(left) is type(right)):  # Most are.
        return bool(left == right if node["value"] == "eq" else left != right)
    result: bool | None = _interpreter.visit(node, [left, right])
    return result


def _constant(node: Any) -> Json:
    return node["value"] if node["type"] == "literal" else None


def _constants(node: Any) -> list[Json] | None:
    """The members of a list that is written out, if all are literals."""
    members = list(map(_constant, node["children"])) if node["type"] == "multi_select_list" else [None]
    return None if None in members else members


def _without_nulls(members: dict[str, Json]) -> Json:
    if None in members.values():
        members = {name: member for name, member in members.items() if member is not None}
    return members or None


def _or_null(function: Callable[..., Json]) -> Callable[..., Json]:
    def guarded(*arguments: Json) -> Json:
        try:
            return function(*arguments)
        except (JMESPathError, TypeError, ValueError, OverflowError, RecursionError):
            return None

    return guarded
