"""A mapping: one YAML file that says how a format's records become events. `docs/formats.md` is its manual."""

import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec
import yaml
from msgspec import Struct, field

from tachograph.config.paths import home
from tachograph.ingest.containers import Record
from tachograph.ingest.expressions import Expression, compile_expression
from tachograph.model.errors import TachographError
from tachograph.model.event import Origin, stable_id
from tachograph.model.payloads import KINDS
from tachograph.model.values import Json
from tachograph.store.protocol import Store

_BUILT_IN = Path(__file__).parent / "mappings"
_READERS = Path(__file__).parent / "readers"
_MAX_SIZE = 2**20


class Template:
    """An expression; or, where the YAML has a map, an object of those; or a constant that is not a string."""

    def __init__(self, source: Json) -> None:
        self.source = source

    @cached_property
    def of(self) -> Expression:
        """Compiled on first use: telling a file's format needs only one expression of each mapping."""
        source = self.source
        if isinstance(source, str):
            return compile_expression(source)
        if isinstance(source, dict):
            return _object_of({name: Template(member).of for name, member in source.items()})
        return lambda _: source


def _object_of(members: dict[str, Expression]) -> Callable[[Json], Json]:
    """Null members are left out, and an object with none is null."""
    return lambda scope: {name: found for name, of in members.items() if (found := of(scope)) is not None} or None


class Entry(Struct, forbid_unknown_fields=True):
    key: Template
    value: Template


class Rule(Struct, kw_only=True, forbid_unknown_fields=True, dict=True):
    """The fields take effect in this order."""

    when: Template | None = None
    each: Template | None = None
    """Apply the rest to every element of a list, or to a lone value."""
    as_: str = field(name="as", default="item")
    let: dict[str, Template] = {}
    """Names for the rest of this record."""
    carry: dict[str, Template] = {}
    """Names for all later records too. Null keeps the earlier value."""
    remember: dict[str, Entry] = {}
    """Tables for later records to look in, with `get`."""
    growth: dict[str, Template] = {}
    """Names for how far an object of running totals has moved since it was last seen."""

    # Events of this rule, and of the rules inside it, take these unless they are null.
    session: Template | None = None
    key: Template | None = None
    time: Template | None = None
    actor: Template | None = None
    call: Template | None = None
    parent: Template | None = None
    """The event that these happen inside, as its `KEY/KIND`."""
    position: Template | None = None

    emit: str | None = None
    fields: Template | None = None
    largest: bool = False
    """Among revisions of one key, no token count ever falls, and one in which none rises is left out."""
    all: list["Rule"] = []
    first: list["Rule"] = []
    """Apply the first of these whose `when` holds. If none does, the record or element is kept as unknown."""
    ignore: str | None = None
    """Why this rule emits nothing."""

    def __post_init__(self) -> None:
        if self.emit is not None:
            _must_be_among("kind of event", self.emit, list(KINDS))
            for name in self.fields.source if self.fields and isinstance(self.fields.source, dict) else ():
                _must_be_among(f"{self.emit} field", name, list(KINDS[self.emit].__struct_fields__))

    @cached_property
    def labels(self) -> list[tuple[str, Template]]:
        names = ("session", "key", "actor", "call", "parent")
        return [(name, value) for name in names if (value := getattr(self, name))]


class Mapping(Rule, kw_only=True):
    name: str
    title: str = ""
    aliases: list[str] = []
    detect: Template
    """True for at least one of the first records of a file in this format."""
    fallback: bool = False
    """Try it last: other formats are special cases of this one."""
    standalone: Template | None = None
    """True for a record that is a whole session, under an id that someone else may have chosen too."""
    companions: str | None = None
    """A glob for the files that belong with this one, in which `{stem}` is its name without the ending."""
    locations: list[str] = []
    """Globs for where the agent keeps its logs."""
    sql: dict[str, str] = {}
    """For a database, the queries whose rows are the records. Each row has its query's name under `query`."""
    reader: str | None = None
    """A module in `readers` that reshapes the records before the rules see them."""
    settled: bool = False
    """The agent never restates a step, so a later record under the same key that says otherwise is a rewrite."""
    unordered: bool = False
    """Records come in any order, and their times place them."""
    abridged: Template | None = None
    """True for a record of a form that tells less than the agent's own log, which is shown instead if both are read."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.companions and Path(self.companions).anchor:
            raise ValueError("`companions` must be relative to the log's folder")
        if self.reader is not None:
            _must_be_among("reader", self.reader, [path.stem for path in _READERS.glob("[!_]*.py")])

    @property
    def digest(self) -> str:
        """Changes when the rules do."""
        return stable_id(msgspec.to_builtins(self, enc_hook=lambda value: repr(value.source)))

    def reshape(self, records: Iterator[Record], source: str, store: Store) -> Iterator[Record]:
        reader = self.reader and import_module(f"tachograph.ingest.readers.{self.reader}")
        return reader.read(records, Origin(self.name, source), store) if reader else records


def _must_be_among(what: str, name: object, known: list[str]) -> None:
    if name not in known:
        near = get_close_matches(str(name), known, 1)
        hint = f"did you mean {near[0]!r}?" if near else f"the choices are {', '.join(sorted(known))}"
        raise ValueError(f"there is no {what} {name!r}; {hint}")


def load_mapping(path: Path) -> Mapping:
    """The expressions of a built-in mapping are checked by its tests; anyone else's are checked here."""
    built_in = path.parent == _BUILT_IN

    def value(_: type, source: Json) -> Template:
        made = Template(source)
        if not built_in:
            made.of  # noqa: B018 (compiles it)
        return made

    # The C loader is ten times as fast, but overflows its stack on deep nesting.
    loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader) if built_in else _PlainLoader
    try:
        if path.stat().st_size > _MAX_SIZE:
            raise ValueError("it is larger than 1 MB")
        return msgspec.convert(yaml.load(path.read_bytes(), loader), Mapping, dec_hook=value)
    except (yaml.YAMLError, msgspec.ValidationError, ValueError, RecursionError) as error:
        raise TachographError(f"{path} is not a valid mapping: {_explain(error)}") from None


def _explain(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    cause = " ".join(str(error).split())
    unknown = re.search(r"unknown field `(\w+)`", cause)
    near = unknown and get_close_matches(unknown[1], Mapping.__struct_encode_fields__, 1)
    return f"{cause}; did you mean {near[0]!r}?" if near else cause


class _PlainLoader(yaml.SafeLoader):
    """Refuses aliases, with which a small file can hold billions of rules, and a key given twice, which hides one."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise ValueError(f"line {self.line + 1} has an alias, which mappings do not allow")
        return super().compose_node(parent, index)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen: set[str] = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise ValueError(f"line {key.start_mark.line + 1} repeats the key {key.value!r}")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def mapping_files() -> list[Path]:
    """The user's own come first, so that one can replace a built-in mapping of its name."""
    return [*sorted((home() / "mappings").glob("*.y*ml")), *sorted(_BUILT_IN.glob("*.yaml"))]


def mappings() -> list[Mapping]:
    """In the order in which to try them."""
    by_name: dict[str, Mapping] = {}
    for path in mapping_files():
        mapping = _built_in(path) if path.parent == _BUILT_IN else load_mapping(path)
        by_name.setdefault(mapping.name, mapping)
    return list(by_name.values())


_built_in = cache(load_mapping)


def find_mapping(text: str) -> Mapping:
    """By a format's name, or the path of a mapping file."""
    if text.lower().endswith((".yaml", ".yml")):
        return load_mapping(Path(text).expanduser())
    files = mapping_files()
    if (own := _BUILT_IN / f"{text}.yaml") in files and files[0].parent == _BUILT_IN:
        return _built_in(own)  # None of the user's can replace it, so the others need not be read.
    known = {name.lower(): mapping for mapping in mappings() for name in (*mapping.aliases, mapping.name)}
    try:
        _must_be_among("format", text.lower(), list(known))
    except ValueError as error:
        raise TachographError(str(error)) from None
    return known[text.lower()]
