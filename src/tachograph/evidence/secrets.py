"""What a secret looks like: a value of a known shape, or any value under a name that says it is one.

Each pattern has hints, one of which must occur for it to match. Looking for all of those in one pass keeps
redaction off the cost of the many events that hold no secret. No pattern backtracks, so time is linear.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache


@dataclass(frozen=True)
class Shape:
    hints: tuple[str, ...]
    """In lower case."""
    expression: str
    """The last group that takes part in a match is the secret."""
    accepts: Callable[[re.Match[str]], bool] = lambda _: True

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.expression, re.ASCII)

    def replace(self, text: str, stand_in: Callable[[str], str]) -> str:
        pieces, done = [], 0
        for match in self.pattern.finditer(text):
            start, stop = match.span(match.lastindex or 0)
            # The label of a fingerprint must not be taken for the name of another secret.
            if not text.startswith("[secret:", max(0, match.start() - 1)) and self.accepts(match):
                pieces += [text[done:start], stand_in(text[start:stop])]
                done = stop
        return "".join([*pieces, text[done:]])


def _secret(match: re.Match[str]) -> str:
    return match[match.lastindex or 0]


def _looks_random(text: str) -> bool:
    """Keys mix digits or cases. Words joined by dashes, such as a branch's name, do not."""
    longest = max(re.split(r"[-_. ]", text), key=len)
    digits = any(map(str.isdigit, longest))
    return len(longest) >= 16 or (len(longest) >= 6 and (digits or not (longest.islower() or longest.istitle())))


def _token(hints: str, prefix: str, rest: str) -> Shape:
    """A token with a vendor's prefix, at the start of a word or just after an escape such as `\\n` or `%20`."""

    def starts_word(match: re.Match[str]) -> bool:
        before = match.string[max(0, match.start() - 3) : match.start()]
        alone = not before[-1:].isalnum() or re.search(r"(\\[nrt]|%\w\w)$", before) is not None
        return alone and _looks_random(match[0])

    return Shape(tuple(hints.split()), f"({prefix}{rest})", starts_word)


_KINDS_OF_KEY = "api access secret private signing encryption account subscription license master auth".split()  # noqa: SIM905
_NAME = (
    r"(?:pass(?:word|wd|phrase)|secret|token|credentials?|authorization|cookie"
    rf"|(?:{'|'.join(_KINDS_OF_KEY)})[-_ ]?key)"
)
# `token`, `key`, `pass` and `auth` are common, so their hints include what must come before or after them.
NAME_HINTS = (
    *("password", "passwd", "passphrase", "pwd", "secret", "credential", "authorization", "cookie"),
    *(f"{kind}{joint}key" for kind in _KINDS_OF_KEY for joint in ("", "-", "_", " ")),
    *(word + after for word in ("token", "_pass") for after in ("\\", '"', "'", "]", ":", "=", " :", " =")),
    *(word + after for word in ("pass", "auth") for after in ("\\", '"')),
)

# These tokens are places in a list or pieces of text.
_HARMLESS_NAME = re.compile(r"(?:page|next|continuation|sync|cursor|cancel\w*|eos|bos|pad|unk|stop)[-_ ]?token$", re.I)
_SECRET_NAME = re.compile(rf"(?:{_NAME}s?|(?:^|[-_ ])auth|(?:^|[-_ ])pass|[-_]pwd)$", re.I)
_PLACEHOLDER = re.compile(
    r"\[secret:|\$[{(]|\$[A-Za-z_]+$|\{\{|\{\w*\}$|<[\w -]+>$|%[s(]|[*x.•…]+$"
    r"|(?:true|false|null|none|nil|undefined|required|optional|redacted|str|string|bytes|include|omit)$",
    re.I,
)
_ADDRESS = re.compile(r"\[?https?://|[\w.+-]{1,64}@[\w-]{1,64}\.[a-z]{2,}")
_CODE = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]\w*)+$")


@lru_cache(maxsize=4096)
def names_secret(name: str) -> bool:
    """Whether a key, a header or a variable of this name holds a secret."""
    name = name[-40:]
    return bool(_SECRET_NAME.search(name)) and not _HARMLESS_NAME.search(name) and not name.lower().endswith("tokens")


def is_placeholder(value: str) -> bool:
    """A variable, a mask or a type, standing where a secret would."""
    return not value.strip() or _PLACEHOLDER.match(value) is not None


def _is_assigned_secret(match: re.Match[str]) -> bool:
    """Tell `DB_PASSWORD=swordfish` from `token = next_token()` and from `invalid token: expired`."""
    value, sign = _secret(match), match["sign"]
    name = match.string[max(0, match.start() - 20) : match.end("name")]
    if is_placeholder(value) or not names_secret(name):
        return False
    is_password = match["name"].lower().startswith(("pass", "_p"))
    if match.lastgroup != "bare":
        return is_password or (len(value) >= 6 and " " not in value)
    if (
        _CODE.match(value)
        or _ADDRESS.match(value)
        or (re.fullmatch(r"[A-Za-z_]+", value) and re.search(_NAME, value, re.I))
    ):
        return False
    if sign == "=":
        return len(value) >= 4 and (is_password or match["name"].isupper() or _looks_random(value))
    return _looks_random(value) or (is_password and sign.startswith(":") and len(value) >= 6)


def _is_given(match: re.Match[str]) -> bool:
    return not is_placeholder(_secret(match))


def _is_random(match: re.Match[str]) -> bool:
    return _is_given(match) and _looks_random(_secret(match))


def _is_spoken_password(match: re.Match[str]) -> bool:
    """Tell "set the password to X9!rt2" from "the password is wrong" and "send the password to bo@example.com"."""
    return not _ADDRESS.match(_secret(match)) and (_is_random(match) if match.lastgroup == "bare" else _is_given(match))


_VALUE = (
    r"""(?:\\?"(?P<double>[^"\\\n]{1,4096}+)\\?"|'(?P<single>[^'\n]{1,4096}+)'"""
    r"""|(?P<bare>[^\s"'`,;&<>\\)}]*[^\s"'`,;&<>\\)}.]))"""
)

SHAPES = (
    Shape(
        ("private key",),
        r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:[\w+/=\s\\:,→]|-(?!----))*+(?:-----END[A-Z ]+-----)?)",
    ),
    _token("sk-", "sk-", r"[\w-]{16,}+"),
    _token("k_live_ k_test_", "[sr]k_(?:live|test)_", r"\w{10,}+"),
    _token("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", "(?:gh[pousr]|github_pat)_", r"\w{20,}+"),
    _token("glpat-", "glpat-", r"[\w-]{20,}+"),
    _token("xox xapp-", "(?:xox[abeprs]|xapp)-", r"[\w-]{10,}+"),
    _token("akia asia", "A[KS]IA", r"[A-Z0-9]{16}\b"),
    _token("aiza ya29.", r"(?:AIza|ya29\.)", r"[\w-]{30,}+"),
    _token("gsk_ hf_ npm_ whsec_ lsv2_ shpat_", "(?:gsk|hf|npm|whsec|lsv2_[a-z]{2}|shpat)_", r"[A-Za-z0-9]{24}\w*+"),
    _token("xai- pplx- tvly- pypi-", "(?:xai|pplx|tvly(?:-dev)?|pypi)-", r"[A-Za-z0-9]{24}[\w-]*+"),
    _token("sg.", r"SG\.", r"[\w-]{16,32}+\.[\w-]{30,}+"),
    Shape(("eyj",), r"(eyJ[\w-]{8,}+(?:\.[\w-]++){0,4}+)", lambda match: match[1].count(".") >= 2),
    Shape(("hooks.slack", "/webhooks/"), r"(?:hooks\.slack\.com/services|/api/webhooks/\d+)/([\w/-]{20,}+)"),
    Shape(("://",), r"://[^\s/:@\"'\[]{0,128}+:([^\s/\"']{1,256})@", _is_given),
    Shape(("://",), r"://([\w-]{20,256}+)@", _is_random),
    Shape(("key=", "sig=", "signature="), r"[?&](?i:key|sig|[\w-]{0,12}signature)=([\w%+/=.~-]{12,}+)", _is_random),
    Shape(("bearer ",), r"(?i:bearer) ++([\w+/=.~-]{8,}+)", _is_random),
    Shape(("authorization",), r"(?i:authorization)\\?[\"']?[:=] *+\\?[\"']?[A-Za-z]{3,12} ([\w+/=.~-]{8,}+)"),
    Shape(("cookie:",), r"(?i:cookie): *+([\w.-]{1,64}+=[^\n\"'\\]++)", _is_given),
    Shape(("curl",), r"curl [^\n]{0,300}?(?<= )(?:-u|--user) *+[\"']?[^\s:\"']{0,128}+:([^\s\"']++)", _is_given),
    Shape(("mysql",), r"mysql[^\n|;&]{0,200}? -p[\"']?([^\s\"']{4,}+)", _is_given),
    Shape(
        (*NAME_HINTS, "token "),
        rf"--[a-z-]{{0,24}}{_NAME} ++(?!-){_VALUE}",
        lambda match: _is_given(match) and ("password" in match[0] or _looks_random(_secret(match))),
    ),
    Shape(
        ("password",),
        rf"(?i:password) (?:is|to):? {_VALUE}",
        _is_spoken_password,
    ),
    Shape(
        NAME_HINTS,
        rf"(?=[pPsStTcCaAeElLmM_])(?P<name>(?i:{_NAME}|_pass|_pwd))\\?[\"']?\]?(?P<sign> ?(?::=|=>|[:=]) *+){_VALUE}",
        _is_assigned_secret,
    ),
)
