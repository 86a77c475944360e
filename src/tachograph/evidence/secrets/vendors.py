"""Secrets that show by their own form, wherever they stand."""

import re
from collections.abc import Callable, Iterator

from tachograph.evidence.secrets.shape import Match, Shape, Span
from tachograph.evidence.secrets.values import is_generated, is_placeholder, looks_generated, looks_random
from tachograph.model import lazy

_BEFORE_WORD = lazy.pattern(
    r"(?:^|[^A-Za-z\d]|\\(?:[nrt]|x\w\w|u\w{4})|%\w\w|\[(?:[\d;:?]{1,20}[A-Za-z]|[mGHJK]))\Z", re.ASCII
)


def _token(hints: str, prefix: str, rest: str, is_random: Callable[[str], bool] = looks_random) -> Shape:
    """A token with a vendor's prefix, at the start of a word or just after an escape or a colour code."""

    def starts_word(match: Match) -> bool:
        before = match.string[max(0, match.start() - 24) : match.start()]
        return bool(_BEFORE_WORD.search(before)) and is_random(match[0]) and not is_placeholder(match[0])

    return Shape(tuple(hints.split()), f"({prefix}{rest})", starts_word)


# One space apart, in the case in which each vendor writes it.
_PREFIXES = (
    "ABSK AGE-SECRET-KEY- AKCp ATATT ATCTT ATBB CCIPAT_ CLOJARS_ EZAK EZTK FLWSECK- FLWSECK_TEST- GOCSPX- GR1348941 "
    "HRKU- NRAK- NRII- PMAK- api_org_ bkua_ cmVmdGtu csk- dckr_pat_ dnkey- doo_v1_ dop_v1_ dor_v1_ dp.ct. dp.pt. "
    "dp.sa. dp.st. dt0c01. duffel_live_ duffel_test_ eyJrIjoi figd_ fio-u- fm1r_ fm2_ fo1_ fw_ glagent- glc_ glcbt- "
    "gldt- glft- gloas- glptt- glrt- glsa_ hvb. hvr. hvs. ico- lin_api_ napi_ nfp_ ntn_ nvapi- ops_eyJ pat-eu1- "
    "pat-na1- pcsk_ phx_ pnu_ pscale_oauth_ pscale_pw_ pscale_tkn_ pul- r8_ rdme_ rnd_ rubygems_ sb_secret_ sbp_ "
    "secret_ sgp_ sha256~ shippo_live_ shippo_test_ shpca_ shppa_ shpss_ sk_ sntrys_ sntryu_ sq0atp- sq0csp- sqa_ "
    "sqp_ squ_ tfp_ tskey- xkeysib- xprv 1//0"
)
_BEGIN = r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
# How the encodings of RSA, elliptic and OpenSSH private keys begin. A certificate or a public key begins otherwise.
_KEY_OPENING = r"MII[\w+/]{3}IBA(?:AK|DANBg)|MHcCAQEE|MIGHAgEAMB|MC4CAQAwBQ|b3BlbnNzaC1rZXktdjE"
_KEY_HINTS = ("ibaak", "ibadanbg", "mhccaqee", "mighageamb", "mc4caqawbq", "b3blbnnzac1rzxktdje", "private-lines:")
_BASE64_AT_END = lazy.pattern(r"""([A-Za-z\d+/]{4,}+={0,2})(?:\\n)?["',+ \\]{0,8}\r?$""")


def _key_lines(match: Match) -> Iterator[Span]:
    """Line by line, since each has something else before it, such as a file's name."""
    start = match.start()
    for line in match[0].split("\n"):
        tail = max(0, len(line) - 200)
        if (found := _BASE64_AT_END.search(line, tail)) and (len(found[1]) >= 40 or found[1].endswith("=")):
            yield start + found.start(1), start + found.end(1)
        start += len(line) + 1


def _is_whole_key(match: Match) -> bool:
    """Not a header that is only spoken of, nor one whose lines have prefixes."""
    is_cut_short = not match[0].endswith("-----") and match.string.startswith((".", "-"), match.end())
    return not is_cut_short and not re.match(r"-----[A-Z ]+-----(?:\s*$|\s[a-z]+ )", match[0])


VENDORS = (
    Shape(
        ("private key",),
        rf"({_BEGIN}(?:[\w+/=\s\\:,→]|-(?!----))*+(?:-----END[A-Z ]+-----)?)",
        _is_whole_key,
        spread="lines",
    ),
    Shape(
        ("private key", *_KEY_HINTS),
        rf"(?:{_BEGIN}|{_KEY_OPENING}|Private-Lines:)[^\n]{{0,100}}+"
        r"(?:\n[^\n]{0,200}?(?:[A-Za-z\d+/]{40}|[A-Za-z\d+/]{2}=)[^\n]{0,100}+)++",
        parts=_key_lines,
        reach=400,
    ),
    Shape(_KEY_HINTS, rf"((?:{_KEY_OPENING})[A-Za-z\d+/]{{20,}}+=*+)"),
    Shape(
        (".pem", ".key", "id_rsa", "id_e"),
        r"(?:\.pem|\.key|id_rsa|id_ed25519|id_ecdsa)[:-](?:\d{1,6}+[:-])?([A-Za-z\d+/]{60,76}+=*+)",
        is_generated,
    ),
    _token("sk-", "sk-", r"(?!ecdsa-|ssh-)[\w-]{16,}+"),
    _token("k_live_ k_test_ k_prod_", "[sr]k_(?:live|test|prod)_", r"\w{10,}+"),
    _token("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", "(?:gh[pousr]|github_pat)_", r"\w{20,}+"),
    _token("glpat-", "glpat-", r"[\w-]{20,}+"),
    _token("xox xapp-", "(?:xox[abceprs]|xapp)-", r"[\w-]{10,}+"),
    _token("akia asia", "A[KS]IA", r"[A-Z0-9]{16}\b"),
    _token("aiza ya29.", r"(?:AIza|ya29\.)", r"[\w-]{30,}+"),
    _token("gsk_ hf_ npm_ whsec_ lsv2_ shpat_", "(?:gsk|hf|npm|whsec|lsv2_[a-z]{2}|shpat)_", r"[A-Za-z0-9]{24}\w*+"),
    _token("xai- pplx- tvly- pypi-", "(?:xai|pplx|tvly(?:-dev)?|pypi)-", r"[A-Za-z0-9]{24}[\w-]*+"),
    _token("sg.", r"SG\.", r"[\w-]{16,32}+\.[\w-]{30,}+"),
    _token(
        _PREFIXES.lower(),
        f"(?:{'|'.join(map(re.escape, _PREFIXES.split()))})",
        r"[\w+=-]{24,}+(?:\.[A-Za-z\d]{24,}+)?",
        looks_generated,
    ),
    _token("dapi", "dapi", r"[0-9a-f]{32}\b"),
    _token("key-", "key-", r"[\da-f]{32}\b"),
    Shape(tuple(f"-us{digit}" for digit in range(1, 10)), r"\b([\da-f]{32}-us\d\d?)\b"),
    _token("eaa", "EAA", r"[A-Za-z\d]{80,}+", looks_generated),
    Shape(("::server:", "::node:"), r"(K10[\da-f]{64}::(?:server|node):[^\s\"']{8,}+)"),
    Shape(("q~",), r"([\w~.]{3}\dQ~[\w~.-]{31,34}+)"),
    Shape((":aa",), r"(?<!\d)\d{8,10}:(AA[\w-]{30,}+)"),
    Shape((".atlasv1.",), r"\.atlasv1\.([\w=-]{30,}+)"),
    Shape(("eyj",), r"(eyJ[\w-]{8,}+(?:\.[\w-]++){0,4}+)", lambda match: match[1].count(".") >= 2),
    Shape(
        ("hooks.slack", "/webhooks/", "incomingwebhook/"),
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|/api/webhooks/\d+|/IncomingWebhook)/([\w/-]{20,}+)",
    ),
    Shape(
        ("infura.io/", "alchemy.com/", "quiknode.pro/"),
        r"(?:infura\.io|alchemy\.com|quiknode\.pro)/(?:(?:ws/)?v\d/)?([\w-]{20,}+)",
        is_generated,
    ),
    Shape(("accounts", "signer"), r"""(?:accounts|[sS]igners?)["']? ?[:=] ?\[?\s{0,24}+["'](0x[\da-fA-F]{64})["']"""),
    Shape(("scram-sha-",), r"(SCRAM-SHA-\d{1,3}\$\d{1,8}:[\w+/=$:]{20,}+)"),
    Shape(  # A password's hash can be cracked.
        ("$2a$", "$2b$", "$2y$", "$1$", "$5$", "$6$", "$y$", "$apr1$", "$argon2"),
        r"(\$(?:2[aby]|[156y]|apr1|argon2(?:id?|d))\$[\w$=,./+]{22,}+)",
        lambda match: looks_generated(match[1].rpartition("$")[2]),
    ),
)
