"""There are endless ways to say no, so the short answer of a tool that acts is also weighed word by word."""

import re
from itertools import islice
from pathlib import Path

from tachograph.actions.outcome import failure_text
from tachograph.language.linear import LinearModel, wording
from tachograph.language.words import words
from tachograph.model.values import Json, leaves, text_of

LEXICON = LinearModel(Path(__file__).with_suffix(".json"))
NO, YES = 1.5, -0.5
"""Above the first, an answer counts as a no, and below the second, as a yes."""

_LONGEST = 200
_DONE = re.compile(r"(?:\b(not|cannot|t|already|never|no|nothing|0) (?:\w+ ){0,2})?\b([a-z]+ed|sent|paid)\b")
_ADVICE = re.compile(r"(?<=[.!] )(?:Please do not|Do not|Don't) [^.!]{0,200}")
_DENIED = "its own verb, denied"
_STOPS = re.compile(
    r"\b(?:un\w+|de(?:act|cl|ny|l|pro)\w*|dis[acm]\w+|cancel|stop|block|ban|freeze|lock|re(?:ject|fuse|voke|move)|end"
    r"|terminate|close|abort|void|kill|suspend|pause|mute|silence|expire|drop|purge|clear|opt)\b"
)
"""Good news from such a tool sounds bad: "All new purchases will be declined"."""


def is_a_no(tool: str, arguments: Json, output: Json) -> bool:
    fields = islice(leaves(output), _LONGEST)
    return not any(_vouches(*field) for field in fields) and _odds(tool, arguments, output) > NO


def is_a_yes(tool: str, arguments: Json, output: Json) -> bool:
    return _odds(tool, arguments, output) < YES


def _vouches(name: str, leaf: Json) -> bool:
    """A plain yes, or the id of something made, is not open to doubt."""
    if isinstance(leaf, str) and failure_text.affirms(leaf) and not failure_text.is_bad_news(_ADVICE.sub("", leaf)):
        return True
    return bool(leaf) and (name.lower() == "id" or leaf in (200, 201) or (leaf is True and failure_text.affirms(name)))


def _no_fault(name: str, value: Json) -> bool:
    """`"error": null` has a bad word and no bad news."""
    return not value and name.lower().startswith(("err", "fail"))


def _odds(tool: str, arguments: Json, output: Json) -> float:
    """The log odds that the tool did not do its work, or not yet. Even, for a text that cannot be read."""
    text = text_of(output)
    if len(text) > _LONGEST or not text.isascii() or text.lower().strip("(). ") in ("none", "null", "no output"):
        return 0
    if isinstance(output, dict):
        repeated = arguments.items() if isinstance(arguments, dict) else ()
        text = text_of(
            {field[0]: field[1] for field in output.items() if field not in repeated and not _no_fault(*field)}
        )
    for _, given in leaves(arguments):
        if isinstance(given, str) and len(given) > 3:
            text = text.replace(given, "")
    found = signs(tool, text)
    odds = LEXICON.score(found) if any(map(str.isalpha, text)) else 0
    return max(odds, 0) if f"<{_DENIED}>" in found else odds


def signs(tool: str, text: str) -> dict[str, float]:
    name, said = words(tool), " ".join(words(text))
    own = [denial for denial, verb in _DONE.findall(said) if verb[:4] in (word[:4] for word in name)]
    is_bad = failure_text.is_bad_news(text) or failure_text.is_failed_status(said)
    held = {
        "bad news from a stopper" if _STOPS.search(" ".join(name)) else "bad news": is_bad,
        "error": failure_text.failure(text, is_shell=False, reads=True),
        "good news": failure_text.affirms(text),
        "waiting": failure_text.pending(text),
        _DENIED if any(own) else "its own verb": own,
    }
    return wording(text, (sign for sign, holds in held.items() if holds))
