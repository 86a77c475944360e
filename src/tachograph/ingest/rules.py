"""A mapping's rules. Each is translated to a Python function when a record first gets to it.

That takes a third of the time of interpreting them, as a rule's function holds only the steps that the rule has.
"""

from collections.abc import Callable, Iterator
from functools import cached_property

from msgspec import Struct, field

from tachograph.config.settings import nearest
from tachograph.ingest.expressions import Expression, Program, compile_expression, truth_of
from tachograph.ingest.functions import label
from tachograph.model.payloads import KINDS
from tachograph.model.values import Json

_PLACE = "subject, key, position, session, time, actor, call, parent"
"""What an event inherits from the rules around it. The subject is the record or the element at hand."""


class Template:
    """An expression; or, where the YAML has a map, an object of those; or a constant that is not a string."""

    def __init__(self, source: Json) -> None:
        self.source = source

    @cached_property
    def of(self) -> Expression:
        """Compiled on first use: telling a file's format needs only one expression of each mapping."""
        return compile_expression(self.source)


class Entry(Struct, forbid_unknown_fields=True):
    key: Template
    value: Template


class Rule(Struct, kw_only=True, forbid_unknown_fields=True, dict=True):
    """The fields take effect in this order."""

    when: Template | None = None
    """The rule applies if this is true."""
    each: Template | None = None
    as_: str = field(name="as", default="item")
    """Apply the rest to each element, bound as `NAME` (by default `item`) and `NAME_index`."""
    let: dict[str, Template] = {}
    """Bind names for the rest of this record."""
    carry: dict[str, Template] = {}
    """Bind names for all later records too. Null keeps the earlier value."""
    remember: dict[str, Entry] = {}
    """`TABLE: {key: …, value: …}` keeps an entry for `get(TABLE, key)`. A table holds its last 4,096."""
    growth: dict[str, Template] = {}
    """Bind a name to how far an object of running totals has moved, or else to null."""

    session: Template | None = None
    time: Template | None = None
    actor: Template | None = None
    position: Template | None = None
    """Inner rules inherit these and the next three. A session holds for later records too."""
    call: Template | None = None
    """Pairs a result with its call. Without it, order does."""
    key: Template | None = None
    """A later event of the same kind and key supersedes the earlier. The default is the record's place, so a document
    that is rewritten needs a `key` and a `session`."""
    parent: Template | None = None
    """The event that these happen inside, as `KEY/KIND`."""

    emit: str | None = None
    fields: Template | None = None
    """The kind of event, and its fields."""
    largest: bool = False
    """Among revisions of one key, no token count falls."""
    all: list["Rule"] = []
    first: list["Rule"] = []
    """Inner rules: every one that applies, or the first. If no `first` rule does, the record is kept as unknown."""
    ignore: str | None = None
    """Why the rule emits nothing."""

    def __post_init__(self) -> None:
        if self.emit is not None:
            must_be_among("kind of event", self.emit, list(KINDS))
            for name in self.fields.source if self.fields and isinstance(self.fields.source, dict) else ():
                must_be_among(f"{self.emit} field", name, list(KINDS[self.emit].__struct_fields__))

    @cached_property
    def apply(self) -> Callable[..., None]:
        """Takes the `engine.Mapper`, the scope and the `_PLACE`."""
        program = Program(rule=self, label=label)
        once = program.function(f"mapper, scope, {_PLACE}", [*_bindings(self, program), *_steps(self, program)])
        if (each := self.each) is None:
            return once
        name, counter = self.as_, f"{self.as_}_index"

        def to_each(mapper: object, scope: dict[str, Json], _: Json, key: str, *inherited: object) -> None:
            found = each.of(scope)
            for index, item in enumerate(found if isinstance(found, list) else [] if found is None else [found]):
                scope[name], scope[counter] = item, index
                once(mapper, scope, item, f"{key}/{index}", *inherited)

        return to_each


def _bindings(rule: Rule, program: Program) -> Iterator[str]:
    value, constant = program.value, program.constant
    for name, template in rule.let.items():
        yield f"scope[{constant(name)}] = {value(template.source)}"
    for name, template in rule.carry.items():
        yield f"if (it := {value(template.source)}) is not None:"
        yield f"    scope[{constant(name)}] = mapper.memory.names[{constant(name)}] = it"
    for name, entry in rule.remember.items():
        yield f"mapper.remember(scope, {constant(name)}, {value(entry.key.source)}, {value(entry.value.source)})"
    for name, template in rule.growth.items():
        yield f"scope[{constant(name)}] = mapper.growth({constant(name)}, {value(template.source)})"


def _steps(rule: Rule, program: Program) -> Iterator[str]:
    value, test, constant = program.value, program.test, program.constant
    for name in ("session", "key", "actor", "call", "parent"):
        if template := getattr(rule, name):
            yield f"if {truth_of(value(template.source))}: {name} = label(it)"
    if rule.position:
        yield f"if type(it := {value(rule.position.source)}) is int: position = it"
    if rule.time:
        yield f"if {truth_of(value(rule.time.source))}: time = mapper.time(it)"
    if rule.emit:
        yield f"mapper.emit(rule, {value(rule.fields and rule.fields.source)}, {_PLACE})"
    for inner in rule.all:
        yield f"if {test(inner.when.source if inner.when else True)}:"
        yield f"    {constant(inner)}.apply(mapper, scope, {_PLACE})"
    for inner in rule.first:
        yield f"if {test(inner.when.source if inner.when else True)}:"
        yield f"    return {constant(inner)}.apply(mapper, scope, {_PLACE})"
    yield f"mapper.emit(rule, None, {_PLACE}, is_unknown=True)" if rule.first else "return"


def must_be_among(what: str, name: object, known: list[str]) -> None:
    if name not in known:
        raise ValueError(f"there is no {what} {name!r}; {nearest(name, sorted(known))}")
