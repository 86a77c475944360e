"""Verifies a bundle by docs/bundle-format.md alone. It must never import tachograph."""

import json
import sys
import zipfile
from base64 import b64decode
from hashlib import sha256

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey


def opened(note, public_key):
    name, _, encoded = public_key.split("+", 2)
    text, _, signatures = note.decode().rpartition("\n\n")
    (signature,) = (line.split(" ")[2] for line in signatures.splitlines() if line.startswith(f"— {name} "))
    Ed25519PublicKey.from_public_bytes(b64decode(encoded)[1:]).verify(b64decode(signature)[4:], f"{text}\n".encode())
    return text


def digest(text):
    return sha256(text.encode()).hexdigest()


def root_from(entry, index, size, path):
    """RFC 9162, section 2.1.3.2."""
    node, last = sha256(b"\0" + entry).digest(), size - 1
    for sibling in map(bytes.fromhex, path):
        if index % 2 or index == last:
            node = sha256(b"\1" + sibling + node).digest()
            while index and not index % 2:
                index, last = index // 2, last // 2
        else:
            node = sha256(b"\1" + node + sibling).digest()
        index, last = index // 2, last // 2
    assert last == 0
    return node


def verify(path, public_key):
    archive = zipfile.ZipFile(path)
    manifest = json.loads(opened(archive.read("manifest.txt"), public_key))
    assert (manifest["format"], manifest["public_key"]) == ("tachograph-bundle/1", public_key)
    assert sorted(archive.namelist()) == sorted(["manifest.txt", *manifest["files"]])
    assert manifest["files"] == {name: sha256(archive.read(name)).hexdigest() for name in manifest["files"]}

    events = [json.loads(line) for line in archive.read("events.jsonl").split(b"\n")[:-1]]
    previous, expected = "0" * 64, []
    for sequence, event in enumerate(events):
        assert manifest["session"] in (event["session"], f"anon-{digest(event['session'])[:20]}")
        assert event["sequence"] == sequence
        event["session"] = manifest["session"]
        names = ["session", "sequence", "id", "key", "supersedes", "kind", "time", "recorded", "commitment"]
        header = json.dumps([event[name] for name in names], separators=(",", ":"), ensure_ascii=False)
        previous = digest(previous + header)
        assert previous == event["hash"]
        if event["kind"] == "erasure" and event["content"]:
            note = json.loads(event["content"])["payload"]
            expected = [digest("")] * sequence if note["whole"] else expected
            for erased, commitment in note["commitments"]:
                expected[erased] = commitment
        expected.append(event["commitment"])
    assert (len(events), previous) == (manifest["length"], manifest["head"])
    assert [digest(event["salt"] + event["content"]) for event in events] == expected

    _, size, root = opened(archive.read("checkpoint.txt"), public_key).split("\n")
    inclusion = manifest["inclusion"]
    assert root_from(previous.encode(), inclusion["index"], int(size), inclusion["path"]) == b64decode(root)
    assert "tachograph" not in sys.modules
    print(len(events), "events verified")


if __name__ == "__main__":
    verify(*sys.argv[1:])
