"""Print this machine's public key, or rotate the key.

Give the public key to whoever must check your checkpoints and bundles. After a rotation, old records still verify.

Examples:
  tachograph key > signer.pub
  tachograph key --rotate
"""

import sys
from argparse import ArgumentParser, Namespace

from tachograph.config.paths import key_path, store_path
from tachograph.evidence.keys import rotate
from tachograph.evidence.notes import Signer
from tachograph.store.opening import sealing_keys


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--rotate", action="store_true", help="seal and sign with a new key from now on")


def run(options: Namespace) -> int:
    keys = rotate(key_path()) if options.rotate else sealing_keys(store_path())
    for key in reversed(list(keys)):
        public = Signer(key).public
        print(public, flush=True)
        print(f"  {'current' if key is keys.current else 'earlier'} key, {public.fingerprint}", file=sys.stderr)
    return 0
