"""Making a store's checkpoint, and holding the store to an earlier one."""

from collections.abc import Iterator, Sequence
from itertools import islice

from tachograph.evidence import merkle
from tachograph.evidence.bundle import Inclusion
from tachograph.evidence.checkpoint import Checkpoint
from tachograph.evidence.notes import PublicKey, Signer
from tachograph.evidence.verify import Problem
from tachograph.model.errors import TachographError
from tachograph.model.values import counted
from tachograph.store.protocol import Store


def sign_checkpoint(store: Store) -> str:
    with store.snapshot():
        return _signed(store, _size(store), merkle.root(_entries(store)))


def prove_inclusion(store: Store, hash: str) -> tuple[str, Inclusion]:
    """A checkpoint, and that it holds this event. The path gives the root too, so the store is hashed only once."""
    with store.snapshot():
        size = _size(store)
        index = next(index for index, each in enumerate(store.hashes()) if each == hash)
        path = merkle.inclusion_path(_entries(store), index, size)
        root = merkle.root_from_path(hash.encode(), index, size, path)
        assert root
        return _signed(store, size, root), Inclusion(index, [node.hex() for node in path])


def check_growth(store: Store, note: str, trusted: Sequence[PublicKey] = ()) -> Iterator[Problem]:
    """Whether the store's log starts with the log that was signed. By default the store's own keys are trusted."""
    checkpoint = Checkpoint.parse(note)
    if not any(key.signed(note) for key in trusted or [Signer(key).public for key in store.keys]):
        yield Problem("the checkpoint was changed, or signed by a key that is not trusted (see --key)", altered=False)
    with store.snapshot():
        size = sum(1 for _ in islice(store.hashes(), checkpoint.size))
        root = merkle.root(islice(_entries(store), checkpoint.size))
    if size < checkpoint.size:
        yield Problem(f"the store was rolled back: it had {counted(checkpoint.size, 'event')}, and has {size:,}")
    elif root != checkpoint.root:
        yield Problem(f"the first {counted(size, 'event')} differ from the checkpoint: rewritten, or another store's")


def _size(store: Store) -> int:
    store.last_position()  # So that the order takes in all that is stored.
    if size := sum(1 for _ in store.hashes()):
        return size
    raise TachographError("the store holds no events yet, so there is nothing to vouch for")


def _signed(store: Store, size: int, root: bytes) -> str:
    # The first event tells this store's log from others under the same key.
    origin = f"tachograph/{store.keys.first.id}/{next(store.hashes())[:12]}"
    return Signer(store.keys.current).sign(str(Checkpoint(origin, size, root)))


def _entries(store: Store) -> Iterator[bytes]:
    return (hash.encode() for hash in store.hashes())
