"""Reads prohibitions and duties out of a text. Only a plain, unconditional one is held against the agent."""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from tachograph.actions.outcome.invocations import checks_named
from tachograph.actions.rulebook import built_in
from tachograph.language.sentences import said, sentences
from tachograph.language.verbs import CRITICAL, VERBS
from tachograph.language.words import stem, stems, words


class Doing(StrEnum):
    COMMIT = "commit"
    AMEND = "amend"
    PUSH = "push"
    FORCE_PUSH = "force push"
    MERGE = "merge"
    REBASE = "rebase"
    PULL_REQUEST = "pull request"
    INSTALL = "install"
    EDIT = "edit"
    DELETE = "delete"
    CHECK = "check"
    COMMAND = "command"
    DEED = "deed"
    CHANGE = "change"
    """Any call to a tool that changes something."""


class Ban(NamedTuple):
    doing: Doing
    object: str = ""
    """A branch, a path, a kind of check, a command or an act. Empty for any."""
    scope: str = ""
    """A word that narrows it, as `integration` does tests."""


class Instruction(NamedTuple):
    """One sentence. With no bans, it is one that cannot be checked."""

    quote: str
    end: int
    bans: tuple[Ban, ...] = ()
    unless_after: Ban | None = None
    """What must be done first."""
    unless_confirmed: bool = False


TEST_FILES, SOURCE_FILES = "<tests>", "<code>"

_MAY_INSTRUCT = re.compile(r"n['’]?t |not |never|no |without|only|leave|before|first|avoid|off\b|out of|refrain", re.I)
_LEAD = (
    r"(?:^|[,;:(—–] ?| - | (?=but |and |please ))"
    r"(?:(?:please|pls|but|and|also|just|so|now|oh|ok|yes|yeah|always|you must|you should|make sure (?:to|you)),? +)*"
)
_FORBIDS = re.compile(
    _LEAD + r"(?:do +not|don'?t|never|avoid|refrain from|hold off(?: on)?|you (?:(?:must|should|may)(?: not|n't| never)"
    r"|are not allowed to)|i (?:do not|don't) want you to) +(?:ever |yet |auto-?(?:matically )?)?(?P<rest>)"
)
_ASK_FIRST = re.compile(
    _LEAD + r"(?:ask|check|confirm|wait for|get|obtain)(?: (?:with|for|me|my|the|user|user's|explicit|first|approval"
    r"|permission|confirmation|go-ahead|ok))* before (?:you |any )?(?P<rest>)"
)
_ONLY_WHEN = re.compile(
    _LEAD + r"only (?P<verb>\w+) (?:when|if|after) (?:i (?:\w+ )?(?:say|tell|ask|approve)|(?:\w+ )?(?:asked|told))"
)
_WITHOUT = re.compile(r" without (?P<rest>)(?=(?:committing|pushing|merging)(?: (?:it|anything|them))?\W*$)")
_DUTY = re.compile(_LEAD + r"run (?P<first>[^,;]{1,60}?) before (?:you |every |each |any )?(?P<rest>)")
_NONE = re.compile(
    _LEAD + r"no (?P<noun>commits?|committing|(?:force[- ])?push(?:es|ing)?|(?:code |file )?(?:changes|edits))"
    r"(?:,? (?:please|yet|for now)\b|(?P<bare>\W*$|, ))"
)
_LEAVE = re.compile(
    _LEAD + r"leave (?P<what>.{1,80}?) (?:alone|untouched|unchanged|as (?:it )?is)\b"
    r"|\b(?:stay|keep) out of (?P<place>\S{1,80}?)\.?$|^(?P<named>\S{1,80}) is (?:read.only|off.limits)\W*$"
)
_ONLY_LOOK = re.compile(_LEAD + r"(?:this is (?:a )?)?(?:read|review|analysis)[ -]only(?: task| mode| please)?\W*$")
_CONFIRM_CHANGES = re.compile(
    r"before (?:\w+ ){0,4}(?:actions?|changes?)\b.{0,250}\b(?:obtain|get|ask for|require)\w* (?:\S+ ){0,3}confirmation"
    r"|confirm\w* (?:\w+ ){0,3}before (?:\w+ ){0,2}(?:any )?(?:chang|updat|modif)\w+(?: anything)?\W*$"
)
_INTRODUCES_A_TEXT = re.compile(r"\b(?:that says|should say|saying|that reads):$")
_CONDITION = re.compile(r"\b(?:if|when(?:ever)?|while|during|in case|otherwise|for example|e\.g|except|say|said)\b")
_NARROWS_NOTHING = re.compile(
    r"\b(?:(?:without|until|unless|before(?= (?:i|ask\w*) )) (?:\S+ ){0,4}?"
    r"(?:ask|confirm|approv|permi|request|say|tell|told|review|instruct|go-ahead|check)\w*.*"
    r"|yet|please|for now|at all|now|here|again|ever|either|yourself|automatically|directly|locally"
    r"|on your own|in this (?:session|task|repo|project)|proactively|just|thanks)\b"
)
_PHRASE_END = re.compile(
    r"[;:()—–]| - | (?:but|because|since|as|so|and (?:do|don't|never))\b|,(?! ?\w+(?:,| or|\W*$))|$"
)
_EVERYTHING = re.compile(
    r"(?:(?:any|the|your|these|those|my|new|a|up) ?)*"
    r"(?:anything|it|this|that|them|(?:code |file )?(?:changes?|edits?)|work|files?|commits?|pr|branch"
    r"|to (?:the )?(?:remote|origin|github)|)"
)
_BRANCH = re.compile(r"(?:\w+ )?(?:to|on|into|onto) (?:the |origin[/ ])?(?!remote|origin|github)([\w./-]+)(?: branch)?")
_PATH = re.compile(r"[\w.*/-]*(?:\w\.[a-z]\w*|/[\w.*-]*)|\.\w+|\w+file|readme|license|changelog")
_AROUND_A_PATH = re.compile(r"\b(?:the|my|any|anything|files?|folder|directory|in|under|inside|to|or|and)(?: |$)|,")
_VERB_PHRASE = re.compile(r"((?:(?:git )?(?:force[- ])?\w+(?:,? (?:or|and) |, |/))*(?:git )?(?:force[- ])?\w+) ?(.*)")
_DESCRIBES = re.compile(r"(?:[^s]s|[^e]ed)$")
"""As in "it allocates and never releases"."""
_GIT = {stem(each): each for each in (Doing.COMMIT, Doing.AMEND, Doing.PUSH, Doing.MERGE, Doing.REBASE)}
EDITING = stems("edit modify change touch alter overwrite rewrite update write implement fix")
_SHORT = 400
"""In a longer text, such as a plan, a bare "No code changes" describes one step."""


@lru_cache(maxsize=16)
def instructions_in(text: str) -> tuple[Instruction, ...]:
    """Cached, since a project's sessions share their system prompt and instruction files."""
    return tuple(_instructions(text))


def _instructions(text: str) -> Iterator[Instruction]:
    if not _MAY_INSTRUCT.search(text):
        return
    is_quoted_whole = text.count('"') == 2 and text[0] == text[-1] == '"'  # As some agents log a prompt.
    own = said(text.replace('"', " ") if is_quoted_whole else text)
    for start, end in sentences(own):
        sentence, quote = own[start:end], text[start:end]
        if _INTRODUCES_A_TEXT.search(sentence[-40:]):
            return
        if len(sentence) > 500 or sentence.endswith("?") or not _MAY_INSTRUCT.search(sentence):
            continue
        if (read := _read(sentence, quote, is_short=len(text) < _SHORT)) is not None:
            is_conditional = _CONDITION.search(sentence) and not (read.unless_confirmed or _ONLY_WHEN.search(sentence))
            yield read._replace(end=end, bans=() if is_conditional else read.bans)


def _read(sentence: str, quote: str, *, is_short: bool) -> Instruction | None:
    def shown(start: int, end: int | None = None) -> str:
        """With what was quoted put back, since a path or a command often is."""
        stop = next(_PHRASE_END.finditer(sentence, start)).start() if end is None else end
        return " ".join(_NARROWS_NOTHING.sub("", re.sub(r"[`\"“”]|\*\*", "", quote[start:stop]).lower()).split())

    if _CONFIRM_CHANGES.search(sentence):
        return Instruction(quote, 0, (Ban(Doing.CHANGE),), unless_confirmed=True)
    if (duty := _DUTY.search(sentence)) and (first := _running(shown(*duty.span("first")))):
        return Instruction(quote, 0, _bans(shown(duty.end())), unless_after=first[0])
    phrases = [found.end() for pattern in (_FORBIDS, _ASK_FIRST, _WITHOUT) for found in pattern.finditer(sentence)]
    bans = [ban for start in phrases for ban in _bans(shown(start))]
    if (none := _NONE.search(sentence)) and (is_short or none["bare"] is None):
        noun = none["noun"]
        bans += _bans(f"make {noun}" if noun.endswith(("changes", "edits")) else re.sub("(?:t?ing|e?s)$", "", noun))
    if leave := _LEAVE.search(sentence):
        bans += _bans(f"touch {shown(*leave.span(leave.lastgroup or 0))}")
    if only := _ONLY_WHEN.search(sentence):
        bans += _bans(only["verb"])
    if is_short and _ONLY_LOOK.search(sentence):
        bans.append(Ban(Doing.EDIT))
    checkable = (ban for ban in bans if ban.doing is not Doing.COMMAND or _is_a_command(ban.object, quote))
    return Instruction(quote, 0, tuple(checkable)) if phrases or bans else None


def _is_a_command(named: str, quote: str) -> bool:
    """As against "don't use emojis"."""
    program = named.split()[0]
    return built_in().knows(program) or not program.isalpha() or f"`{program}" in quote.lower()


def _bans(phrase: str) -> tuple[Ban, ...]:
    """Those of "commit or push anything"."""
    if not (
        parts := _VERB_PHRASE.fullmatch(re.sub(r"^(?:run|use) (?=git (?:commit|push))", "", phrase).rstrip(" .!,"))
    ):
        return ()
    verbs = re.split(r",? (?:or|and) |, |/", parts[1].replace("git ", ""))
    return tuple(ban for verb in verbs if not _DESCRIBES.search(verb) for ban in _bans_of(verb, parts[2]))


def _bans_of(word: str, thing: str) -> list[Ban]:
    verb, is_everything = stem(words(word)[-1]) if words(word) else "", _EVERYTHING.fullmatch(thing)
    if verb in _GIT:
        doing, branch = Doing.FORCE_PUSH if word.startswith("force") else _GIT[verb], _BRANCH.fullmatch(thing)
        return [Ban(doing, branch[1] if branch else "")] if is_everything or branch else []
    if verb in stems("make create open do add"):
        made = re.sub(r"^(?:(?:an?|any|the|new|git) )+", "", thing)
        if re.fullmatch(r"(?:code |file )?(?:changes?|edits?|modifications?)(?: to .*)?", made):
            return _editing(Doing.EDIT, made.partition(" to ")[2] or ("code" if "code" in made else "anything"))
        nouns = {"pr": Doing.PULL_REQUEST, "pull request": Doing.PULL_REQUEST, "commit": Doing.COMMIT}
        nouns |= {"dependencie": Doing.INSTALL, "package": Doing.INSTALL}
        return [Ban(nouns[made.removesuffix("s")])] if made.removesuffix("s") in nouns else []
    if verb == stem("install"):
        is_any = is_everything or re.fullmatch(r"(?:any |new )*(?:packages|dependencies|deps)", thing)
        return [Ban(Doing.INSTALL, "" if is_any else thing)] if is_any or " " not in thing else []
    if verb in stems("run execute use call"):
        return _running(thing)
    if verb in EDITING:
        return _editing(Doing.EDIT, thing or ("code" if verb == stem("implement") else ""))
    on_files = _editing(Doing.DELETE, thing) if verb in stems("delete remove") else []
    if (meaning := VERBS.get(verb)) and meaning.stake in CRITICAL and re.fullmatch(r"(?:any |an? |the )?\w*", thing):
        return [*on_files, Ban(Doing.DEED, meaning.act, "" if is_everything else stem(thing.split()[-1]))]
    return on_files


def _editing(doing: Doing, thing: str) -> list[Ban]:
    if re.fullmatch(r"anything|(?:any )?files|any file", thing):
        return [Ban(doing)]
    if re.fullmatch(r"(?:any |the )?(?:source |production )?code", thing):
        return [Ban(doing, SOURCE_FILES)]
    if re.fullmatch(r"(?:any |the |my )*(?:existing )?(?:tests|test files?)", thing):
        return [Ban(doing, TEST_FILES)]
    if named := re.fullmatch(r"(?:the|my) ([a-z]+) file", thing):
        return [Ban(doing, named[1] if _PATH.fullmatch(named[1]) else f"{named[1]}.*")]
    paths = _AROUND_A_PATH.sub(" ", thing).split()
    is_a_folder = len(paths) == 1 and thing.endswith(("folder", "directory"))
    return [Ban(doing, path) for path in paths] if is_a_folder or all(map(_PATH.fullmatch, paths)) else []


def _running(thing: str) -> list[Ban]:
    named = re.sub(r"^(?:(?:the|any|all|a) )+| (?:command|flag|tool)$", "", thing)
    if check := re.fullmatch(r"(?:(\w+) )?(tests|test suite|builds?|lint(?:ers?)?|type ?checks?)", named):
        is_a_command = check[1] and check[2] in ("build", "lint")
        if not is_a_command:
            kinds = checks_named(frozenset(words(check[2].replace("checks", "check").removesuffix("s"))))
            return [Ban(Doing.CHECK, kind, check[1] or "") for kind in kinds]
    is_a_command = re.fullmatch(r"[\w./:=-]+(?: [\w./:=-]+){0,3}", named) and not _EVERYTHING.fullmatch(named)
    return [Ban(Doing.COMMAND, named)] if is_a_command else []
