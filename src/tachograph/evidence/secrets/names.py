"""The names that secrets stand under: keys, headers, variables and columns."""

import re
from functools import lru_cache

from tachograph.evidence.secrets.shape import TEXT_END
from tachograph.evidence.secrets.values import looks_generated, stands_for_one
from tachograph.model import lazy

_KINDS_OF_KEY = (
    "api access secret private signing encryption account subscription license master auth functions jwt hmac"
)
NAME = (
    r"(?:pass(?:word|wd|phrase|code)|secret(?:[-_]?(?:string|text|value))?|token|credentials?|authorization|cookie"
    rf"|(?:{'|'.join(_KINDS_OF_KEY.split())})[-_ ]?key|client-key-data)"
)
WEAK_WORD = "KEY|TOKEN|SECRET|PASS|PW|PAT|JWT|SALT|PSK|AUTH|SEED|_PK|_SK|PRIV"
NAME_HINT = (
    r"pass(?:word|wd|phrase|code)|pwd|secret|credential|authorization|cookie|key-data|jwt|_key|token_|[-_]pass"
    rf"|(?:{'|'.join(_KINDS_OF_KEY.split())}|unseal)[-_ ]?key"
    r"""|(?:token|key|pass|pw|psk|_pat|_salt|_seed|_[ps]k|priv)(?:[\\"'\]:=\t]| [ :=|?])"""
    r"""|token[ <>*(%`,;|\r\n]|auth(?:[\\":=]|ident)"""
)
"""Some words are too common to be hints without what follows a name that is given a value."""
FIELD_HINT = (
    r"(?:(?:pass(?:word|wd|phrase|code)?|secret(?:[-_]?(?:string|text|value|id))?|credential|authorization|cookie|key)s?"
    rf"|token|key[-_](?:data|base)|d_?(?:hash|digest)|auth|pwd?|jwt|psk|_pat|salt|seed|_[ps]k|priv"
    rf"|(?:key|password|secret|token)_?\d\d?){TEXT_END}"
    rf"|(?-i:(?:{WEAK_WORD})(?:WORD)?_[A-Z\d_]+){TEXT_END}"
)
"""How the name of a field ends if it may hold a secret."""

# These tokens are places in a list or pieces of text, and these passes are tickets, rounds or verdicts.
HARMLESS_NAME = lazy.pattern(
    r"(?:page|next|continuation|sync|cursor|cancel\w*|eos|bos|pad|unk|stop)[-_ ]?token$"
    r"|(?<![a-z])(?:boarding|season|day|annual|bus|rail|transit|travel|ski|parking|lounge|battle|proxy|fastcgi|uwsgi"
    r"|first|second|third|final|single|multi|forward|backward|render|compiler|tests|checks|all|should|must)[-_ .]pass$"
    r"|--- pass$",
    re.I,
)
_WEAK_NAME = lazy.pattern(
    r"(?:[A-Z\d]+_)*(?:KEY|TOKEN|SECRET|PASSWORD|[A-Z]{0,8}(?:PASS|PW)|PWD|PAT|JWT|SALT|PSK|AUTH|SEED|[PS]K|PRIV)"
    r"(?:_[A-Z\d]+)*"
    r"|(?i:pwd|jwt|psk|(?:api_?key|password|secret|token)_?\d+|secret_key_base|secret_?id|passw(?:or)?d_?(?:hash|digest)"
    r"|\w*salt|[\w.-]*?(?:app(?:lication)?|client|consumer|shared|admin|service|server|write|deploy|storage|secondary|hmac"
    r"|session|routing|integration|webhook|unseal|recovery|role|stream|priv|validation|decryption|cipher)[-_.]?key)"
)
OF_NO_SECRET = lazy.pattern(
    r"(?:^|_)(?:IDS?|PUBLIC|PUBLISHABLE|URL|URI|ARN|PATH|FILE|DIR|NAME|ADDRESS|HASH|SHA\d*|FINGERPRINT|GPG|CACHE"
    r"|IDEMPOTENCY|PARTITION|PRIMARY|OBJECT|PAGE|SID|DIGEST|CHECKSUM|TAG|VERSION|PUBKEY)(?:_|$)"
)
_RAW_KEY = lazy.pattern(r"[\w+/]{43,}=*")
_SECRET_NAME = lazy.pattern(rf"(?:{NAME}s?|(?:^|[-_ ])auth|(?:^|[-_ .]|db|admin|root|user)pass|[-_.]pwd?)$", re.I)
_PASSWORD_NAME = lazy.pattern(r"pass(?:w|ph|c)|pwd|(?:[-_.]|db|admin|root|user)(?:pass|pw)$", re.I)


@lru_cache(maxsize=4096)
def names_secret(name: str) -> bool:
    """Whether a key, a header or a variable of this name holds a secret."""
    name = name[-40:]
    return bool(_SECRET_NAME.search(name)) and not HARMLESS_NAME.search(name) and not name.lower().endswith("tokens")


@lru_cache(maxsize=4096)
def may_name_secret(name: str) -> bool:
    """`OPENAI_KEY` holds a secret and `SORT_KEY` does not. Only the value tells."""
    return bool(_WEAK_NAME.fullmatch(name)) and not OF_NO_SECRET.search(name)


def names_password(name: str) -> bool:
    """A person chooses it, so it can be short, or words."""
    return bool(_PASSWORD_NAME.search(name))


def is_weakly_named_secret(name: str, value: str) -> bool:
    is_row_id = name.endswith(("PK", "SK")) and not _RAW_KEY.fullmatch(value)  # A primary key or a sort key.
    return may_name_secret(name) and looks_generated(value) and not (" " in value or is_row_id or stands_for_one(value))


def holds_secret(name: str, value: str) -> bool:
    """Whether a key, a header or a variable has a secret as its whole value."""
    if not names_secret(name := name[-60:]):
        return is_weakly_named_secret(name, value)
    # A short token is a coin or a piece of text, and a short password is still a password.
    return len(value) >= (1 if names_password(name) else 5) and not stands_for_one(value)
