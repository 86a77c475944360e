"""Put one session, with its proofs and report, in a file for a third party.

It discloses no other session, and `tachograph verify FILE` checks it with no secret and no store.

Examples:
  tachograph bundle order-123 -o incident.zip
  tachograph verify incident.zip --key signer.pub
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tachograph.cli.options import add_db
from tachograph.evidence.notes import Signer
from tachograph.report.bundles import make_bundle
from tachograph.store import reading
from tachograph.store.files import replacing
from tachograph.store.opening import open_store


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("session", metavar="SESSION")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="the ZIP file to write")
    add_db(parser)


def run(options: Namespace) -> int:
    store = open_store(options.db)
    bundle = make_bundle(store, reading.find(store, options.session).session)
    with replacing(options.output) as file:
        file.write(bundle)
    print(f"Wrote {options.output}, signed by {Signer(store.keys.current).public.fingerprint}.")
    print("Send the recipient your public key (`tachograph key`) by another channel.")
    return 0
