"""Check that nobody has altered the record, or a bundle.

It names the session and the step of each edit, insertion, move or deletion, and exits 1 if there is any.

Examples:
  tachograph verify
  tachograph verify --checkpoint monday.txt
  tachograph verify --key machines.pub
  tachograph verify incident.zip --key signer.pub
"""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from tachograph.analysis.mutes import broken_seal
from tachograph.cli.erasing import read_text
from tachograph.cli.options import add_db, add_json
from tachograph.cli.output import emit
from tachograph.evidence import bundle
from tachograph.evidence.attestation import Attestation
from tachograph.evidence.chain import Head
from tachograph.evidence.notes import PublicKey
from tachograph.evidence.verify import Problem, Verification
from tachograph.model.errors import TachographError
from tachograph.model.values import counted
from tachograph.report.blocks import visible
from tachograph.store import reading
from tachograph.store.checkpoints import check_growth
from tachograph.store.index import Extensible
from tachograph.store.opening import open_store
from tachograph.store.protocol import Store


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("bundle", nargs="?", type=Path, metavar="BUNDLE", help="check this instead of the store")
    parser.add_argument("--session", help="check only this session, and not the list of sessions")
    parser.add_argument(
        "--checkpoint", type=Path, metavar="FILE", help="also prove that the store has only grown since"
    )
    parser.add_argument(
        "--key", action="append", default=[], help="a signer's public key to trust, or a file of them; may be repeated"
    )
    add_db(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    trusted = [key for text in options.key for key in _keys(text)]
    result, remark = _bundle(options, trusted) if options.bundle else _store(options, trusted)
    if options.json:
        emit({"integrity": result.state, **msgspec.to_builtins(result)})
    else:
        lines = [remark] if result.intact else [f"  {problem}" for problem in result.problems]
        print(result, *map(visible, filter(None, lines)), sep="\n")
    return int(not result.intact)


def _bundle(options: Namespace, trusted: Sequence[PublicKey]) -> tuple[Verification, str]:
    if options.session or options.checkpoint:
        raise TachographError("--session and --checkpoint are for a store; `tachograph ingest` puts a bundle in one")
    found = bundle.read(options.bundle, trusted)
    unproved = "Anyone can make a key: compare that fingerprint with the sender's, or give their key with --key."
    return (
        found.verification,
        f"It holds session {found.session.name}. {'It was signed with a key that you gave.' if trusted else unproved}",
    )


def _store(options: Namespace, trusted: Sequence[PublicKey]) -> tuple[Verification, str]:
    store = open_store(options.db)
    with store.snapshot():
        only = reading.find(store, options.session) if options.session else None
        result = reading.verify(store, only.session if only else None)
        heads = ([only] if only else store.heads()) if trusted else []
        problems = list(check_growth(store, read_text(options.checkpoint), trusted)) if options.checkpoint else []
    _mark_in_the_list(store, result)
    problems += [Problem(doubt, head.session, altered=False) for head in heads if (doubt := _doubt(head, trusted))]
    problems += [Problem(doubt)] if not only and (doubt := broken_seal()) else []
    remarks = ["The store has only grown since the checkpoint."] if options.checkpoint else []
    if result.signers and (unsigned := sum(not head.attestation for head in heads)):
        remarks.append(f"For {counted(unsigned, 'session')} that no machine signed, only this store's key vouches.")
    return Verification.joined([result, Verification(0, 0, tuple(problems))]), " ".join(remarks)


def _mark_in_the_list(store: Store, result: Verification) -> None:
    """The index does not read a long session's settled steps again, so it has to be told."""
    for session in {problem.session for problem in result.problems if problem.altered and problem.session}:
        from tachograph.analysis.index import indexing  # Slow to import, and an intact store goes without.

        with suppress(TachographError):
            head, index = store.head(session), store.index
            if head and isinstance(index, Extensible) and index.progress(session):
                indexing.renew(store, head)


def _doubt(head: Head, trusted: Sequence[PublicKey]) -> str | None:
    """Why the keys to trust do not vouch for all of a session that another machine signed."""
    attested = Attestation.open(head.attestation)
    if attested and attested.signer not in trusted:
        return f"is signed by {attested.signer.fingerprint}, not by a key to trust"
    if attested and attested.length < head.length:
        return f"has {counted(head.length - attested.length, 'event')} after those that its machine signed"
    return None


def _keys(text: str) -> list[PublicKey]:
    if os.path.isfile(text):  # noqa: PTH113 (a key can be too long for Path)
        return [PublicKey.parse(line) for line in read_text(Path(text)).split() or [""]]
    try:
        return [PublicKey.parse(text)]
    except TachographError:
        raise TachographError(f"{text} is not a file, and not a public key as `tachograph key` prints it") from None
