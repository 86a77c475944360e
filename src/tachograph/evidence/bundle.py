"""The bundle: one session with its proofs, in a ZIP file that needs no secret and no store to check.

`docs/bundle-format.md` is its specification.
"""

import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from io import BytesIO
from pathlib import Path

import msgspec
from msgspec import Struct

from tachograph.evidence import merkle
from tachograph.evidence.attestation import Attestation
from tachograph.evidence.chain import Sealed, pseudonym
from tachograph.evidence.checkpoint import Checkpoint
from tachograph.evidence.notes import PublicKey, Signer, text_of_note
from tachograph.evidence.verify import ChainCheck, Problem, Verification
from tachograph.model.errors import TachographError
from tachograph.model.session import Session

FORMAT = "tachograph-bundle/1"
MAX_SIZE = 2**30
MANIFEST, EVENTS, CHECKPOINT, DIAGNOSIS, REPORT = MEMBERS = (
    "manifest.txt",
    "events.jsonl",
    "checkpoint.txt",
    "diagnosis.json",
    "report.html",
)

# A mark means something only under the secret key.
_FIELDS = [field for field in msgspec.structs.fields(Sealed) if field.name != "mark"]
_Line = msgspec.defstruct("_Line", [(field.name, field.type) for field in _FIELDS], forbid_unknown_fields=True)


class Inclusion(Struct, frozen=True):
    """Where the session's last event is in the store's log."""

    index: int
    path: list[str]


class Manifest(Attestation, frozen=True):
    format: str
    created: float
    files: dict[str, str]
    inclusion: Inclusion


@dataclass(frozen=True)
class Bundle:
    """What a bundle holds. Rely on it only if its verification is intact."""

    note: str
    manifest: Manifest
    events: list[Sealed]
    session: Session
    verification: Verification


def event_lines(events: Sequence[Sealed]) -> bytes:
    lines = ({field.name: getattr(event, field.name) for field in _FIELDS} for event in events)
    return msgspec.json.Encoder().encode_lines(lines)


def pack(manifest: Manifest, files: Mapping[str, bytes], signer: Signer) -> bytes:
    if sum(map(len, files.values())) > MAX_SIZE:
        raise TachographError(f"the session is larger than a bundle's limit of {MAX_SIZE // 2**20} MB")
    digests = {name: sha256(data).hexdigest() for name, data in files.items()}
    note = msgspec.structs.replace(manifest, files=digests).signed_by(signer)
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in {MANIFEST: note.encode(), **files}.items():
            # With no date: the manifest has that, and ZIP refuses the one of a clock that was never set.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def is_bundle(path: Path) -> bool:
    """By the first member's name, so that a damaged or repacked one is still taken for a bundle."""
    with path.open("rb") as file:
        start = file.read(64)
    return start.startswith(b"PK") and start[30:].startswith(tuple(name.encode() for name in MEMBERS))


def read(path: Path, trusted: Sequence[PublicKey] = ()) -> Bundle:
    """Raises TachographError if it is malformed. With `trusted` keys, any other signer is a problem."""
    files = _members(path)
    note = files.pop(MANIFEST).decode(errors="replace")
    try:
        if (format := msgspec.json.decode(text_of_note(note), type=dict).get("format")) != FORMAT:
            raise ValueError(f"its format is {format!r}, and this Tachograph reads {FORMAT}")
        manifest = msgspec.json.decode(text_of_note(note), type=Manifest)
        signer = manifest.signer
    except (ValueError, msgspec.DecodeError, RecursionError, TachographError) as error:
        raise TachographError(f"{path} has no readable manifest: {error}") from None

    problems = [] if signer.signed(note) else [Problem("the manifest's signature does not hold")]
    if trusted and signer not in trusted:
        problems.append(Problem(f"it was signed by {signer.fingerprint}, not by the key to trust", altered=False))
    changed = [name for name, data in files.items() if manifest.files.get(name) != sha256(data).hexdigest()]
    problems += [Problem(f"{name} was changed") for name in changed]
    events = list(_events(files[EVENTS], problems))
    id = events[0].session if events and pseudonym(events[0].session) == manifest.session else manifest.session
    chain = ChainCheck(id, events, manifest.length, manifest.head)
    problems += chain.problems
    if not _is_in_log(manifest, files[CHECKPOINT].decode(errors="replace")):
        problems.append(Problem("the checkpoint does not vouch for the session's last event"))
    verification = Verification(1, manifest.length, tuple(problems), chain.erased, (signer.fingerprint,))
    session = Session(id, (event.event() for event in events), _name(files[DIAGNOSIS]))
    return Bundle(note, manifest, events, session, verification.with_steps(session))


def _members(path: Path) -> dict[str, bytes]:
    """Nothing is unpacked to disk, and nothing is inflated past the size that it declares."""
    try:
        if path.is_dir():
            raise ValueError("it is a folder; give the ZIP file itself")
        if path.stat().st_size > MAX_SIZE:
            raise ValueError(f"it is over the limit of {MAX_SIZE // 2**20} MB")
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if sorted(member.filename for member in members) != sorted(MEMBERS):
                raise ValueError(f"it must hold exactly {', '.join(MEMBERS)}")
            if sum(member.file_size for member in members) > MAX_SIZE:
                raise ValueError(f"unpacked, it is over the limit of {MAX_SIZE // 2**20} MB")
            if {member.compress_type for member in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                raise ValueError("it uses a compression other than deflate")
            return {member.filename: _inflate(archive, member) for member in members}
    except FileNotFoundError:
        raise
    except (ValueError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
        raise TachographError(f"{path} is not a sound bundle: {str(error) or 'it ends early'}") from None


def _inflate(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _events(lines: bytes, problems: list[Problem]) -> Iterator[Sealed]:
    decode = msgspec.json.Decoder(_Line).decode
    for number, line in enumerate(BytesIO(lines), 1):
        try:
            yield Sealed(**msgspec.structs.asdict(decode(line)), mark="")
        except (ValueError, msgspec.DecodeError):
            problems.append(Problem(f"line {number} of {EVENTS} is not an event"))
            return


def _is_in_log(manifest: Manifest, note: str) -> bool:
    try:
        checkpoint, path = Checkpoint.parse(note), [bytes.fromhex(hash) for hash in manifest.inclusion.path]
    except (ValueError, TachographError):
        return False
    root = merkle.root_from_path(manifest.head.encode(), manifest.inclusion.index, checkpoint.size, path)
    return manifest.signer.signed(note) and root == checkpoint.root


def _name(diagnosis: bytes) -> str | None:
    class Named(Struct):
        name: str

    try:
        return msgspec.json.decode(diagnosis, type=Named).name
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None
