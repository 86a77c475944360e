"""From what a user typed to sessions."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from tachograph.cli.output import report_warnings, warn
from tachograph.config.paths import is_url, store_path
from tachograph.evidence.verify import Verification
from tachograph.model.errors import TachographError
from tachograph.model.payloads import Dismissal
from tachograph.model.session import Session
from tachograph.store import reading
from tachograph.store.opening import open_store, scratch_store
from tachograph.store.protocol import Damaged, Store

if TYPE_CHECKING:
    from tachograph.evidence.bundle import Bundle

NOTHING_STORED = "No sessions are stored yet. Try `tachograph demo`, or `tachograph ingest PATH` on your own logs."


class Target(Struct, frozen=True):
    store: Store
    id: str
    stored: bool
    """False for a log that was only read: its store is a scratch one, whose seal proves nothing."""
    kept: Store | None = None
    """For such a log, the user's own store. What they dismissed in its copy of the session is dismissed here too."""

    def load(self) -> Session:
        session = reading.load(self.store, self.id)
        if self.kept and self.kept.head(self.id) and (notes := reading.load(self.kept, self.id).of(Dismissal)):
            return Session(session.id, [*session.events, *notes], session.name)
        return session

    def verify(self) -> Verification | None:
        """A bundle brings its own seal."""
        head = self.store.head(self.id)
        return reading.verify(self.store, self.id) if self.stored or (head and head.attestation) else None


class _Altered(Target, frozen=True, kw_only=True):
    """A bundle that no store would take in. That is when people most want to read it."""

    found: "Bundle"

    def load(self) -> Session:
        return self.found.session

    def verify(self) -> Verification:
        return self.found.verification


def resolve(texts: Sequence[str], db: str | None) -> list[Target]:
    """Files are read together, since one session can span several, and by the same path as a real import."""
    paths = [path for text in texts if text and _exists(path := Path(text).expanduser())]
    targets = [_stored(text, db) for text in texts if Path(text).expanduser() not in paths]
    altered = {path: found for path in paths if (found := _altered(path))}
    if sound := [path for path in paths if path not in altered]:
        from tachograph.ingest.importer import import_paths  # Slow to import, like the next.

        scratch = scratch_store()
        imported = import_paths(scratch, sound)
        report_warnings(imported)
        kept = _kept(db)
        targets += [Target(scratch, id, stored=False, kept=kept) for id in imported.sessions]
    return [*targets, *altered.values()]


def readable(targets: Iterable[Target], unread: list[str]) -> Iterator[Session]:
    """One that cannot be read is named, and added to `unread`, so that the others are not lost with it."""
    for target in targets:
        try:
            yield target.load()
        except (Damaged, MemoryError) as error:
            unread.append(target.id)
            warn(f"session {target.id} was left out: {str(error) or 'it is too large for memory'}")


def _kept(db: str | None) -> Store | None:
    """Reading a log must not need a server, or a sound store."""
    try:
        return None if is_url(db) else existing_store(db)
    except TachographError:
        return None


def _altered(path: Path) -> Target | None:
    from zipfile import is_zipfile

    if not (path.is_file() and is_zipfile(path)):
        return None
    from tachograph.evidence import bundle  # Its cryptography is slow to import.

    if not bundle.is_bundle(path) or (found := bundle.read(path)).verification.intact:
        return None
    warn(f"{path} has been altered: {found.verification.problems[0]}")
    return _Altered(scratch_store(), found.session.id, stored=False, found=found)


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # A session's name can be longer than a file's.
        return False


def _stored(text: str, db: str | None) -> Target:
    missing = TachographError(f"{text} is not a file, a folder or a stored session")
    store = existing_store(db)
    if store is None:
        raise missing
    try:
        return Target(store, reading.find(store, text).session, stored=True)
    except reading.UnknownSession:
        raise missing from None


def existing_store(db: str | None) -> Store | None:
    """None before anything has been stored. A store that the user named must be there."""
    return open_store(db) if db or store_path().exists() else None
