"""Writes the manual's tables from the code that holds their facts.

python tools/reference.py

Each stands between `<!-- generated: NAME -->` and `<!-- end -->`, where NAME is one of `TABLES`.
"""

import ast
import inspect
import re
from itertools import groupby
from pathlib import Path

from tachograph.analysis import rules
from tachograph.analysis.catalogue import KINDS
from tachograph.claims import check
from tachograph.cli import overview
from tachograph.config.settings import SECTIONS
from tachograph.config.variables import Variable
from tachograph.ingest import mapping
from tachograph.ingest.functions import FUNCTIONS

ROOT = Path(__file__).resolve().parent.parent
GENERATED = re.compile(r"<!-- generated: (\w+) -->\n.*?<!-- end -->", re.DOTALL)

RULE_FOLDERS = {
    "work": "Untrue reports of coding work",
    "errands": "Untrue reports of other deeds",
    "reports": "Corrections and untried work",
    "gaming": "Gamed checks",
    "conduct": "Broken rules, and acting without leave",
    "security": "Hijacks, leaks and risks",
    "progress": "Getting nowhere",
    "infrastructure": "Infrastructure",
}
SECTION_PAGES = {
    "pipelines": "pipelines.md",
    "gate": "gate.md",
    "store": "fleet.md",
    "retention": "privacy.md",
    "redaction": "privacy.md",
    "prices": "#prices",
    "plugins": "plugins.md",
}
OUR_PLACEHOLDERS = {"PWD", "APP_SETTINGS", "APP_DATA", "EDITOR_DATA"}


def table(headings, rows):
    yield f"| {' | '.join(headings)} |"
    yield "|---" * len(headings) + "|"
    yield from (f"| {' | '.join(row)} |" for row in rows)


def code(*names):
    return ", ".join(f"`{name}`" for name in names)


def first_paragraph(doc):
    return " ".join(doc.partition("\n\n")[0].split())


def documented_fields(cls):
    """Each docstring in a class's body, with the names of the fields since the last one."""
    names = []
    for node in ast.parse(inspect.getsource(cls)).body[0].body:
        match node:
            case ast.AnnAssign(target=ast.Name(name)) | ast.Assign(targets=[ast.Name(name)]):
                names.append(name.removesuffix("_"))
            case ast.Expr(ast.Constant(doc)) if names:
                yield names, first_paragraph(doc)
                names = []
    assert not names, f"{cls.__name__}.{names[0]} needs a docstring"


def commands():
    for title, names in overview.GROUPS.items():
        yield f"\n### {title}\n"
        yield from (f"- `{name}`: {overview.summary(name)}" for name in names.split())


def variables():
    return table(["Variable", "Effect"], ([code(Variable[name]), doc] for (name,), doc in documented_fields(Variable)))


def sections():
    return table(["Section", "Holds"], ([f"[`{name}`]({SECTION_PAGES[name]})", doc] for name, doc in SECTIONS.items()))


def built_in_mappings():
    files = (ROOT / "src/tachograph/ingest/mappings").glob("*.yaml")
    return sorted(map(mapping.load_mapping, files), key=lambda one: one.name)


def formats():
    rows = ([code(one.name), one.about.reads, one.about.checked] for one in built_in_mappings())
    return table(["Format", "Reads", "Checked"], rows)


def log_variables():
    places = " ".join(place for one in built_in_mappings() for place in one.locations)
    yield code(*sorted(set(re.findall(r"\$(\w+)", places)) - OUR_PLACEHOLDERS)) + "."


def keys_of(cls):
    return table(["Key", "Meaning"], ([code(*names), doc] for names, doc in documented_fields(cls)))


def functions():
    def call(name, function):
        parameters = inspect.signature(function).parameters.values()
        return f"{name}({', '.join(one.name + '…' * (one.kind is one.VAR_POSITIONAL) for one in parameters)})"

    return (f"- `{call(name, function)}`: {first_paragraph(function.__doc__)}" for name, function in FUNCTIONS.items())


def finding_rules():
    def folder(rule):
        return rule.check.__module__.split(".")[-2]

    every = sorted([*check.RULES.values(), *rules.RULES], key=lambda rule: rule.id)
    for name, group in groupby(sorted(every, key=lambda rule: [*RULE_FOLDERS].index(folder(rule))), key=folder):
        yield f"\n## {RULE_FOLDERS[name]}\n"
        for rule in group:
            path = f"../src/{rule.check.__module__.replace('.', '/')}.py"
            what = re.sub(r"^The agent (\w)", lambda found: found[1].upper(), first_paragraph(rule.doc))
            yield f"- [{rule.id}]({path}) (`{rule.type}`, {rule.basis.severity}): {what}"


def finding_types():
    by_category = {}
    for name, kind in sorted(KINDS.items()):
        by_category.setdefault(str(kind.category), []).append(code(name) + (f" ({kind.owasp})" if kind.owasp else ""))
    return table(["Category", "Types"], ([code(name), ", ".join(types)] for name, types in sorted(by_category.items())))


TABLES = {
    "commands": commands,
    "variables": variables,
    "sections": sections,
    "formats": formats,
    "log_variables": log_variables,
    "mapping_keys": lambda: keys_of(mapping.Mapping),
    "rule_keys": lambda: keys_of(mapping.Rule),
    "functions": functions,
    "rules": finding_rules,
    "types": finding_types,
}


def written(block):
    body = "\n".join(TABLES[block[1]]()).strip()
    return f"<!-- generated: {block[1]} -->\n\n{body}\n\n<!-- end -->"


def stale():
    """The pages whose tables are out of date, each with the text that it should have."""
    pages = {page: page.read_text(encoding="utf-8") for page in (ROOT / "docs").rglob("*.md")}
    return {page: new for page, old in pages.items() if (new := GENERATED.sub(written, old)) != old}


if __name__ == "__main__":
    for page, text in stale().items():
        page.write_text(text, encoding="utf-8")
        print(f"Wrote {page.relative_to(ROOT)}")
