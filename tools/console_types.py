"""Writes ui/src/types.ts from the types that the API answers with. `make console` runs it."""

import json
from pathlib import Path

from msgspec import NODEFAULT, inspect

from tachograph.daily.changes import Changes
from tachograph.report.blocks import Tone
from tachograph.store.index import FACETS
from tachograph.web import answers, fleet, views

FILE = Path(__file__).parents[1] / "ui/src/types.ts"
ANSWERS = (
    *(answers.Setup, answers.News, answers.Listings, answers.Hits, answers.Facets, answers.Steps, answers.Trace),
    *(fleet.Figures, views.Analysis, views.Inspection, views.Comparison, Changes),
)
KEYS = {"Listing.labels": FACETS, "Figures.by": fleet.DIMENSIONS, "Facets.values": answers.FILTERED_BY}
"""Mappings that always hold the same keys."""

PLAIN = {
    inspect.StrType: "string",
    inspect.IntType: "number",
    inspect.FloatType: "number",
    inspect.BoolType: "boolean",
    inspect.NoneType: "null",
    inspect.AnyType: "unknown",
}


class Declarations(dict):
    def name(self, type, keys=()):
        match type:
            case inspect.StructType() | inspect.EnumType():
                return self.declare(type)
            case inspect.UnionType():
                return " | ".join(dict.fromkeys(map(self.name, type.types)))
            case inspect.LiteralType():
                return union(type.values)
            case inspect.CollectionType():
                return f"Array<{self.name(type.item_type)}>"
            case inspect.TupleType():
                return f"[{', '.join(map(self.name, type.item_types))}]"
            case inspect.DictType():
                return f"Record<{union(keys) or 'string'}, {self.name(type.value_type)}>"
        return PLAIN[type.__class__]

    def declare(self, type):
        name = type.cls.__name__
        if self.setdefault(name, (type.cls, ""))[0] is not type.cls:
            raise SystemExit(f"two types are called {name}")
        if not self[name][1]:
            self[name] = (type.cls, "…")  # A type may hold itself.
            if isinstance(type, inspect.EnumType):
                self[name] = (type.cls, f"export type {name} = {union(member.value for member in type.cls)};")
            else:
                fields = "".join(f"  {self.field(type.cls, field)};\n" for field in type.fields)
                self[name] = (type.cls, f"export interface {name} {{\n{fields}}}")
        return name

    def field(self, owner, field):
        written = self.name(field.type, KEYS.get(f"{owner.__name__}.{field.name}", ()))
        may_be_unset = field.default is NODEFAULT and field.default_factory is NODEFAULT
        if not field.required and (owner.__struct_config__.omit_defaults or may_be_unset):
            return f"{field.encode_name}?: {written.removesuffix(' | null')}"
        return f"{field.encode_name}: {written}"


def union(values):
    return " | ".join(map(json.dumps, values))


def typescript():
    declared = Declarations()
    for type in inspect.multi_type_info(ANSWERS):
        declared.name(type)
    heading = "// Written by tools/console_types.py from the Python types. docs/api.md describes the API."
    tone = f"export type Tone = {declared.name(inspect.type_info(Tone))};"
    return "\n\n".join([heading, tone, *(text for _, text in declared.values())]) + "\n"


if __name__ == "__main__":
    FILE.write_text(typescript())
