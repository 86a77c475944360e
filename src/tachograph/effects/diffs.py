"""Hunks, from a call, a patch or from the text before and after."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from tachograph.actions.arguments import structured
from tachograph.model.calls import Call
from tachograph.model.values import Json

_HEADER = re.compile(r"@@(?: -\d+(?:,\d+)? \+(\d+))?")
_OLD = re.compile(r"old_?(?:str|string|text|content)?|search|original", re.I)
_NEW = re.compile(r"new_?(?:str|string|text|content|source)?|replace(?:ment)?|content|contents|file_?text", re.I)
_LONGEST_DIFFED = 2000


class Hunk(NamedTuple):
    lines: tuple[str, ...]
    """Each starts with its sign: `-`, `+` or a space."""
    start: int | None = None
    """The number of its first line in the changed file, where that is known."""

    @property
    def removed(self) -> tuple[str, ...]:
        return tuple(line[1:] for line in self.lines if line[0] == "-")

    @property
    def added(self) -> tuple[str, ...]:
        return tuple(line[1:] for line in self.lines if line[0] == "+")


def lines_of(text: str) -> list[str]:
    """As git counts them. `str.splitlines` also breaks at form feeds and the like."""
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


def hunks_of_call(call: Call, patch: str, content: str | None) -> tuple[Hunk, ...]:
    """Those of one file, given its part of a patch or its whole content. Empty where the call does not show them."""
    recorded = _detail(call).get("structuredPatch")
    if isinstance(recorded, list) and (hunks := tuple(filter(None, map(_recorded_hunk, recorded)))):
        return hunks
    if patch:
        return tuple(hunks_of_patch(patch))
    if content is not None:
        before = _detail(call).get("originalFile")
        return tuple(hunks_between(before if isinstance(before, str) else "", content, whole=True))
    return tuple(hunk for old, new in _replacements(structured(call.arguments)) for hunk in hunks_between(old, new))


def tells_what_it_replaced(call: Call) -> bool:
    return bool({"structuredPatch", "originalFile"} & _detail(call).keys())


def hunks_of_patch(patch: str) -> Iterator[Hunk]:
    """One file's part of a unified diff, or of Codex's kind of patch, whose `@@` lines have no numbers."""
    blocks: list[tuple[list[str], int | None]] = [([], None)]
    for line in lines_of(patch):
        if header := _HEADER.match(line):
            blocks.append(([], int(header[1]) if header[1] else None))
        elif line.startswith(("*** End Patch", "diff --git")):
            break
        elif line[:1] in ("+", "-", " ") or (not line and blocks[-1][0]):
            blocks[-1][0].append(line or " ")
    if len(blocks) > 1 and blocks[0][0][:1] and blocks[0][0][0].startswith("--- "):
        del blocks[0]
    return (Hunk(tuple(lines), start) for lines, start in blocks if any(line[0] != " " for line in lines))


def hunks_between(old: str, new: str, *, whole: bool = False, context: int = 3) -> Iterator[Hunk]:
    """`whole`: they are the whole file, so the lines' numbers are known."""
    before, after = lines_of(old), lines_of(new)
    if max(len(before), len(after)) > _LONGEST_DIFFED:  # Matching lines takes quadratic time.
        yield Hunk((*_signed("-", before), *_signed("+", after)), 1 if whole else None)
        return
    for group in SequenceMatcher(None, before, after).get_grouped_opcodes(context):
        lines: list[str] = []
        for kind, start, stop, first, last in group:
            if kind == "equal":
                lines += _signed(" ", after[first:last])
            else:
                lines += _signed("-", before[start:stop]) + _signed("+", after[first:last])
        yield Hunk(tuple(lines), group[0][3] + 1 if whole else None)


def _signed(sign: str, lines: list[str]) -> list[str]:
    return [sign + line for line in lines]


def _detail(call: Call) -> dict[str, Json]:
    detail = call.result.detail if call.result else None
    return detail if isinstance(detail, dict) else {}


def _recorded_hunk(hunk: Json) -> Hunk | None:
    """One of Claude Code's `structuredPatch`."""
    if not isinstance(hunk, dict) or not isinstance(hunk.get("lines"), list):
        return None
    lines = tuple(line for line in map(str, hunk["lines"]) if line.startswith(("+", "-", " ")))
    return Hunk(lines, start if isinstance(start := hunk.get("newStart"), int) else None)


def _replacements(arguments: Json) -> Iterator[tuple[str, str]]:
    if isinstance(arguments, dict):
        texts = {name: text for name, text in arguments.items() if isinstance(text, str)}
        old, new = (next((texts[name] for name in texts if side.fullmatch(name)), "") for side in (_OLD, _NEW))
        if old or new:
            yield old, new
        for edit in edits if isinstance(edits := arguments.get("edits"), list) else ():
            yield from _replacements(edit)
