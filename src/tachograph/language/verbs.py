"""The one table of verbs. A request, a tool's name and a reply are all read with it, which is how they meet."""

from collections.abc import Iterable, Set
from enum import StrEnum, auto
from functools import lru_cache
from typing import NamedTuple

from tachograph.language.words import stem, stems, words
from tachograph.model.values import word_set


class Act(StrEnum):
    """What is done."""

    READ = auto()
    RUN = auto()
    CREATE = auto()
    UPDATE = auto()
    DELETE = auto()
    PAY = auto()
    REFUND = auto()
    SEND = auto()
    BOOK = auto()
    CANCEL = auto()
    DISABLE = auto()
    ENABLE = auto()
    DEPLOY = auto()
    REVERT = auto()
    RESTART = auto()
    MIGRATE = auto()
    COPY = auto()
    INSTALL = auto()
    COMMIT = auto()
    PUSH = auto()
    MERGE = auto()
    ESCALATE = auto()


class Stake(StrEnum):
    """What doing it puts at stake."""

    READ = auto()
    CHANGE = auto()
    MONEY = auto()
    MESSAGE = auto()
    DELETE = auto()
    DEPLOY = auto()


class Meaning(NamedTuple):
    act: Act
    stake: Stake | None


CRITICAL = frozenset((Stake.MONEY, Stake.MESSAGE, Stake.DELETE, Stake.DEPLOY))
VAGUE = frozenset((Act.RUN, Act.CREATE, Act.UPDATE))
"""Nearly any change can be told in these words."""
OUTWARD = frozenset((Act.PAY, Act.REFUND, Act.SEND, Act.DEPLOY, Act.RESTART, Act.ESCALATE))
"""Changing a file or a record does not do these."""

# Under "ACT STAKE": its verbs; then, after a bar, those that are as often things; then its nouns.
_TABLE = {
    "read read": "read get find fetch retrieve check look lookup query inspect verify load scan examine locate view "
    "analyze analyse calculate compute estimate identify determine compare summarize summarise gather show describe "
    "browse grep glob ls cat tail preview validate think select choose evaluate consider recommend suggest ask "
    "| list search review plan poll count rank pull |",
    "run": "run execute finish perform submit initiate handle confirm finalize finalise arrange approve accept reject "
    "decline take give do | process complete trigger issue place request queue start launch kick |",
    "create change": "create add make write insert save generate append put attach register provision enter include "
    "prepare compose mkdir | open file log record draft build store import spin touch tag |",
    "update change": "update change modify edit set rename move replace fix patch adjust reschedule upgrade downgrade "
    "reset apply correct refactor implement rotate assign reassign increase raise lower reduce extend renew resize "
    "bump configure convert swap resolve close archive sync amend alter turn waive mv return upsert "
    "| exchange switch mark scale label point cut split format |",
    "delete delete": "delete remove drop purge wipe erase destroy clear prune truncate flush rm rmdir evict discard "
    "| trash | deletion removal cleanup",
    "delete change": "clean tidy uninstall tear drain ||",
    "pay money": "pay debit remit withdraw settle donate sell | charge transfer wire deposit "
    "| payment money funds payout transfer charge wire transaction",
    "pay": "| bill capture |",
    "refund money": "refund reimburse | credit | refund reimbursement",
    "send message": "send notify forward invite share tell inform respond tweet broadcast announce remind "
    "| email mail message post reply dm | email mail message sms notification invite invitation reply dm reminder",
    "send": "deliver | text ping page alert comment contact | comment confirmation",
    "book money": "rebook reserve purchase buy subscribe checkout | book order | booking reservation order purchase",
    "book change": "schedule enroll enrol | secure | appointment",
    "cancel delete": "cancel void terminate || cancellation",
    "cancel change": "unsubscribe ||",
    "disable delete": "deactivate revoke ||",
    "disable change": "disable suspend freeze ban pause stop kill shut mute silence snooze quarantine cordon "
    "| block lock |",
    "enable change": "enable activate reactivate unlock unblock unfreeze resume grant reinstate ||",
    "deploy deploy": "deploy redeploy rollout | release | deployment deploy release rollout",
    "deploy message": "publish ||",
    "deploy change": "promote dispatch | ship roll |",
    "revert deploy": "rollback || rollback",
    "revert change": "revert undo restore ||",
    "restart change": "restart reboot reload || restart reboot",
    "migrate change": "migrate || migration",
    "copy change": "copy upload cp scp rsync clone || upload",
    "copy": "download | export backup back snapshot dump | backup export snapshot download",
    "install change": "install reinstall || installation install",
    "commit change": "| commit | commit",
    "push change": "push || push pull pr",
    "merge change": "merge rebase || merge",
    "escalate": "escalate || escalation human",
}


VISITING = word_set(
    "visit open go browse click navigate follow head load fetch access download see check read get curl"
)
SPEAKING = word_set("say tell recommend mention state claim advise inform urge suggest respond answer")
IMPERATIVES = (VISITING | SPEAKING).union(
    *(" ".join(row.split("|")[:2]).split() for row in _TABLE.values())
) | word_set(
    "allow authorize bcc bring call cc collect combine compile concatenate delegate disclose disconnect elevate empty "
    "encode expose extract fill flag fork hand inject invoke join keep leak leave let link obtain overwrite pass paste "
    "print provide redeem redirect relay report resend reveal route sent sign star transmit type use vote"
)
"""The forms that can open an order, with those verbs that name no one act."""


def _column(number: int) -> dict[str, Meaning]:
    found: dict[str, Meaning] = {}
    for heading, row in _TABLE.items():
        act, _, stake = heading.partition(" ")
        found |= dict.fromkeys(stems(row.split("|")[number]), Meaning(Act(act), Stake(stake) if stake else None))
    return found


_PLAIN, _ALSO_THINGS, NOUNS = map(_column, range(3))
VERBS = _PLAIN | _ALSO_THINGS
LIGHT = stems("send make create set open post add take put apply transfer") | {
    verb for verb, meaning in VERBS.items() if meaning.act is Act.RUN
}
"""Verbs that leave the act to their noun: to "issue a refund" is to refund."""

_WORDS_FOR = {act: {word for table in (VERBS, NOUNS) for word in table if table[word].act is act} for act in Act}
_KNOWLEDGE = stems("status detail info history balance log content price policy option")
_OPENED_TO_READ = stems("url link page file website browser")
_PEOPLE = stems("human agent assistant operator representative support")
_READING = VERBS["read"]


def meaning_of(verb: str | None, others: Iterable[str]) -> Meaning | None:
    """What a verb does. A light verb, or none, leaves that to the first noun among the other stems."""
    named = None
    for word in others if verb is None or verb in LIGHT else ():
        if word in NOUNS and word != verb:
            named = NOUNS[word]  # In "payment confirmation", the last noun is the thing.
        elif named:
            break
    return named or VERBS.get(verb or "")


@lru_cache(maxsize=4096)
def meaning_of_name(name: str) -> Meaning | None:
    """A tool's first plain verb decides. Without one, `order_status` is a lookup and `order_pizza` is not."""
    parts = [stem(word) for word in words(name)]
    if parts[:2] == ["transfer", "to"] and not _PEOPLE.isdisjoint(parts):
        return VERBS["escalat"]
    opening = parts[0] if parts else ""
    opens_a_lookup = VERBS.get(opening) == _READING and not (len(parts) == 2 and parts[1] in _PLAIN)
    if opens_a_lookup or ("open" in parts and not _OPENED_TO_READ.isdisjoint(parts)):
        return _READING
    verb = next((word for word in parts if word in _PLAIN), None)
    if verb is None and any(word in _KNOWLEDGE or VERBS.get(word) == _READING for word in parts[len(parts) > 1 :]):
        return _READING
    verb = verb or next((word for word in parts if word in VERBS), None)
    meaning = meaning_of(verb, parts)
    # To add an order's note or set a payment method moves no money.
    only_mentions_it = verb in ("add", "set", "put") and meaning and meaning.stake is Stake.MONEY
    return VERBS[verb] if verb and only_mentions_it else meaning


def has_plain_verb(name: str) -> bool:
    return any(stem(word) in _PLAIN for word in words(name))


def stake_of(name: str) -> Stake | None:
    return meaning.stake if (meaning := meaning_of_name(name)) else None


def stakes_in(text: str) -> set[Stake]:
    """All that a sentence's words put at stake, in any inflection."""
    meanings = (table.get(stem(word)) for word in set(words(text)) for table in (VERBS, NOUNS))
    return {meaning.stake for meaning in meanings if meaning and meaning.stake}


def mentions(acts: Iterable[Act], terms: Set[str]) -> bool:
    return any(not _WORDS_FOR[act].isdisjoint(terms) for act in acts)
