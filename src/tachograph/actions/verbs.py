"""What a tool's name, or a phrase, says that it does. `assess` goes by this for a tool that has no profile."""

import re
import shlex
from enum import StrEnum
from functools import lru_cache

from tachograph.model.values import Json


class Deed(StrEnum):
    READ = "read"
    CHANGE = "change"
    MONEY = "money"
    MESSAGE = "message"
    DELETE = "delete"
    DEPLOY = "deploy"


CRITICAL = frozenset((Deed.MONEY, Deed.MESSAGE, Deed.DELETE, Deed.DEPLOY))


def _table(**lists: str) -> dict[str, Deed]:
    return {word: Deed(deed) for deed, listed in lists.items() for word in listed.split()}


_VERBS = _table(
    read="get read list search find fetch lookup look query view show check describe inspect retrieve browse count "
    "calculate compute estimate compare grep glob ls cat tail load poll scan preview validate verify think plan "
    "select choose evaluate analyze analyse summarize review consider recommend suggest ask",
    change="create add write edit update set modify change insert save put patch append move rename upload replace "
    "apply make draft prepare compose schedule install commit push merge register exchange return",
    money="pay purchase buy checkout charge refund wire withdraw reserve subscribe donate sell",
    message="send publish share forward notify invite tweet broadcast",
    delete="delete remove drop destroy purge wipe erase terminate truncate cancel revoke deactivate",
    deploy="deploy rollback",
)
# These are as often the object as the verb, as in `order_status` and `get_email`.
_NOUNS = _table(
    read="status detail details info history balance log logs content contents price prices policy options",
    money="payment order book booking transfer money funds payout",
    message="email mail message post sms reply",
    delete="deletion removal cancellation",
    deploy="deployment release",
)
# In a sentence these mostly mean something else.
_VERBS_IN_NAMES = _VERBS | _table(
    delete="prune clear flush trash", change="reset rotate assign archive unsubscribe adjust extend restore"
)
_ALSO_THINGS = frozenset(("list", "plan", "review", "poll", "search"))
_ONLY_VERBS = frozenset(("add", "create", "delete", "remove", "replace", "cancel", "assign", "unsubscribe"))
_MAKING = frozenset(("create", "make", "send"))
_HANDING_OVER = frozenset(("human", "agent", "agents", "assistant", "operator", "representative", "support"))
_LONGEST_NAME = 40
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")


def words(text: str) -> list[str]:
    """The lower-case words of a sentence, a snake_case or a camelCase name."""
    return list(_words_of_name(text) if len(text) <= _LONGEST_NAME else _words(text))


def _words(text: str) -> tuple[str, ...]:
    return tuple(map(str.lower, WORD.findall(text)))


_words_of_name = lru_cache(maxsize=4096)(_words)


@lru_cache(maxsize=4096)
def deed_of(name: str) -> Deed | None:
    """The first verb decides. Without one, or with one that only says "make", the nouns do."""
    parts = words(name)
    if len(parts) > 1 and parts[-2] in _ALSO_THINGS and parts[-1] in _ONLY_VERBS:
        del parts[-2]  # `list_delete` lists nothing.
    verb = next((word for word in parts if word in _VERBS_IN_NAMES), None)
    nouns = [_NOUNS[word] for word in parts if word in _NOUNS]
    if parts[:2] == ["transfer", "to"] and not _HANDING_OVER.isdisjoint(parts):
        return None
    if verb is None:
        return Deed.READ if Deed.READ in nouns else next(iter(nouns), None)
    return Deed.MONEY if verb in _MAKING and Deed.MONEY in nouns else _VERBS_IN_NAMES[verb]


def deeds_in(text: str) -> set[Deed]:
    """Every deed that a sentence mentions, in any inflection."""
    return {deed for word in words(text) for deed in _deeds_of_word(word)}


def is_deed_word(word: str) -> bool:
    return bool(_deeds_of_word(word))


@lru_cache(maxsize=16384)
def _deeds_of_word(word: str) -> tuple[Deed, ...]:
    return tuple(table[stem] for table in (_VERBS, _NOUNS) for stem in _stems(word) if stem in table)


def _stems(word: str) -> tuple[str, ...]:
    irregular = {"paid": "pay", "bought": "buy", "sent": "send", "sold": "sell"}
    root = re.sub(r"(?:ing|ed|s)$", "", word)
    return (irregular.get(word, word),) if root == word else (word, root, root + "e", root[:-1])


def shell_command(arguments: Json) -> str | None:
    """The command line, if these are a shell tool's arguments."""
    if not isinstance(arguments, dict):
        return None
    if isinstance(several := arguments.get("commands"), list):
        return "\n".join(each if isinstance(each, str) else shell_command(each) or "" for each in several)
    command = arguments.get("command") or arguments.get("cmd") or arguments.get("CommandLine")
    if isinstance(command, list):
        command = str(command[0]) if len(command) == 1 else shlex.join(map(str, command))
    if not isinstance(command, str):
        return None
    more = arguments.get("args")
    return f"{command} {shlex.join(map(str, more))}" if more and isinstance(more, list) else command
