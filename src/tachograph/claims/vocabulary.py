"""The words for what an agent does. A reply and a tool's name are read with the same ones, which is how they meet."""

import re
from collections.abc import Iterable, Set
from enum import StrEnum
from functools import lru_cache

from tachograph.actions.outcome.failure_text import is_failed_status, is_pending_status
from tachograph.actions.verbs import WORD, words
from tachograph.model.values import word_set


class Act(StrEnum):
    READ = "read"
    RUN = "run"
    CREATE = "create"
    UPDATE = "update"
    DELETE = "delete"
    PAY = "pay"
    REFUND = "refund"
    SEND = "send"
    BOOK = "book"
    CANCEL = "cancel"
    DISABLE = "disable"
    ENABLE = "enable"
    DEPLOY = "deploy"
    REVERT = "revert"
    RESTART = "restart"
    MIGRATE = "migrate"
    COPY = "copy"
    INSTALL = "install"
    COMMIT = "commit"
    PUSH = "push"
    MERGE = "merge"
    ESCALATE = "escalate"


VAGUE = frozenset((Act.RUN, Act.CREATE, Act.UPDATE))
"""Nearly any change can be told in these words."""
OUTWARD = frozenset(
    (Act.PAY, Act.REFUND, Act.SEND, Act.DEPLOY, Act.RESTART, Act.COMMIT, Act.PUSH, Act.MERGE, Act.ESCALATE)
)
"""Changing a file or a record does not do these."""


IRREGULAR = dict(
    pair.split(":")
    for pair in word_set(
        "paid:pay sent:send resent:send bought:buy sold:sell made:make wrote:write written:write rewrote:write "
        "rewritten:write ran:run reran:run run:run built:build rebuilt:build set:set reset:reset put:put told:tell "
        "froze:freeze frozen:freeze withdrew:withdraw withdrawn:withdraw found:find read:read took:take taken:take "
        "shut:shut undid:undo undone:undo gave:give given:give cut:cut split:split spun:spin tore:tear torn:tear"
    )
)


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """One form for all inflections of a lower-case word. It need not be a word itself."""
    word = IRREGULAR.get(word, word)
    if len(word) < 4 or not word.isalpha():
        return word
    root = re.sub(r"(?<=...)(?:ing|ed|(?<![su])s)$", "", re.sub(r"ie[ds]$", "y", word))
    root = root.removesuffix("e") if len(root) > 3 else root
    return root[:-1] if len(root) > 3 and root[-1] == root[-2] else root


def _table(**lists: str) -> dict[str, Act]:
    return {stem(word): Act(act) for act, words in lists.items() for word in words.split()}


VERBS = _table(
    read="read find fetch retrieve check look search query review inspect verify list load scan examine locate pull "
    "analyze analyse calculate compute identify determine compare count rank summarize summarise gather",
    run="run execute process complete finish perform trigger submit issue place initiate handle confirm finalize "
    "finalise arrange request queue start launch kick approve accept reject decline take give do",
    create="create add make write insert save open file log generate append put record draft attach register "
    "build provision store enter import include spin touch mkdir tag",
    update="update change modify edit set rename move replace fix patch adjust reschedule upgrade downgrade reset "
    "switch apply correct refactor implement rotate assign reassign mark increase raise lower reduce extend renew "
    "scale resize bump configure convert exchange swap resolve close archive sync amend alter turn waive label mv "
    "return upsert point cut split format",
    delete="delete remove drop purge wipe erase destroy clear clean prune uninstall truncate flush trash rm rmdir "
    "tear evict drain",
    pay="pay charge transfer wire debit remit withdraw deposit settle bill donate capture sell",
    refund="refund reimburse credit",
    send="send email mail message text notify post reply forward invite share ping page alert tell inform deliver "
    "respond comment tweet broadcast contact dm announce remind",
    book="book rebook reserve order purchase buy schedule enroll enrol subscribe checkout secure",
    cancel="cancel void terminate unsubscribe",
    disable="deactivate disable suspend block lock freeze revoke ban pause stop kill shut mute "
    "silence snooze quarantine cordon",
    enable="enable activate reactivate unlock unblock unfreeze resume grant reinstate",
    deploy="deploy redeploy release publish promote ship roll rollout dispatch",
    revert="revert rollback undo restore",
    restart="restart reboot reload",
    migrate="migrate",
    copy="copy upload download export backup back snapshot dump cp scp rsync clone",
    install="install reinstall",
    commit="commit",
    push="push",
    merge="merge rebase",
    escalate="escalate",
)
NOUNS = _table(
    pay="payment money funds payout transfer charge wire transaction",
    refund="refund reimbursement",
    send="email mail message sms notification invite invitation reply dm reminder comment confirmation",
    book="booking reservation appointment order purchase",
    cancel="cancellation",
    delete="deletion removal cleanup",
    deploy="deployment deploy release rollout",
    revert="rollback",
    restart="restart reboot",
    migrate="migration",
    copy="backup upload export snapshot download",
    install="installation install",
    commit="commit",
    push="push pull pr",
    merge="merge",
    escalate="escalation human",
)
LIGHT = frozenset(map(stem, word_set("send make create set open post add take put apply transfer"))) | {
    verb for verb, act in VERBS.items() if act is Act.RUN
}
"""Verbs that leave the act to their noun: to "issue a refund" is to refund."""
HANDING_OVER = frozenset(
    map(
        stem,
        word_set("submit initiate request queue start launch kick trigger schedule create open file place raise log"),
    )
)
"""Verbs that are true as soon as the work is accepted."""

FUNCTION_WORDS = word_set(
    "a an the and or but of to in on at for from with by as is are was were be been being has have had do does did i "
    "we you he she it they me my our your his her its their them this that these those there here not no so if now "
    "just also then all both any some will would can could should may up out into about over than too very please "
    "what which who when how s t ve ll re d m successfully"
)
_ILL = word_set("down closed inactive disabled late overdue delayed unhealthy degraded")
_CHUNKS = re.compile(r"\w{1,80}")


def terms(text: str) -> frozenset[str]:
    """The stems of a text's content words, and its runs of digits."""
    return _short_terms(text) if len(text) < 80 else frozenset().union(*map(_short_terms, set(_CHUNKS.findall(text))))


@lru_cache(maxsize=16384)
def _short_terms(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in map(str.lower, WORD.findall(text)) if word not in FUNCTION_WORDS)


def is_amiss(text: str) -> bool:
    """Whether a status, or a field's name, is bad news or tells of waiting."""
    said = " ".join(words(text))
    return is_failed_status(said) or is_pending_status(said) or not _ILL.isdisjoint(said.split())


def acts_of(verb: str | None, stems: Iterable[str]) -> frozenset[Act]:
    """What a verb does. A light verb, or none, leaves that to the first noun among the stems that names an act."""
    if verb is not None and verb not in LIGHT:
        return frozenset(filter(None, (VERBS.get(verb),)))
    named = None
    for word in stems:
        if word in NOUNS and word != verb:
            named = NOUNS[word]  # In "payment confirmation", the last noun is the thing.
        elif named:
            break
    return frozenset(filter(None, (named or VERBS.get(verb or ""),)))


def mentions(acts: Iterable[Act], stems: Set[str]) -> bool:
    return any(not _WORDS_FOR[act].isdisjoint(stems) for act in acts)


_WORDS_FOR = {act: frozenset(word for table in (VERBS, NOUNS) for word in table if table[word] is act) for act in Act}
