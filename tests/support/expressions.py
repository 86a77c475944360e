"""Every regular expression in the source, and text built from each one's own structure to make it slow."""

import ast
import random
import re
import signal
import string
import time
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from re import _compiler as compiler
from re import _parser as parser
from typing import NamedTuple

import jmespath
import yaml

import tachograph
from tachograph.model.lazy import Uncompiled

SOURCE = Path(tachograph.__file__).parent
_FLAGS_AT = {"compile": 1, "search": 2, "match": 2, "fullmatch": 2, "findall": 2, "finditer": 2, "split": 3, "sub": 4}
_ALPHABET = "a1A \n.,-_/:=\"'\\<>()[]{}*`@$#" + string.printable + "é"
_LONGEST_SECONDS = 2


class Expression(NamedTuple):
    place: str
    pattern: re.Pattern
    use: str
    """`match` where it is tried at one place only, `search` up to the first match, or else `findall`."""

    @property
    def source(self):
        return str(self.pattern.pattern)


def expressions():
    found = [one for path in sorted(SOURCE.rglob("*.py")) for one in _in_module(path)]
    found += [one for path in sorted(SOURCE.rglob("*.yaml")) for one in _in_yaml(path)]
    return list({(one.pattern, one.use): one for one in reversed(found)}.values())[::-1]


def _in_module(path):
    """Those that it holds once imported, and those that its functions write out."""
    place = path.relative_to(SOURCE)
    if not re.search(r"import (?:re|lazy)\n", path.read_text()):
        return
    try:
        names = vars(import_module(".".join(["tachograph", *place.with_suffix("").parts]).removesuffix(".__init__")))
    except ImportError:  # It needs a framework. What it writes out in full is still found.
        names = {"re": re}
    tree = ast.parse(path.read_text())
    assigned = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    held = [(name, pattern) for name in sorted(assigned & names.keys()) for pattern in _held(names[name])]
    yield from (Expression(f"{place}:{name}", pattern, _use_of(name)) for name, pattern in held)
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Attribute(ast.Name("re"), function), arguments, keywords) if function in _FLAGS_AT:
                flags = [*arguments[_FLAGS_AT[function] :], *(one.value for one in keywords if one.arg == "flags")]
                with suppress(NameError, TypeError):  # It is made of a function's arguments.
                    pattern = re.compile(*(eval(ast.unparse(part), dict(names)) for part in (arguments[0], *flags)))
                    if all(pattern != other for _, other in held):
                        yield Expression(f"{place}:{node.lineno}", pattern, _use({function}))


def _held(value):
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, tuple | list):
        return [pattern for member in value for pattern in _held(member)]
    if isinstance(value, Uncompiled):
        return [re.compile(value.source, value.flags)]
    pattern = value if isinstance(value, re.Pattern) else getattr(value, "pattern", None)
    return [pattern] if isinstance(pattern, re.Pattern) else []


@cache
def _calls():
    code = "".join(path.read_text() for path in SOURCE.rglob("*.py"))
    return set(re.findall(rf"\b(\w++)\.({'|'.join(_FLAGS_AT)})\b", code))


def _use_of(name):
    return _use({method for method in _FLAGS_AT if (name, method) in _calls()})


def _use(methods):
    if not methods or methods - {"match", "fullmatch", "search"}:
        return "findall"
    return "search" if "search" in methods else "fullmatch" if "fullmatch" in methods else "match"


def _in_yaml(path):
    """The second argument of each `match` in a mapping. The risk rules hold only globs."""
    for token in yaml.scan(path.read_text(), yaml.CSafeLoader):
        if isinstance(token, yaml.ScalarToken) and "match(" in token.value:
            nodes = [jmespath.compile(token.value).parsed]
            for node in nodes:
                nodes += [child for child in node["children"] if isinstance(child, dict)]
                if node["type"] == "function_expression" and node["value"] == "match":
                    place = f"{path.relative_to(SOURCE)}:{token.start_mark.line + 1}"
                    yield Expression(place, re.compile(node["children"][1]["value"]), "search")


def _sample(tree, chance):
    """The pieces of a text that comes close to matching."""
    for operation, value in tree:
        match str(operation):
            case "LITERAL":
                yield chr(value)
            case "IN" | "ANY" | "NOT_LITERAL":
                allowed = _allowed(operation, tuple(value) if isinstance(value, list) else value)
                yield allowed[int(len(allowed) * chance.random() ** 6)] if allowed else ""
            case "BRANCH":
                yield from _sample(chance.choice(value[1]), chance)
            case "SUBPATTERN" | "ASSERT":
                yield from _sample(value[-1], chance)
            case "ATOMIC_GROUP":
                yield from _sample(value, chance)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                rounds = max(value[0], chance.random() < 0.8)
                pieces = [piece for _ in range(rounds) for piece in _sample(value[2], chance)]
                yield from pieces if rounds < 3 else ["".join(pieces)]


@cache
def _allowed(operation, value):
    return compiler.compile(parser.SubPattern(parser.State(), [(operation, value)]), re.S).findall(_ALPHABET)


class Attack(NamedTuple):
    opening: str
    pump: str
    ending: str

    def text(self, size):
        return self.opening + self.pump * (size // len(self.pump)) + self.ending


def attacks(pattern, count):
    """Part of a near match, with a stretch of it repeated and then something that spoils it."""
    chance, tree = random.Random(0), parser.parse(pattern.pattern, pattern.flags)
    found = {Attack("x", pump, "\0"): None for pump in ("a", "1", " ", "\n", "a.", "a-", "a ", "a/", "1,", "A")}
    for _ in range(count):
        pieces = list(_sample(tree, chance)) or ["a"]
        stop = chance.randrange(len(pieces)) + 1
        start = chance.choice([0, stop - 1, max(0, stop - 2), chance.randrange(stop)])
        pump = "".join(pieces[start:stop]) + chance.choice(["", "", "", " "])
        found[Attack("".join(pieces[:start]), pump or "a", chance.choice(["\0", "\0\n\0", " \0"]))] = None
    return list(found)


# Slow on a long text, but never given one. Each is known by its place and how it begins.
GIVEN_SHORT_TEXT = {
    ("actions/outcome/failure_text.py", r"\W{0,3}"): "the first 400 characters",
    ("actions/risk/tools.py", "mcp__"): "the first 256 characters",
    ("actions/risk/tools.py", "(.*?)"): "the first 200 characters",
    ("instructions/orders.py", r"(?:\A|"): "the last 4 characters",
    ("evidence/secrets/names.py", r"(?:[A-Z\d]+_)*"): "a name",
    ("evidence/secrets/vendors.py", r"([A-Za-z\d+/]{4,}+"): "the last 200 characters",
    ("actions/risk/commands.py", r"\\[();]"): "at most 4,096 characters",
    ("effects/files.py", r"^([^\n]{0,500}<<"): "a command with at most 50 here-documents",
    ("evidence/secrets/reveals.py", r"(?:\S*/)"): "a path of under 500 characters",
    ("evidence/secrets/shape.py", ""): "our own patterns",
    ("evidence/secrets/values.py", "[&*!{]?"): "the first 200 characters",
    ("instructions/dictation.py", r"(?:\A|"): "at most 1,000 characters",
    ("ingest/mappings/droid.yaml", "([^/]+)"): "a file's path",
    ("instructions/prohibitions.py", ""): "a sentence of at most 500 characters",
    ("report/pdf.py", "the text"): "the typesetter's own message",
    ("store/sqlite/contents.py", '"[^"'): "JSON, in which every string ends",
}


def slow_expressions(count):
    """Those whose worst of `count` attacks takes over ten times as long on four times the text, each with it."""
    for expression in expressions():
        file = expression.place.partition(":")[0]
        if not any(file == place and expression.source.startswith(start) for place, start in GIVEN_SHORT_TEXT):
            worst = max(attacks(expression.pattern, count), key=lambda attack: seconds(expression, attack, 1500))
            if all(_grows_fast(expression, worst) for _ in range(3)):
                yield expression, worst


def _grows_fast(expression, attack):
    long = seconds(expression, attack, 20_000)
    return long > 0.03 and long > min(10 * seconds(expression, attack, 5000), _LONGEST_SECONDS * 0.9)


def seconds(expression, attack, size):
    """Processor time, cut short where it would never end."""
    text = attack.text(size)
    text = text.encode() if isinstance(expression.pattern.pattern, bytes) else text
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    began = time.thread_time()
    with suppress(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_VIRTUAL, _LONGEST_SECONDS)
        getattr(expression.pattern, expression.use)(text)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, previous)
    return time.thread_time() - began
