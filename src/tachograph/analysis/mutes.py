"""The rules that a person has muted for a project. Each decision is kept, with its reason, under the machine's key."""

import time
from pathlib import Path

import msgspec
from msgspec import Struct

from tachograph.config.paths import home, key_path
from tachograph.evidence.chain import Vouched
from tachograph.evidence.keys import Key, Keyring
from tachograph.model.errors import TachographError
from tachograph.store.files import replacing


class Mute(Struct, frozen=True):
    repository: str
    rule: str
    active: bool
    reason: str
    time: float


class Mutes(Vouched):
    decisions: list[Mute]


def mutes() -> dict[str, dict[str, str]]:
    """For each repository's folder, its muted rules, with the reasons. A file that was altered mutes nothing."""
    muted: dict[str, dict[str, str]] = {}
    for mute in {(one.repository, one.rule): one for one in _decisions() or ()}.values():
        if mute.active:
            muted.setdefault(mute.repository, {})[mute.rule] = mute.reason
    return muted


def broken_seal() -> str | None:
    return f"{_file()} was altered, so no rule is muted; restore or delete it" if _decisions() is None else None


def set_mute(key: Key, repository: str, rule: str, reason: str, *, active: bool) -> None:
    if problem := broken_seal():
        raise TachographError(problem)
    decisions = [*(_decisions() or ()), Mute(repository, rule, active, reason, time.time())]
    with replacing(_file()) as file:
        file.write(msgspec.json.format(msgspec.json.encode(Mutes(decisions).vouch(key))))


def _decisions() -> list[Mute] | None:
    """None if the key does not vouch for them."""
    try:
        found = msgspec.json.decode(_file().read_text("utf-8-sig"), type=Mutes)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (msgspec.DecodeError, UnicodeError):
        return None
    return found.decisions if found.holds(Keyring.load(key_path())) else None


def _file() -> Path:
    return home() / "muted.json"
