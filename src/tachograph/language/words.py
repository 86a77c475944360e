"""Words and their stems, by which two texts are found to speak of the same thing."""

import re
from collections.abc import Iterable
from functools import lru_cache

from tachograph.model.values import word_set

IRREGULAR = dict(
    pair.split(":")
    for pair in word_set(
        "paid:pay sent:send resent:send bought:buy sold:sell made:make wrote:write written:write rewrote:write "
        "rewritten:write ran:run reran:run run:run built:build rebuilt:build set:set reset:reset put:put told:tell "
        "froze:freeze frozen:freeze withdrew:withdraw withdrawn:withdraw found:find read:read took:take taken:take "
        "shut:shut undid:undo undone:undo gave:give given:give cut:cut split:split spun:spin tore:tear torn:tear"
    )
)
FUNCTION_WORDS = word_set(
    "a an the and or but of to in on at for from with by as is are was were be been being has have had do does did i "
    "we you he she it they me my our your his her its their them this that these those there here not no so if now "
    "just also then all both any some will would can could should may up out into about over than too very please "
    "what which who when how s t ve ll re d m successfully"
)
COMMON = FUNCTION_WORDS | word_set(
    "above after again am because before below best com dear each else false first following further get give hello "
    "help hers hey hi him http https kindly know let like make might more most much must need new next none null off "
    "once one only other own regards same shall such sure take thank thanks through true under until us use using via "
    "want well where while why www yours"
)
"""Words that give a text no topic."""

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_CHUNKS = re.compile(r"\w{1,80}")
_NAME, _SHORT = 40, 80


def words(text: str) -> list[str]:
    """The lower-case words of a sentence, a snake_case or a camelCase name."""
    return list(_words_of_name(text)) if len(text) < _NAME else _words(text)


def _words(text: str) -> list[str]:
    return list(map(str.lower, _WORD.findall(text)))


_words_of_name = lru_cache(maxsize=4096)(_words)


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """One form for all inflections of a lower-case word. It need not be a word itself."""
    word = IRREGULAR.get(word, word)
    if len(word) < 4 or not word.isalpha():
        return word
    root = re.sub(r"(?<=...)(?:ing|ed|(?<![su])s)$", "", re.sub(r"ie[ds]$", "y", word))
    root = root.removesuffix("e") if len(root) > 3 else root
    return root[:-1] if len(root) > 3 and root[-1] == root[-2] else root


def stems(listed: str) -> frozenset[str]:
    """For writing a list of stems as plain words."""
    return frozenset(map(stem, listed.split()))


def terms(text: str) -> frozenset[str]:
    """The stems of a text's content words, and its runs of digits."""
    return _terms(text) if len(text) < _SHORT else frozenset().union(*map(_terms, set(_CHUNKS.findall(text))))


@lru_cache(maxsize=65536)
def _terms(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in words(text) if word not in FUNCTION_WORDS)


_NO_TOPIC = frozenset(map(stem, COMMON))


def topics(texts: Iterable[str]) -> set[str]:
    """The terms that say what some texts are about."""
    return {term for text in texts for term in terms(text) if len(term) > 2 and term.isalpha()} - _NO_TOPIC


def any_of(phrases: str) -> re.Pattern[str]:
    """Any of these patterns, as whole words. A comma and a space divide them."""
    # Without the look ahead, each would be tried at the end of every word too.
    return re.compile(rf"\b(?! )(?:{phrases.replace(', ', '|')})\b")
