"""There are few ways to say yes and endless ways to say no, so a tool that acts is also read for the want of a yes."""

import re

from tachograph.actions.failure_text import affirms
from tachograph.actions.verbs import words
from tachograph.claims import cues
from tachograph.claims.values import Kind, values_of
from tachograph.claims.vocabulary import VAGUE, VERBS, Act, stem, terms
from tachograph.model.values import Json, leaves, text_of

_LONGEST = 120
_VERDICTS = re.compile(r"code|result|outcome|decision|reason|message|detail", re.I)
_UNDER_WAY = re.compile(r"\b(?:will|ll|(?:is|are) \w+ing)\b|^\w+ing\b")
_DEEDS = VERBS.keys() - cues.NO_DEED - cues.MISHAPS - {stem("take")}
_YES = terms("ok success done complete active live ready valid running sync effect now new good thank authorized")


def refusal(acts: frozenset[Act], arguments: Json, output: Json) -> str | None:
    """What it said in place of a yes: a remark or a code, with nothing made and nothing of the request repeated."""
    remark = ": ".join(_remarks(output))
    return remark if 0 < len(remark) < _LONGEST and not _is_a_yes(remark, acts, arguments) else None


def _remarks(output: Json) -> list[str]:
    if isinstance(output, str):
        return [output] if len(output) < _LONGEST and "\n" not in output.strip() and len(output.split()) > 3 else []
    if not isinstance(output, dict) or len(output) > 3:
        return []
    given = {name: leaf for name, leaf in output.items() if isinstance(leaf, str) and _VERDICTS.fullmatch(name)}
    is_explained = any(len(words(leaf)) > 1 or name == "reason" for name, leaf in given.items())
    made = (
        leaf is True or (name.lower().endswith("id") and leaf) or affirms(str(leaf)) for name, leaf in leaves(output)
    )
    return list(given.values()) if is_explained and not any(made) else []


def _is_a_yes(remark: str, acts: frozenset[Act], arguments: Json) -> bool:
    said = " ".join(words(remark))
    if not remark.isascii() or affirms(said) or cues.SUCCESS.search(said) or _UNDER_WAY.search(said):
        return True
    if terms(said) & _YES:
        return True
    if any(str(leaf).lower() in remark.lower() for _, leaf in leaves(arguments) if len(text_of(leaf)) > 1):
        return True
    is_made = " " in remark and any(value.kind is not Kind.NUMBER for value in values_of(remark))
    done = {VERBS[verb] for verb in map(stem, cues.PARTICIPLE.findall(said)) if verb in _DEEDS}
    return is_made or not done.isdisjoint(acts | VAGUE) or (bool(done) and " by " not in said)
