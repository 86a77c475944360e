"""Diagnoses of stored sessions, kept until the session or the analyzers change, so that listing many is quick."""

from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec import Struct

from tachograph.analysis.cost import Charge, charges
from tachograph.analysis.diagnose import diagnose
from tachograph.evidence.chain import Head
from tachograph.model.diagnosis import Diagnosis
from tachograph.model.errors import TachographError
from tachograph.model.session import Session
from tachograph.store.protocol import Store
from tachograph.store.reading import load


class Summary(Struct, frozen=True):
    diagnosis: Diagnosis
    charges: list[Charge]

    @classmethod
    def of(cls, session: Session) -> "Summary":
        return cls(diagnose(session), charges(session))


def summary(store: Store, head: Head) -> Summary:
    """A kept summary carries a MAC, or whoever can write to the database could hide a finding by editing it."""
    key = store.keys.find(head.key_id)
    if key is None:
        return Summary.of(load(store, head.session))

    def mac(text: str) -> str:
        return key.mac("summary", f"{analyzers_version()} {head.hash} {text}".encode())

    kept_mac, _, text = (store.conclusion(head.session, "summary") or "").partition(" ")
    if kept_mac == mac(text):
        return msgspec.json.decode(text, type=Summary)
    fresh = Summary.of(load(store, head.session))
    if fresh.diagnosis.status != "running":  # That can change without a new event.
        text = msgspec.json.encode(fresh).decode()
        with suppress(TachographError):  # A store that cannot be written can still be read.
            store.keep_conclusion(head.session, "summary", f"{mac(text)} {text}")
    return fresh


@cache
def analyzers_version() -> str:
    """A hash of the code and data behind a diagnosis, so that nobody has to remember to raise a number."""
    root = Path(__file__).parent.parent
    digest = sha256((root / "store" / "index.py").read_bytes())
    for package in ("model", "actions", "claims", "analysis"):
        for path in sorted((root / package).rglob("*.*")):
            if path.suffix != ".pyc" and path.is_file():
                digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
