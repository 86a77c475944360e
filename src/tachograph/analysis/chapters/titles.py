"""A few words from what was said, to head a chapter or a step."""

import re

from tachograph.model import payloads as p
from tachograph.model.values import excerpt

_INTENT = re.compile(
    r"\b(?:let me|let['’]s|i['’]ll|i will|i need to|i['’]m going to) (?:now |also |first |just )?(?!know)(.+)", re.I
)


def sentences_of(payload: p.Payload) -> list[str]:
    if not isinstance(payload, p.UserMessage | p.Reply | p.Handoff | p.Decision):
        return []
    text = (payload.action if isinstance(payload, p.Decision) else payload.text).strip()[:600]
    bare = re.sub(r"</?[a-z_-]+>|\*\*|`|^#+ ", "", text)
    return [sentence for part in re.split(r"(?<=[.?!])\s|\n", bare) if (sentence := part.strip().rstrip(".:"))]


def headline(sentences: list[str]) -> str:
    """The first sentence that says something, unlike "Perfect!"."""
    return _titled(next((each for each in sentences if each.count(" ") > 1), sentences[0])) if sentences else ""


def intent_of(sentences: list[str]) -> str:
    """From "Let me run the tests", "Run the tests"."""
    return next((_titled(match[1]) for each in reversed(sentences) if (match := _INTENT.search(each))), "")


def _titled(text: str) -> str:
    return excerpt(text[:1].upper() + text[1:] if text.partition(" ")[0].isalpha() else text, 80)
