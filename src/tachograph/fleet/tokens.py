"""Who may send to a server, and who may read from it. The store keeps only each token's hash."""

import re
import secrets
import time
from hashlib import sha256

from tachograph.model.errors import TachographError
from tachograph.store.contention import retried
from tachograph.store.grants import Grant, Right, decode, encode
from tachograph.store.protocol import Store


def listed(store: Store) -> list[Grant]:
    """Also those that the key does not vouch for, so that a command run with the wrong key drops none."""
    return decode(store.tokens())


def grants(store: Store) -> list[Grant]:
    return [grant for grant in listed(store) if grant.holds(store.keys)]


def issue(store: Store, name: str, right: Right) -> str:
    if not re.fullmatch(r"\w[\w.@-]{0,99}", name):
        raise TachographError("a token's name is up to 100 letters, digits, dots, dashes and @ signs")
    token = f"tacho_{right}_{secrets.token_hex(24)}"
    _add(store, Grant(name, right, time.time(), _digest(token)).vouched(store.keys))
    return token


def revoke(store: Store, name: str) -> None:
    if not any(grant.is_named(name) for grant in listed(store)):
        raise TachographError(f"there is no token named {name}")
    _remove(store, name)


def find(held: list[Grant], token: str) -> Grant | None:
    digest = _digest(token)
    return next((grant for grant in held if secrets.compare_digest(grant.digest, digest)), None)


@retried
def _add(store: Store, new: Grant) -> None:
    with store.transaction():
        others = [grant for grant in listed(store) if grant != new]
        if any(grant.is_named(new.name) for grant in others):
            raise TachographError(f"there is a token named {new.name} already; revoke it first")
        _keep(store, [*others, new])


@retried
def _remove(store: Store, name: str) -> None:
    with store.transaction():
        _keep(store, [grant for grant in listed(store) if not grant.is_named(name)])


def _digest(token: str) -> str:
    """A token is 192 random bits, so a slow or salted hash would add nothing."""
    return sha256(token.encode()).hexdigest()


def _keep(store: Store, held: list[Grant]) -> None:
    store.set_tokens(encode(held))
