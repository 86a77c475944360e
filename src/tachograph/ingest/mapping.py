"""A mapping: one YAML file that says how a format's records become events. `docs/formats.md` is its manual."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import yaml
from msgspec import Struct, field

from tachograph.ingest.expressions import Expression, compile_expression
from tachograph.model.errors import TachographError
from tachograph.model.payloads import KINDS
from tachograph.model.values import Json


class Value:
    """An expression; or, where the YAML has a map, an object of those; or a constant that is not a string."""

    __slots__ = ("of",)

    def __init__(self, source: Json) -> None:
        self.of: Expression
        if isinstance(source, str):
            self.of = compile_expression(source)
        elif isinstance(source, dict):
            self.of = _object_of({name: Value(member).of for name, member in source.items()})
        else:
            self.of = lambda _: source


def _object_of(members: dict[str, Expression]) -> Callable[[Json], Json]:
    """Null members are left out, and an object with none is null."""
    return lambda scope: {name: found for name, of in members.items() if (found := of(scope)) is not None} or None


class Rule(Struct, kw_only=True, forbid_unknown_fields=True):
    """The fields take effect in this order."""

    when: Value | None = None
    each: Value | None = None
    """Apply the rest to every element of a list, or to a lone value."""
    as_: str = field(name="as", default="item")
    let: dict[str, Value] = {}
    """Names for the rest of this record."""
    carry: dict[str, Value] = {}
    """Names for all later records too. Null keeps the earlier value."""

    # Events of this rule, and of the rules inside it, take these unless they are null.
    session: Value | None = None
    key: Value | None = None
    time: Value | None = None
    actor: Value | None = None
    call: Value | None = None
    position: Value | None = None

    emit: str | None = None
    fields: Value | None = None
    largest: bool = False
    """Among revisions of one key, no token count ever falls."""
    all: list["Rule"] = []
    first: list["Rule"] = []
    """Apply the first of these whose `when` holds. If none does, the record or element is kept as unknown."""
    ignore: str | None = None
    """Why this rule emits nothing."""

    def __post_init__(self) -> None:
        if self.emit is not None and self.emit not in KINDS:
            raise ValueError(f"there is no kind of event {self.emit!r}; the kinds are {', '.join(KINDS)}")


class Mapping(Rule, kw_only=True):
    name: str
    title: str
    detect: Value
    """True for at least one of the first records of a file in this format."""
    fallback: bool = False
    """Try it last: other formats are special cases of this one."""
    standalone: Value | None = None
    """True for a record that is a whole session, under an id that someone else may have chosen too."""
    companions: str | None = None
    """A glob for the files that belong with this one, in which `{stem}` is its name without the ending."""


def load_mapping(path: Path) -> Mapping:
    def value(_: type, source: Json) -> Value:
        return Value(source)

    loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        return msgspec.convert(yaml.load(path.read_bytes(), loader), Mapping, dec_hook=value)
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        raise TachographError(f"{path} is not a valid mapping: {' '.join(str(error).split())}") from None


@cache
def mappings() -> tuple[Mapping, ...]:
    """The built-in mappings, in the order in which to try them."""
    loaded = map(load_mapping, sorted((Path(__file__).parent / "mappings").glob("*.yaml")))
    return tuple(sorted(loaded, key=lambda mapping: mapping.fallback))
