"""Which files each of git's commands takes away, or puts back as they were."""

import os
from collections.abc import Set
from pathlib import Path
from typing import NamedTuple

from tachograph.actions.patterns import is_glob, words_of
from tachograph.actions.workspace.git import State

VERBS = ("reset", "checkout", "restore", "switch", "clean", "rm", "push", "worktree", "stash")
IN_INDEX = (State.STAGED, State.ADDED)
TRACKED = (*IN_INDEX, State.MODIFIED)

_EVERYWHERE = [":/"]


class Discarded(NamedTuple):
    states: tuple[State, ...]
    pathspecs: list[str]


def discarded(verb: str, operands: list[str], args: list[str], folder: Path) -> Discarded | None:
    words = words_of(args)
    forced = not words.isdisjoint(("-f", "--force", "--discard-changes"))
    after_dashes = args[args.index("--") + 1 :] if "--" in args else []
    settles_conflict = not words.isdisjoint(("--ours", "--theirs"))
    match verb:
        case "reset" if "--hard" in words:
            return Discarded(TRACKED, _EVERYWHERE)
        case "checkout" | "switch" if forced:
            return Discarded(TRACKED, after_dashes or _EVERYWHERE)
        case "checkout" if operands and not settles_conflict and words.isdisjoint(("-b", "-B", "--orphan")):
            first = operands[0]
            if first in after_dashes or is_glob(first) or os.path.lexists(folder / first):
                return Discarded((State.MODIFIED,), operands)
            # With a branch alone it switches to that, and git itself refuses to lose anything.
            return Discarded(TRACKED, operands[1:]) if operands[1:] else None
        case "restore" if operands and not settles_conflict:
            if words.isdisjoint(("--staged", "-S")):
                return Discarded((State.MODIFIED,), operands)
            return None if words.isdisjoint(("--worktree", "-W")) else Discarded(TRACKED, operands)
        case "clean" if forced and words.isdisjoint(("-n", "--dry-run")):
            untracked = () if "-X" in words else (State.UNTRACKED,)
            return Discarded((*untracked, *([State.IGNORED] if words & {"-x", "-X"} else [])), operands or ["."])
        case "rm" if forced and operands and "--cached" not in words:
            return Discarded(TRACKED, operands)
        case "worktree" if forced and operands[:1] == ["remove"]:
            return Discarded(tuple(State), ["."])
        case "stash" if after_dashes or operands[:1] in ([], ["push"], ["save"]):
            return Discarded(
                stashed(words), after_dashes or (operands[1:] if "push" in operands else []) or _EVERYWHERE
            )
    return None


def stashed(words: Set[str]) -> tuple[State, ...]:
    if words & {"-a", "--all"}:
        return tuple(State)
    return (*TRACKED, State.UNTRACKED) if words & {"-u", "--include-untracked"} else TRACKED
