"""Write a signed checkpoint of the store, to keep elsewhere.

Later, `verify --checkpoint` proves that the store has only grown since. Exits 1 if the store does not verify now.

Examples:
  tachograph checkpoint -o /mnt/vault/monday.txt
  tachograph verify --checkpoint /mnt/vault/monday.txt
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tachograph.cli.erasing import open_with_key
from tachograph.cli.options import add_db
from tachograph.cli.output import warn
from tachograph.store import reading
from tachograph.store.checkpoints import sign_checkpoint
from tachograph.store.files import replacing


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write it here instead of to stdout")
    add_db(parser)


def run(options: Namespace) -> int:
    store = open_with_key(options.db)
    with store.snapshot():
        seal, note = reading.verify(store), sign_checkpoint(store).encode()
    if options.output:
        with replacing(options.output) as file:
            file.write(note)
        print(f"Wrote {options.output}. Keep it where the users of this machine cannot change it.")
    else:
        sys.stdout.buffer.write(note)
    if not seal.intact:
        warn(f"the checkpoint is of a store that does not verify: {seal.problems[0]}")
    return int(not seal.intact)
