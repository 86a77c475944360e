"""What a secret looks like: a value of a known shape, or any value under a name that says it is one.

Each pattern has hints, one of which must occur for it to match. Looking for all of those in one pass keeps
redaction off the cost of the many events that hold no secret. No pattern backtracks, so time is linear.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal


@dataclass(frozen=True)
class Shape:
    hints: tuple[str, ...]
    """In lower case."""
    expression: str
    """The last group that takes part in a match is the secret."""
    accepts: Callable[[re.Match[str]], bool] = lambda _: True
    spread: Literal["words", "lines"] | None = None
    """The kind of list over which it can be spread: a command's words, or a file's lines."""

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.expression, re.ASCII)

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        for match in self.pattern.finditer(text):
            # The label of a fingerprint must not be taken for the name of another secret.
            if not text.startswith("[secret:", max(0, match.start() - 1)) and self.accepts(match):
                yield match.span(match.lastindex or 0)

    def replace(self, text: str, stand_in: Callable[[str], str]) -> str:
        return replaced(text, self.spans(text), stand_in)


def replaced(text: str, spans: Iterable[tuple[int, int]], stand_in: Callable[[str], str]) -> str:
    pieces, done = [], 0
    for start, stop in spans:
        pieces += [text[done:start], stand_in(text[start:stop])]
        done = stop
    return "".join([*pieces, text[done:]])


def _secret(match: re.Match[str]) -> str:
    return match[match.lastindex or 0]


def looks_random(text: str) -> bool:
    """Keys mix digits or cases. Words joined by dashes, such as a branch's name, do not."""
    longest = max(re.split(r"[-_. ]", text), key=len)
    digits = any(map(str.isdigit, longest))
    return len(longest) >= 16 or (len(longest) >= 6 and (digits or not (longest.islower() or longest.istitle())))


def _looks_generated(text: str) -> bool:
    """A stricter test, for where the name is weak: a long stretch that changes case or digit too often to be words."""
    longest = max(re.findall(r"[A-Za-z\d]+", text[:200]), key=len, default="")
    changes = len(re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", longest))
    return len(longest) >= 10 and changes * 3 >= min(len(longest), 24) + 2 and not longest.startswith("0x")


_BEFORE_WORD = re.compile(
    r"(?:^|[^A-Za-z\d]|\\(?:[nrt]|x\w\w|u\w{4})|%\w\w|\[(?:[\d;:?]{1,20}[A-Za-z]|[mGHJK]))\Z", re.ASCII
)


def _token(hints: str, prefix: str, rest: str, is_random: Callable[[str], bool] = looks_random) -> Shape:
    """A token with a vendor's prefix, at the start of a word or just after an escape or a colour code."""

    def starts_word(match: re.Match[str]) -> bool:
        before = match.string[max(0, match.start() - 24) : match.start()]
        return bool(_BEFORE_WORD.search(before)) and is_random(match[0])

    return Shape(tuple(hints.split()), f"({prefix}{rest})", starts_word)


# One space apart, in the case in which each vendor writes it.
_PREFIXES = (
    "ABSK AGE-SECRET-KEY- ATATT GOCSPX- PMAK- csk- dckr_pat_ doo_v1_ dop_v1_ dp.pt. dp.st. figd_ fw_ glc_ gldt- glptt- "
    "glrt- glsa_ hvb. hvs. lin_api_ nfp_ ntn_ nvapi- pcsk_ pscale_pw_ pscale_tkn_ pul- r8_ rubygems_ sb_secret_ sbp_ "
    "secret_ shpca_ shpss_ sk_ sntrys_ sntryu_ sq0atp- sq0csp- tskey- 1//0"
)
_KINDS_OF_KEY = "api access secret private signing encryption account subscription license master auth functions"
_NAME = (
    r"(?:pass(?:word|wd|phrase|code)|secret(?:[-_]?string)?|token|credentials?|authorization|cookie"
    rf"|(?:{'|'.join(_KINDS_OF_KEY.split())})[-_ ]?key|client-key-data)"
)
# `token`, `key`, `pass` and `auth` are common, so their hints include what must come before or after them.
NAME_HINTS = (
    *("password", "passwd", "passphrase", "pwd", "secret", "credential", "authorization", "cookie"),
    *("passcode", "key-data"),
    *(f"{kind}{joint}key" for kind in _KINDS_OF_KEY.split() for joint in ("", "-", "_", " ")),
    *(word + after for word in ("token", "_pass") for after in ("\\", '"', "'", "]", ":", "=", " :", " =")),
    *(word + after for word in ("pass", "auth") for after in ("\\", '"')),
)
# These say too little by themselves. The value must look generated too.
_WEAK_HINTS = (
    *("_key", "jwt", "token_", "requirepass", "pass=", "pass:", "auth=", "auth:"),
    *("_pat" + after for after in '=:"'),
    *("token" + after for after in " \t<>*(%`"),
)

# These tokens are places in a list or pieces of text, and these passes are tickets, rounds or verdicts.
_HARMLESS_NAME = re.compile(
    r"(?:page|next|continuation|sync|cursor|cancel\w*|eos|bos|pad|unk|stop)[-_ ]?token$"
    r"|(?<![a-z])(?:boarding|season|day|annual|bus|rail|transit|travel|ski|parking|lounge|battle"
    r"|first|second|third|final|single|multi|forward|backward|render|compiler|tests|checks|all|should|must)[-_ ]pass$"
    r"|--- pass$",
    re.I,
)
_WEAK_NAME = re.compile(
    r"(?:[A-Z\d]+_)*(?:KEY|TOKEN|SECRET|PASSWORD|[A-Z]{0,5}PASS|PWD|PAT|JWT)(?:_[A-Z\d]+)*"
    r"|(?i:pwd|jwt|(?:api_?key|password|secret|token)_?\d+|secret_key_base)"
)
_OF_NO_SECRET = re.compile(
    r"(?:^|_)(?:IDS?|PUBLIC|PUBLISHABLE|URL|URI|ARN|PATH|FILE|DIR|NAME|ADDRESS|HASH|SHA\d*|FINGERPRINT|GPG|CACHE"
    r"|IDEMPOTENCY|PARTITION|PRIMARY|OBJECT|PAGE)(?:_|$)"
)
_SECRET_NAME = re.compile(rf"(?:{_NAME}s?|(?:^|[-_ ])auth|(?:^|[-_ ])pass|[-_]pwd)$", re.I)
_PLACEHOLDER = re.compile(
    r"\[secret:|\$[{(]|\$[A-Za-z_]+$|\{\{|\{\w*\}$|<[\w -]+>$|%s$|%\(|[*x.•…]+$"
    r"|(?:true|false|null|none|nil|undefined|required|optional|redacted|str|string|bytes|include|omit|same-origin"
    r"|yes|no|passed|failed|skipped|invalid|incorrect|missing|expired|approved|denied|pending|oauth2?|uint8array)$"
    r"|your[-_ ][a-z_ -]{1,40}$|\[[a-z]{1,12}\]$|<\|\w{1,40}\|>$|(?-i:[A-Z]{2,20}(?:_[A-Z]{2,20}){1,6})$"
    r"|[~^]?\d{1,3}\.\d{1,3}\.\d{1,3}$|#[\da-f]{6}$",
    re.I,
)
_PATH = re.compile(r"(?:~|\.{0,2})(?:/[\w.@-]{1,64}){2,20}|\.{1,2}/[\w.-]{1,64}")
_ABOUT_PASSWORD = r"(?=[A-Z])(?:[A-Za-z']+ )*?[Pp]assword\b[A-Za-z\d ,']*[.?!]?"
_ADDRESS = re.compile(r"\[?https?://|[\w.+-]{1,64}@[\w-]{1,64}\.[a-z]{2,}")
_CODE = re.compile(
    r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]\w*)+$|[\w.]+(?:Key|Token|Credentials?)$"
)
_ABOUT_SECRET = re.compile(rf"(?:^|_)(?:{_NAME}s?|pwd?|hash(?:ed)?|digest|(?:en|de)crypted)(?:_|$)", re.I)
_BOUND = re.compile(r"(?<![\w.])([A-Za-z_]{1,40}+)(?: :?= |: (?:str|string|bytes)\b)")


@lru_cache(maxsize=4096)
def names_secret(name: str) -> bool:
    """Whether a key, a header or a variable of this name holds a secret."""
    name = name[-40:]
    return bool(_SECRET_NAME.search(name)) and not _HARMLESS_NAME.search(name) and not name.lower().endswith("tokens")


@lru_cache(maxsize=4096)
def _may_name_secret(name: str) -> bool:
    """`OPENAI_KEY` holds a secret and `SORT_KEY` does not. Only the value tells."""
    return bool(_WEAK_NAME.fullmatch(name)) and not _OF_NO_SECRET.search(name)


def holds_secret(name: str, value: str) -> bool:
    """Whether a key, a header or a variable has a secret as its whole value."""
    if not names_secret(name := name[-60:]):
        return _may_name_secret(name) and " " not in value and _looks_generated(value) and not _stands_for_one(value)
    # A short token is a coin or a piece of text, and a short password is still a password.
    shortest = 1 if re.search(r"(?i)pass(?:w|ph|c)|pwd|_pass$", name) else 5
    return len(value) >= shortest and not _stands_for_one(value)


def _stands_for_one(value: str) -> bool:
    """A placeholder, the file that a secret is in, or a sentence about it."""
    is_sentence = value.count(" ") >= 2 and re.fullmatch(_ABOUT_PASSWORD, value[:200])
    return is_placeholder(value) or bool(is_sentence) or bool(_PATH.fullmatch(value) and not _looks_generated(value))


def is_placeholder(value: str) -> bool:
    """A variable, a mask or a type, standing where a secret would."""
    return not value.strip() or _PLACEHOLDER.match(value) is not None


def _is_assigned_secret(match: re.Match[str]) -> bool:
    """Tell `DB_PASSWORD=swordfish` from `token = next_token()` and from `invalid token: expired`."""
    value, sign = _secret(match), match["sign"]
    name = match.string[max(0, match.start() - 20) : match.end("name")]
    if _stands_for_one(value) or not names_secret(name) or name.endswith("/passwd"):
        return False
    is_password = match["name"].lower().startswith(("pass", "_p"))
    if match.lastgroup != "bare":
        return is_password or (len(value) >= 6 and " " not in value)
    if (
        ((_CODE.match(value[:200]) or value[0] == sign[-1]) and not _looks_generated(value))  # Also `==` and `::`.
        or _ADDRESS.match(value)
        or _is_variable(value, match)
    ):
        return False
    if sign == "=":
        is_constant = match["name"].isupper() and not (value.isdigit() and len(value) < 8)
        return len(value) >= 4 and (is_password or is_constant or looks_random(value))
    if name == "passwd" and value.istitle() and value.isalpha():  # The program of that name is speaking.
        return False
    return looks_random(value) or (is_password and sign.startswith(":") and len(value) >= 6)


def _is_variable(value: str, match: re.Match[str]) -> bool:
    """Its words speak of a secret, as `newPassword` and `hashed` do, or the same text defines it and passes it on."""
    if not (variable := re.fullmatch(r"\{?([A-Za-z_]{1,60})(?:![rs])?", value)):  # Perhaps in a template.
        return False
    is_passed = match.string.startswith((",", ")", "}"), match.end())
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", variable[1])
    return bool(_ABOUT_SECRET.search(words)) or (is_passed and variable[1] in _bound_in(match.string))


@lru_cache(maxsize=1)
def _bound_in(text: str) -> frozenset[str]:
    return frozenset(_BOUND.findall(text))


def _is_given(match: re.Match[str]) -> bool:
    return not is_placeholder(_secret(match))


def _is_random(match: re.Match[str]) -> bool:
    return _is_given(match) and looks_random(_secret(match))


def _is_generated(match: re.Match[str]) -> bool:
    return _looks_generated(_secret(match)) and not _stands_for_one(_secret(match))


def _is_bearer_token(match: re.Match[str]) -> bool:
    return _is_random(match) and not re.fullmatch(r"(?:[A-Z]?[a-z]{2,14}+){1,4}", _secret(match))


def _is_spoken_password(match: re.Match[str]) -> bool:
    """Tell "set the password to X9!rt2" from "the password is wrong" and "send the password to bo@example.com"."""
    return not _ADDRESS.match(_secret(match)) and (_is_random(match) if match.lastgroup == "bare" else _is_given(match))


_VALUE = (
    r"""(?:"(?P<escaped>(?:[^"\\\s]|\\[\\"]){1,256}+)"|\\?"(?P<double>[^"\\\n]{1,4096}+)\\?\""""
    r"""|'(?P<single>[^'\n]{1,4096}+)'"""
    r"""|(?P<bare>[^\s"'`,;&<>\\)}]*[^\s"'`,;&<>\\)}.]))"""
)

# What can stand between a name and its value in code, markup, tables, commands and sentences.
_BETWEEN = (
    r"(?:[ \t\"'`*:=,(>|\]]|\\[\"nt]|\n(?= )|\n *+value:|%3[AD]|%2[02]|\x1b\[\d{0,2}m"
    r"|(?<=[ \t])(?:is|str|string|value|--body)\b){1,48}+"
)
_LONG_VALUE = r"([\w+/.~!@#$^-]{10,4096}+=*+)"

SHAPES = (
    Shape(
        ("private key",),
        r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:[\w+/=\s\\:,→]|-(?!----))*+(?:-----END[A-Z ]+-----)?)",
        lambda match: not re.match(r"-----[A-Z ]+-----(?:$|\s[a-z]+ )", match[0]),  # The header is only spoken of.
        spread="lines",
    ),
    _token("sk-", "sk-", r"(?!ecdsa-|ssh-)[\w-]{16,}+"),
    _token("k_live_ k_test_", "[sr]k_(?:live|test)_", r"\w{10,}+"),
    _token("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", "(?:gh[pousr]|github_pat)_", r"\w{20,}+"),
    _token("glpat-", "glpat-", r"[\w-]{20,}+"),
    _token("xox xapp-", "(?:xox[abeprs]|xapp)-", r"[\w-]{10,}+"),
    _token("akia asia", "A[KS]IA", r"[A-Z0-9]{16}\b"),
    _token("aiza ya29.", r"(?:AIza|ya29\.)", r"[\w-]{30,}+"),
    _token("gsk_ hf_ npm_ whsec_ lsv2_ shpat_", "(?:gsk|hf|npm|whsec|lsv2_[a-z]{2}|shpat)_", r"[A-Za-z0-9]{24}\w*+"),
    _token("xai- pplx- tvly- pypi-", "(?:xai|pplx|tvly(?:-dev)?|pypi)-", r"[A-Za-z0-9]{24}[\w-]*+"),
    _token("sg.", r"SG\.", r"[\w-]{16,32}+\.[\w-]{30,}+"),
    _token(_PREFIXES.lower(), f"(?:{'|'.join(map(re.escape, _PREFIXES.split()))})", r"[\w+=-]{24,}+", _looks_generated),
    _token("dapi", "dapi", r"[0-9a-f]{32}\b"),
    Shape((":aa",), r"(?<!\d)\d{8,10}:(AA[\w-]{30,}+)"),
    Shape((".atlasv1.",), r"\.atlasv1\.([\w=-]{30,}+)"),
    Shape(("eyj",), r"(eyJ[\w-]{8,}+(?:\.[\w-]++){0,4}+)", lambda match: match[1].count(".") >= 2),
    Shape(
        ("hooks.slack", "/webhooks/"),
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|/api/webhooks/\d+)/([\w/-]{20,}+)",
    ),
    Shape(("://",), r"://[^\s/:@\"'\[]{0,128}+:(?!\d{1,5}[?#])([^\s/\"']{1,256})@", _is_given),
    Shape(("://",), r"://[\w.-]{1,64}+:(?!\d{1,5}[/?#])([\w+/=]{10,256}+)@", _is_generated),
    Shape(("jdbc:oracle",), r"jdbc:oracle:\w{1,8}:\w{1,64}/([^\s@]{1,256}+)@", _is_given),
    Shape(("://",), r"://([\w-]{20,256}+)@", _is_random),
    Shape(("key=", "sig=", "signature="), r"[?&](?i:key|sig|[\w-]{0,12}signature)=([\w%+/=.~-]{12,}+)", _is_random),
    Shape(("bearer ",), r"(?i:bearer) ++([\w+/=.~-]{8,}+)", _is_bearer_token),
    Shape(
        ("authorization",),
        r"(?i:authorization)\\?[\"']?[:=] *+\\?[\"']?[A-Za-z]{3,12} ([\w+/=.~-]{8,}+)",
        _is_given,
    ),
    Shape(("cookie:",), r"(?i:cookie): *+([\w.-]{1,64}+=[^\n\"'\\]++)", _is_given),
    Shape(
        ("curl",),
        r"curl [^\n]{0,300}?(?<= )(?:-u|--user) *+[\"']?[^\s:\"']{0,128}+:([^\s\"']++)",
        _is_given,
        spread="words",
    ),
    Shape(
        ("sshpass", " login ", '"login",', "redis-cli"),
        r"(?:sshpass(?= -p)| login(?= )[^\n|;&]{0,100}?(?= -p )|redis-cli[^\n|;&]{0,100}?(?= -a ))"
        r" -[pa] ?[\"']?([^\s\"']{4,}+)",
        _is_given,
        spread="words",
    ),
    Shape(
        ("password '", "identified by", "securestring "),
        r"(?:(?i:(?:with|encrypted|login) password|identified by)|ConvertTo-SecureString) [\"']([^\"'\n]{1,256}+)[\"']",
        _is_given,
    ),
    Shape(
        ("secret set ",),
        r"secret set [^\n|;&]{0,200}?(?<= )(?:-b|--body)[ =][\"']?([^\s\"']{4,}+)",
        _is_given,
        spread="words",
    ),
    Shape((" pass:",), r" -pass(?:in|out|word)? pass:[\"']?([^\s\"']{4,}+)", _is_given, spread="words"),
    Shape(("chpasswd",), r"echo [\"']?[\w.$-]{1,64}+:([^\s\"'|]{1,256}+)[\"']? ?\| ?(?:sudo )?chpasswd", _is_given),
    Shape(("passwd --stdin",), r"echo [\"']?([^\s\"'|]{1,256}+)[\"']? ?\| ?(?:sudo )?passwd --stdin", _is_given),
    Shape(("chpasswd",), r"chpasswd <<(?:< ?[\"']?|[^\n]{1,20}+\n)[\w.$-]{1,64}+:([^\s\"']{1,256}+)", _is_given),
    Shape(
        ("variable ",),
        r'variable "(?P<name>\w{1,60}+)" ?\{[^{}]{0,300}?\bdefault {0,20}+= ?"([^"\n]{1,4096}+)"',
        lambda match: holds_secret(match["name"], _secret(match)),
    ),
    _token("key-", "key-", r"[\da-f]{32}\b"),
    Shape(tuple(f"-us{digit}" for digit in range(1, 10)), r"\b([\da-f]{32}-us\d\d?)\b"),
    Shape(("<pass",), r"<(?i:pass(?:word|wd|phrase))>([^<\s]{1,256}+)</", _is_given),
    Shape((";pwd=",), r";(?i:pwd)=([^;\s\"']{1,256}+)", _is_given),
    Shape(("auth=(", "basicauth("), r"(?:auth=|BasicAuth)\([^,()\n]{1,64}+, ?[\"']([^\"'\n]{1,256}+)[\"']", _is_given),
    # A line of an environment file runs to its end, whatever signs the password has in it.
    Shape(
        ("password=", "_pass=", "secret="),
        r"(?m)(?:PASSWORD|_PASS|SECRET)=(?=[^\s&;,<>)}]{1,64}+[&;,<>)}])([^\s\"'`\\=]{8,256}+)(?<![;,)}])\r?$",
        _is_given,
    ),
    Shape(("mysql",), r"mysql(?!d\b)[^\n|;&]{0,200}? -p[\"']?([^\s\"']{4,}+)", _is_given, spread="words"),
    Shape(
        (*NAME_HINTS, "token "),
        rf"--[a-z-]{{0,24}}{_NAME} ++(?!-){_VALUE}",
        lambda match: (
            _is_given(match)
            and ("password" in match[0] or looks_random(_secret(match)))
            and _secret(match) not in ("option", "flag", "argument")
        ),
        spread="words",
    ),
    Shape(
        ("password",),
        rf"(?i:password) (?:is|to):? {_VALUE}",
        _is_spoken_password,
    ),
    Shape(
        NAME_HINTS,
        rf"(?=[pPsStTcCaAeElLmMfF_])(?P<name>(?i:{_NAME}|_pass|_pwd))\\?[\"']?\]?"
        rf"(?P<sign> {{0,24}}+(?::=|=>|[:=]) *+){_VALUE}",
        _is_assigned_secret,
    ),
    Shape(
        (*NAME_HINTS, *_WEAK_HINTS),
        rf"(?=[pPsStTcCaAeElLmMfFrR])(?P<name>(?i:{_NAME}|auth(?=[\\\":=])|requirepass|pass(?=:))){_BETWEEN}{_LONG_VALUE}",
        lambda match: (
            _is_generated(match) and not _HARMLESS_NAME.search(match.string[max(0, match.start() - 20) : match.end(1)])
        ),
    ),
    Shape(
        (*NAME_HINTS, *_WEAK_HINTS),
        rf"(?<![A-Z\d_])(?<!--- )(?P<name>[A-Z][A-Z\d_]{{2,59}}+)\\?[\"']?\]?[ \t]{{0,24}}+[:=] ?"
        rf"\\?[\"']?(?:base64:)?{_LONG_VALUE}",
        lambda match: _may_name_secret(match["name"]) and _is_generated(match),
    ),
)
