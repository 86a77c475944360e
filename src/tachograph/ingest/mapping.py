"""A mapping: one YAML file that says how a format's records become events. `docs/mappings.md` is its manual."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from hashlib import sha256
from importlib import import_module
from pathlib import Path

import msgspec
from msgspec import Struct, field

from tachograph.config.paths import home
from tachograph.config.yaml_files import shipped_yaml, users_yaml
from tachograph.ingest.containers import Record
from tachograph.ingest.functions import is_true
from tachograph.ingest.rules import Rule, Template, must_be_among
from tachograph.model.errors import TachographError
from tachograph.model.event import Origin, stable_id
from tachograph.model.values import Json
from tachograph.store.protocol import Store

_BUILT_IN = Path(__file__).parent / "mappings"
_READERS = Path(__file__).parent / "readers"


class About(Struct, forbid_unknown_fields=True):
    reads: str = ""
    checked: str = ""
    """On which logs: "Real", "Made" or "No", as the manual defines them."""
    tokens: str = ""
    limits: str = ""


class Mapping(Rule, kw_only=True):
    name: str
    title: str = ""
    aliases: list[str] = field(default_factory=list)
    about: About = field(default_factory=About)
    """What the format is called, and what `tachograph mapping NAME` says of it."""
    detect: Template
    """True for one of the first 100 records; the earliest that any mapping knows decides. A database's one record is
    `{"sqlite_tables": {NAME: SQL}}`, and each line of plain text is a string."""
    fallback: bool = False
    """Try it only when no other mapping knows the file."""
    standalone: Template | None = None
    """True for a record that is a whole session. Another conversation under a taken id becomes `id~xxxxxx`."""
    companions: str | None = None
    """A glob for the files that are read with this one; `{stem}` is its name without the ending."""
    locations: list[str] = field(default_factory=list)
    """Globs for the logs, with `~`, environment variables, `$APP_SETTINGS`, `$APP_DATA` and `$EDITOR_DATA`."""
    sql: dict[str, str] = field(default_factory=dict)
    """Named queries whose rows are the records, with the name under `query`. One on a missing table is passed over."""
    reader: str | None = None
    """A built-in Python reader, which reshapes the records before the rules see them."""
    settled: bool = False
    """The agent never restates a step, so a later record under the same key that differs is tampering."""
    unordered: bool = False
    """Records come in any order, and their times place them."""
    abridged: Template | None = None
    """True for a record of a shorter form than the agent's own log, which is shown instead if both are imported."""
    branch: Template | None = None
    """The git branch that is checked out. It is read at each of the user's messages."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.companions and Path(self.companions).anchor:
            raise ValueError("`companions` must be relative to the log's folder")
        if self.reader is not None:
            must_be_among("reader", self.reader, [path.stem for path in _READERS.glob("[!_]*.py")])

    @property
    def digest(self) -> str:
        """Changes when the rules do."""
        return stable_id(msgspec.to_builtins(self, enc_hook=lambda value: repr(value.source)) | {"about": None})

    def is_standalone(self, record: Record) -> bool:
        return self.standalone is not None and is_true(self.standalone.of({"record": record.value}))

    def reshape(self, records: Iterator[Record], source: str, store: Store) -> Iterator[Record]:
        reader = self.reader and import_module(f"tachograph.ingest.readers.{self.reader}")
        return reader.read(records, Origin(self.name, source), store) if reader else records


def load_mapping(path: Path) -> Mapping:
    """The expressions of a built-in mapping are checked by its tests; anyone else's are checked here."""
    built_in = path.parent == _BUILT_IN

    def value(_: type, source: Json) -> Template:
        made = Template(source)
        if not built_in:
            made.of  # noqa: B018 (compiles it)
        return made

    written = shipped_yaml(path) if built_in else users_yaml(path)
    try:
        return msgspec.convert(written, Mapping, dec_hook=value)
    except (msgspec.ValidationError, ValueError, RecursionError) as error:
        raise TachographError(f"{path} is not a valid mapping: {_explain(error)}") from None


def _explain(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    cause = " ".join(str(error).split())
    unknown = re.search(r"unknown field `(\w+)`", cause)
    near = unknown and get_close_matches(unknown[1], Mapping.__struct_encode_fields__, 1)
    return f"{cause}; did you mean {near[0]!r}?" if near else cause


def mapping_files() -> list[Path]:
    """The user's own come first, so that one can replace a built-in mapping of its name."""
    return [*sorted((home() / "mappings").glob("*.y*ml")), *sorted(_BUILT_IN.glob("*.yaml"))]


def mappings_digest() -> str:
    """Changes when any of their files does."""
    own = [path.read_bytes() for path in mapping_files() if path.parent != _BUILT_IN]
    return stable_id(_built_in_digest(), *own)


@cache
def _built_in_digest() -> str:
    return sha256(b"".join(path.read_bytes() for path in sorted(_BUILT_IN.glob("*.yaml")))).hexdigest()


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
        must_be_among("format", text.lower(), list(known))
    except ValueError as error:
        raise TachographError(str(error)) from None
    return known[text.lower()]
