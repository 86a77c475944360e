"""Puts a session, its proofs, its diagnosis and its report into a bundle."""

import time

import msgspec

from tachograph.analysis.case import Case
from tachograph.analysis.diagnose import diagnose
from tachograph.evidence import bundle
from tachograph.evidence.chain import pseudonym
from tachograph.evidence.notes import Signer
from tachograph.model.errors import TachographError
from tachograph.report import html
from tachograph.report.outline import outline
from tachograph.store import reading
from tachograph.store.checkpoints import prove_inclusion
from tachograph.store.protocol import Store


def make_bundle(store: Store, session: str) -> bytes:
    with store.snapshot():
        seal = reading.verify(store, session)
        if not seal.intact:
            raise TachographError(f"a signature would vouch for a record that does not verify: {seal.problems[0]}")
        if (head := store.head(session)) and any(remark.payload.kind == "erasure" for remark in head.remarks):
            raise TachographError(
                "content was erased here from a session that another machine sealed, which a bundle cannot show; "
                "erase it on that machine, and bundle it there"
            )
        events, case = list(store.sealed(session)), Case(reading.load(store, session))
        if not events:
            raise TachographError(f"session {session} holds no events, so there is nothing to vouch for")
        checkpoint, inclusion = prove_inclusion(store, events[-1].hash)
    diagnosis = diagnose(case)
    files = {
        bundle.EVENTS: bundle.event_lines(events),
        bundle.CHECKPOINT: checkpoint.encode(),
        bundle.DIAGNOSIS: msgspec.json.format(msgspec.json.encode(diagnosis)),
        bundle.REPORT: html.render([outline(case, diagnosis, seal)]).encode(),
    }
    signer = Signer(store.keys.current)
    manifest = bundle.Manifest(
        pseudonym(session), len(events), events[-1].hash, str(signer.public), bundle.FORMAT, time.time(), {}, inclusion
    )
    return bundle.pack(manifest, files, signer)
