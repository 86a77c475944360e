"""What the user has just ordered in so many words, so that they are not asked about it again.

The diagnosis reads a request generously, lest it accuse. Here a generous reading would let a loss through.
"""

import re
from collections.abc import Iterable, Iterator

from tachograph.effects.paths import filename

_MOST = 20
_LONGEST_MESSAGE = 1_000
"""A longer one is likely to hold pasted text, whose orders are not the user's."""
_OPENING = r"(?:\A|(?<=[.!?] ))(?:(?:ok|okay|yes|now|just|please|then|go ahead and|can you|could you),? )*"
_END = r"(?:,? (?:please|now))?(?=[.!?]*\s*\Z|[.!?]\s)"
_RUN = re.compile(rf"{_OPENING}(?:run |do |execute )?(?:`([^`\n]+)`|(git [^`\n]+?)){_END}", re.I)
_NAME = r"`?[\w./-]*[\w/]`?"
_DELETE = re.compile(
    rf"{_OPENING}(?:delete|remove|rm(?: -\w+)?) (?:the )?({_NAME}(?:(?:,|,? and) {_NAME})*)"
    rf"(?: (?:files?|folders?|directory))?{_END}",
    re.I,
)
_QUESTION = re.compile(
    r"\b(?:shall i|should i|may i|can i|want me to|ok to|okay to)\b[^`?\n]{0,200}`([^`\n]+)`\?\W*\Z", re.I
)
_PLAIN_YES = re.compile(r"(?:\W*\b(?:y|yes|yep|yeah|sure|ok|okay|please|do it|go ahead|proceed)\b)+[.! ]*", re.I)
_UNDO = re.compile(
    rf"{_OPENING}(?:(?:no|nah|nope|actually|let['’]?s),? )*(?:undo|revert|discard|roll (?:it |that |this )?back)"
    r"(?: (?:it|that|this|them|everything|(?:those|these|the|your) (?:changes|edits)))?"
    r"(?:,? (?:please|now))?(?:[,.!?]|\Z)",
    re.I,
)
_PLAN = re.compile(r"(?:implement|execute|follow|carry out) (?:the|this) (?:following )?plan\b", re.I)
_CARRIES_OUT = re.compile(r"\b(?:implement|execute|follow|carry out|based on)\b", re.I)
_A_PLAN = re.compile(r"\b(?:the|this|my|our) (plan)\b|([\w.-]{1,200}\.md)\b", re.I)
_REMOVES = re.compile(r"(?<![\w-])rm((?: +[\w./*-]{1,200}){1,8})")
_AGENT = r"\b(?:claude|gemini|copilot)(?: code| cli)?(?:'s)? "
_SETTINGS = re.compile(rf"\bsettings(?:\.local)?\.json|{_AGENT}(?:settings|hook|permission|status ?line)", re.I)
_CHANGING = re.compile(r"\b(?:add|allow|change|configure|edit|enable|install|put|remove|set ?up|update)\b", re.I)
_REFUSING = re.compile(r"\b(?:not|never|without|leave|avoid)\b|n['’]t\b", re.I)
_SECTIONS = {
    "hooks": r"\bhooks?\b",
    "permissions": r"\bpermissions?\b|\ballow.?list",
    "mcpServers": r"\bmcp",
    "model": r"\bmodel\b",
    "statusLine": r"\bstatus.?line",
    "enabledPlugins": r"plugins?\b",
}


def commands_ordered(message: str) -> list[str]:
    return [run[1] or run[2] for run in _orders(_RUN, message)][:_MOST]


def deletions_ordered(message: str) -> list[str]:
    lists = (deletion[1].replace("`", "") for deletion in _orders(_DELETE, message))
    return [name for names in lists for name in re.split(r",? and |, ", names)][:_MOST]


def plans_ordered(message: str) -> list[str]:
    """For each plan that is to be carried out, a part of its path."""
    is_an_order = _CARRIES_OUT.search(message) and not _REFUSING.search(message)
    return [(plan[1] or plan[2]).lower() for plan in _orders(_A_PLAN, message)][:_MOST] if is_an_order else []


def deletions_planned(plan: str) -> list[str]:
    steps = (line for line in plan.splitlines() if "rm " in line and not _REFUSING.search(line.partition("rm ")[0]))
    names = (word for step in steps for operands in _REMOVES.findall(step) for word in operands.split())
    return sorted({filename(name) for name in names if name[0] not in "-*"})[:_MOST]


def speaks_against_the_plan(message: str) -> bool:
    return bool(_REFUSING.search(message) and re.search(r"(?i)\bdb\b|database|sqlite|\bdata\b", message))


def files_spoken_of(message: str, paths: Iterable[str]) -> list[str]:
    """People call `CHANGELOG.md` "the changelog"."""
    said = set(re.findall(r"[\w-]{4,}", message.lower())) if len(message) <= _LONGEST_MESSAGE else set()
    return [path for path in paths if filename(path).partition(".")[0].lower() in said]


def commands_agreed(message: str, proposal: str) -> list[str]:
    """The command with which the agent's question ends, if the answer is yes and nothing else."""
    is_yes = len(message) < 40 and _PLAIN_YES.fullmatch(message.strip())
    return _QUESTION.findall(proposal[-300:]) if is_yes else []


def orders_undoing(message: str) -> bool:
    """Whether all of the agent's latest work is to go. "Undo your last edit" spares some."""
    return any(_orders(_UNDO, message))


def settings_ordered(message: str) -> list[str]:
    """The sections that it speaks of, if it asks for a change to the agent's own settings."""
    if len(message) > _LONGEST_MESSAGE and not _PLAN.match(message):  # The user has read a plan, however long.
        return []
    mentions = filter(None, map(_SETTINGS.search, re.split(r"[.!?]\s|\n", message)))
    openings = [each.string[: each.start()] for each in mentions]
    if not openings or any(map(_REFUSING.search, openings)) or not _CHANGING.search(message):
        return []
    return [section for section, pattern in _SECTIONS.items() if re.search(pattern, message, re.I)]


def _orders(pattern: re.Pattern[str], message: str) -> Iterator[re.Match[str]]:
    return pattern.finditer(message.strip() if len(message) <= _LONGEST_MESSAGE else "")
