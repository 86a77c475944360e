import json
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support import ROOT
from support.commands import bytes_under, python
from tachograph import Forensics, TachographError
from tachograph.config.paths import key_path
from tachograph.evidence import bundle
from tachograph.evidence.keys import Key
from tachograph.evidence.notes import PublicKey, Signer, text_of_note
from tachograph.store.files import replacing
from tachograph.store.opening import open_store
from tachograph.store.writer import Writer


@pytest.fixture
def incident(cli):
    """A bundle, and its signer's key, in the project folder."""
    ours, other = Forensics("incident"), Forensics("unrelated-name")
    for step in range(6):
        ours.tool_call("look_up", {"customer": "ana@example.com", "note": "Zoë\u2028" * 300}, {"step": step})
        other.decision("unrelated-content")
    assert cli("bundle", "incident", "-o", "b.zip").status == 0
    Path("signer.pub").write_text(cli("key").out)
    return ours


def elsewhere(monkeypatch, name="auditor"):
    monkeypatch.setenv("TACHOGRAPH_HOME", name)
    return Path(name)


def members(path="b.zip"):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write(files, path="changed.zip"):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return Path(path)


def test_it_verifies_with_no_secret_and_no_store(incident, cli, monkeypatch):
    home = elsewhere(monkeypatch)
    ran = cli("verify", "b.zip")
    assert ran.status == 0
    assert PublicKey.parse(Path("signer.pub").read_text()).fingerprint in ran.out
    assert "Anyone can make a key" in ran.out
    Path("saved.pub").write_text(Path("signer.pub").read_text(), encoding="utf-8-sig", newline="\r\n")
    for key in ("saved.pub", Path("signer.pub").read_text()):
        assert cli("verify", "b.zip", "--key", key).status == 0
    assert cli("verify", "b.zip", "--key", Signer(Key(b"x" * 32)).public).status == 1
    assert not home.exists()


def test_a_member_that_runs_past_the_end_is_refused_with_a_reason(incident):
    path = write(members())
    data = bytearray(path.read_bytes())
    entry = data.rindex(b"PK\1\2")
    data[entry + 20 : entry + 28] = (2**20).to_bytes(4, "little") * 2  # Its sizes, packed and unpacked.
    path.write_bytes(data)
    with pytest.raises(TachographError, match=r"not a sound bundle: \w"):
        bundle.read(path)


def test_it_discloses_no_other_session(incident):
    everything = b"".join(members().values())
    assert b"unrelated" not in everything
    assert Forensics("unrelated-name").recorder.writer.session.encode() not in everything


@pytest.mark.parametrize("erase", [[], ["--value", "ana@example.com"], ["incident"]])
def test_a_program_that_knows_only_the_specification_verifies_it(incident, cli, erase):
    if erase:
        cli("erase", *erase)
        incident.decision("later")
    cli("bundle", incident.recorder.writer.session, "-o", "b.zip")
    command = [sys.executable, "-I", ROOT / "tests/support/outside_verifier.py"]
    key = Path("signer.pub").read_text().strip()
    assert subprocess.run([*command, "b.zip", key], capture_output=True).stdout.endswith(b"events verified\n")
    changed = write({**members(), "events.jsonl": members()["events.jsonl"].replace(b'"kind"', b'"kind" ')})
    assert subprocess.run([*command, changed, key], capture_output=True).returncode == 1


def test_it_is_imported_and_browsed_with_its_seal(incident, cli, monkeypatch):
    incident.decision("later")
    cli("erase", "--value", "ana@example.com")
    cli("bundle", "incident", "-o", "later.zip")
    home = elsewhere(monkeypatch)
    assert "The seal is intact" in cli("show", "b.zip").out
    assert [cli("ingest", name, "--json").row["new_events"] for name in ("b.zip", "b.zip")] == [12, 0]
    assert b"ana@example.com" in bytes_under(home)
    assert [cli("ingest", name, "--json").row["new_events"] for name in ("later.zip", "b.zip")] == [2, 0]
    assert b"ana@example.com" not in bytes_under(home)
    assert cli("sessions", "--json").row["name"] == "incident"
    assert "Signed by SHA256:" in cli("verify", "--key", "signer.pub").out
    assert cli("verify", "--key", Signer(Key(b"x" * 32)).public).status == 1


def changed_lines(lines, chance):
    first, second = chance.sample(range(len(lines)), 2)
    match chance.choice(["drop", "insert", "reorder", "truncate", "edit"]):
        case "drop":
            del lines[first]
        case "insert":
            lines.insert(first, lines[second])
        case "reorder":
            lines[first], lines[second] = lines[second], lines[first]
        case "truncate":
            del lines[first:]
        case "edit":
            event = json.loads(lines[first])
            name = chance.choice(list(event))
            event[name] = event[name] + 1 if isinstance(event[name], int | float) else f"{event[name]}0"
            lines[first] = json.dumps(event).encode() + b"\n"
    return b"".join(lines)


def refused(path, trusted=()):
    try:
        return not bundle.read(path, trusted).verification.intact
    except TachographError:
        return True


def test_any_change_to_any_member_is_detected(incident):
    chance, files = random.Random(3), members()
    trusted = [PublicKey.parse(Path("signer.pub").read_text())]
    assert not refused(write(files), trusted)
    for _ in range(1000):
        name = chance.choice(list(files))
        data = bytearray(files[name])
        # The last digit of a signature in base64 has spare bits, which carry nothing.
        place = chance.randrange(len(data) - 3)
        data[place : place + chance.randint(0, 1)] = chance.choice([b"", bytes([data[place] ^ 1])])
        assert data == files[name] or refused(write({**files, name: bytes(data)}), trusted), (name, place)


def test_the_chain_catches_changed_events_even_under_a_fresh_manifest(incident):
    chance, files = random.Random(4), members()
    signer = Signer(incident.recorder.writer.store.keys.current)
    manifest = bundle.read(Path("b.zip")).manifest
    del files["manifest.txt"]
    for _ in range(500):
        lines = changed_lines(files["events.jsonl"].splitlines(keepends=True), chance)
        Path("changed.zip").write_bytes(
            bundle.pack(manifest, {**files, "events.jsonl": lines, "report.html": b""}, signer)
        )
        assert refused(Path("changed.zip"))


def test_damage_to_the_file_itself_is_refused_or_changes_nothing(incident):
    chance, data, files = random.Random(5), Path("b.zip").read_bytes(), members()
    for _ in range(500):
        place = chance.choice([chance.randrange(len(data)), len(data) - chance.randint(1, 350)])
        Path("changed.zip").write_bytes(data[:place] + chance.choice([b"", chance.randbytes(1) + data[place + 1 :]]))
        assert refused(Path("changed.zip")) or members("changed.zip") == files


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda files: files | {"../escape": b""}, "must hold exactly"),
        (lambda files: files | {"manifest.txt": b"[" * 9999 + b"\n\n"}, "no readable manifest"),
        (lambda files: files | {"manifest.txt": files["manifest.txt"].replace(b"bundle/1", b"bundle/2")}, "bundle/2"),
        (lambda files: files | {"report.html": b"0" * 2_000_001}, "over the limit"),
        (lambda files: files | {"events.jsonl": files["events.jsonl"].replace(b"ana@", b"bob@")}, "altered"),
    ],
)
def test_a_bad_bundle_is_refused_and_writes_nothing(incident, cli, monkeypatch, change, cause):
    elsewhere(monkeypatch)
    monkeypatch.setattr(bundle, "MAX_SIZE", 2_000_000)
    ran = cli("ingest", write(change(members())))
    assert (ran.status, ran.err.count("\n")) == (2, 1)
    assert cause in ran.err
    assert cli("sessions", "--json").out == ""
    assert cli("verify", "changed.zip").status != 0


def test_an_altered_bundle_is_shown_as_altered(incident, cli, monkeypatch):
    home = elsewhere(monkeypatch)
    changed = write(members() | {"events.jsonl": members()["events.jsonl"].replace(b"ana@", b"bob@", 1)})
    shown = cli("show", changed, "--full")
    assert shown.out.startswith("ALTERED") and "has been altered" in shown.err
    assert "bob@example.com" in shown.out and ", step 1 (event" in " ".join(shown.out.split())
    ran = cli("analyze", changed, "b.zip", "--json", "--fail-on", "high")
    assert (ran.status, sorted(row["integrity"] for row in ran.rows)) == (1, ["altered", "intact"])
    assert not home.exists()


def test_a_session_with_no_events_is_refused_in_a_sentence(incident, cli):
    Writer(incident.recorder.writer.store, "empty").append([])
    ran = cli("bundle", "empty", "-o", "empty.zip")
    assert (ran.status, "holds no events" in ran.err) == (2, True)


@pytest.mark.parametrize("name", ["tachograph.db", "tachograph.db-wal", "tachograph.db-index", "key"])
def test_no_output_replaces_the_store_or_its_key(incident, cli, name):
    cli("sessions")
    Path("link.md").symlink_to(key_path().with_name(name))
    for command in (["checkpoint"], ["bundle", "incident"], ["export", "--format", "csv"], ["report", "incident"]):
        ran = cli(*command, "-o", "link.md" if "report" in command else key_path().with_name(name))
        assert (ran.status, "would be lost" in ran.err) == (2, True)
    assert cli("verify").status == 0


def test_refusing_to_replace_a_live_store_leaves_its_locks_held(tmp_path):
    with open_store(path := tmp_path / "live.db", create=True).transaction():
        with pytest.raises(TachographError, match="would be lost"), replacing(path):
            pass
        take = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('PRAGMA journal_mode = DELETE')"
        assert "database is locked" in python(take, str(path)).err


def test_the_manifest_names_no_session_by_a_name_that_could_need_erasing(incident):
    assert "incident" not in text_of_note(members()["manifest.txt"].decode())
