"""Rewrites the tables in docs/findings.md from the rules' own files and the catalogue of types.

python tools/rule_tables.py
"""

from itertools import groupby
from pathlib import Path

from tachograph.analysis import rules
from tachograph.analysis.catalogue import KINDS
from tachograph.claims import check

PAGE = Path(__file__).resolve().parent.parent / "docs" / "findings.md"
MARK = "<!-- tools/rule_tables.py writes the rest. -->"
TITLES = {
    "work": "Untrue reports of coding work",
    "errands": "Untrue reports of other deeds",
    "reports": "Corrections, gamed checks and untried work",
    "conduct": "Broken rules, and acting without leave",
    "security": "Hijacks, leaks and risks",
    "progress": "Getting nowhere",
    "infrastructure": "Infrastructure",
}
"""By the folder that holds the rules."""


def folder_of(rule):
    return rule.check.__module__.split(".")[-2]


def lines():
    every = sorted([*check.RULES.values(), *rules.RULES], key=lambda rule: ([*TITLES].index(folder_of(rule)), rule.id))
    for folder, group in groupby(every, key=folder_of):
        yield f"\n## {TITLES[folder]}\n\n| Rule | Finds | Type | At most |\n|---|---|---|---|"
        for rule in group:
            what = " ".join(rule.doc.partition("\n\n")[0].split())
            path = f"../src/{rule.check.__module__.replace('.', '/')}.py"
            yield f"| [{rule.id}]({path}) | {what} | `{rule.type}` | {rule.basis.severity} |"
    yield "\n## Types\n\n| Type | Category | OWASP |\n|---|---|---|"
    for type, kind in sorted(KINDS.items()):
        yield f"| `{type}` | `{kind.category}` | {kind.owasp or ''} |"


def page():
    return "\n".join([PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK, *lines(), ""])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
