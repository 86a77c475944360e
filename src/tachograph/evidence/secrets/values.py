"""What a value tells by itself: that it was generated, or that it only stands where a secret would."""

import re

from tachograph.evidence.secrets.shape import Match, secret_in
from tachograph.model import lazy

_PLACEHOLDER = lazy.pattern(
    r"\[secret:|\$[{(]|\$(?:env:)?[A-Za-z_]+$|(?-i:\$[A-Z][A-Z\d]*+[_/][\w./-]*+$)|\{\{|\{[\w.]*\}$|<[\w .-]+>$|%s$|%\("
    r"|%\w+%$|#\{|[*x.•…]+$|(?:[a-z]{1,12}[-_]){1,3}(?:x{3,}|\*{3,}|\.{3}|…)$"
    r"|(?:true|false|null|none|nil|undefined|required|optional|redacted|str|string|bytes|include|omit|same-origin"
    r"|yes|no|passed|failed|skipped|invalid|incorrect|missing|expired|approved|denied|pending|oauth2?|uint8array"
    r"|boolean|number|inherit|unknown|dummy|your|placeholder)$"
    r"|your[-_ ][a-z_ -]{1,40}$|\[[a-z]{1,12}\]$|<\|\w{1,40}\|>$|(?-i:`?[A-Z]{2,20}(?:_[A-Z]{2,20}){1,6}`?)$"
    r"|[~^]?\d{1,3}\.\d{1,3}\.\d{1,3}$|#[\da-f]{6}$|\s*[+.] [\w.()]+ [+.]\s*$|\[\^|op://|arn:aws",
    re.I,
)
_PATH = lazy.pattern(r"(?:~|\.{0,2})(?:/[\w.@-]{1,64}){2,20}|\.{1,2}/[\w.-]{1,64}")
_PROSE = lazy.pattern(
    r"^(?=[A-Z]).*\b[Pp]assword\b|^(?:The|An?|Your|Please|Enter|Optional|Required)\b"
    r"|(?i:\b(?:must|should|cannot|required|invalid|incorrect|characters|not (?:set|found|match))\b)"
)
_CODE = lazy.pattern(
    r"[&*!{]?[A-Za-z_]\w*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)*+!?[(\[<]|[&*]?[A-Za-z_]++(?:(?:\??\.|::|->)[A-Za-z_]\w*+)++!?$"
    r"|[\w.]+(?:Key|Token|Credentials?)$|[(\[][A-Za-z_]*+(?:[:,)\]]|$)|[&*]+[A-Za-z_]+$"
)
ADDRESS = lazy.pattern(r"\[?https?://|[\w.+-]{1,64}@[\w-]{1,64}\.[a-z]{2,}")
UNWORDLY = r"(?:[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z]+[a-z]{0,2}[A-Z]|[A-Z][a-z]{1,2}[A-Z])"
"""All that `looks_generated` holds this, and few words or names do."""
_IDENTIFIER = lazy.pattern(r"(?:(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+)[_.:]{0,2}+)++")


def looks_random(text: str) -> bool:
    """Keys mix digits or cases. Words joined by dashes, such as a branch's name, do not."""
    longest = max(re.split(r"[-_. ]", text), key=len)
    digits = any(map(str.isdigit, longest))
    return len(longest) >= 16 or (len(longest) >= 6 and (digits or not (longest.islower() or longest.istitle())))


def looks_generated(text: str) -> bool:
    """A stricter test, for where the name is weak: a long stretch that changes case or digit too often to be words."""
    longest = max(re.findall(r"[A-Za-z\d]+", text[:200]), key=len, default="")
    if len(longest) < 10 or not re.search(UNWORDLY, longest):
        return False
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", longest)
    in_words = sum(len(run) for run in runs if len(run) >= 4 and run[-1].islower() and re.search("[aeiou]", run))
    is_wordy = in_words >= 0.6 * len(longest) and sum(map(str.isdigit, runs)) <= 1
    is_address = longest.startswith("0x") and (len(longest) <= 18 or len(longest) == 42)  # In memory, or a wallet's.
    return len(runs) * 3 >= min(len(longest), 24) + 2 and not (is_wordy or is_address)


def looks_chosen(text: str) -> bool:
    """Generated, or made up as people make passwords: letters among digits, with capitals or signs."""
    kinds = sum(bool(re.search(kind, text)) for kind in ("[a-z]", "[A-Z]", r"\d", r"[!@#$%^&*+?~]"))
    return looks_generated(text) or (len(text) >= 8 and kinds >= 3)


def is_placeholder(value: str) -> bool:
    """A variable, a mask or a type, standing where a secret would."""
    return not value.strip() or _PLACEHOLDER.match(value) is not None


def stands_for_one(value: str) -> bool:
    """A placeholder, the file that a secret is in, or a sentence about it."""
    is_sentence = value.count(" ") >= 2 and _PROSE.search(value[:200])
    return is_placeholder(value) or bool(is_sentence) or bool(_PATH.fullmatch(value) and not looks_generated(value))


def is_code(value: str) -> bool:
    code = _CODE.match(value[:200])
    return bool(code and not looks_generated(value) and not re.search(r"[@#$%^]|\d[(\[<]", value[:200]))


def names_something(word: str) -> bool:
    """A file, a time or a UUID."""
    if "/" in word and not looks_generated(word):
        return True
    return bool(re.search(r"\.[a-z]{1,5}$|^\d{4}-\d\d-\d\d|^[\da-f]{8}-[\da-f]{4}-|:\$|\[secret:|[\"{]", word))


def is_distinctive(secret: str) -> bool:
    """Whether it can be sought everywhere. A word or a name from code would blot out innocent text."""
    if not 8 <= len(secret) <= 4096 or "[secret:" in secret:
        return False
    is_wordy = re.fullmatch(r"[A-Za-z_ -]{,19}", secret) or _IDENTIFIER.fullmatch(secret)
    return looks_generated(secret) or not (is_wordy or is_code(secret))


def is_given(match: Match) -> bool:
    return not is_placeholder(secret_in(match))


def is_random(match: Match) -> bool:
    return is_given(match) and looks_random(secret_in(match))


def is_generated(match: Match) -> bool:
    return looks_generated(secret_in(match)) and not stands_for_one(secret_in(match))
