"""The values are the Certificate Transparency reference vectors for RFC 6962 and 9162, and the C2SP spec's example."""

from hashlib import sha256

import pytest

from tachograph import TachographError
from tachograph.evidence import merkle
from tachograph.evidence.keys import Key
from tachograph.evidence.notes import PublicKey, Signer

ENTRIES = [bytes.fromhex(entry) for entry in ["", "00", "10", "2021", "3031", "40414243", "5051525354555657"]]
ENTRIES.append(bytes(range(0x60, 0x70)))
ROOTS = [
    "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
    "6e340b9cffb37a989ca544e6bb780a2c78901d3fb33738768511a30617afa01d",
    "fac54203e7cc696cf0dfcb42c92a1d9dbaf70ad9e621f4bd8d98662f00e3c125",
    "aeb6bcfe274b70a14fb067a5e5578264db0fa9b51af5e0ba159158f329e06e77",
    "d37ee418976dd95753c1c73862b9398fa2a2cf9b4ff0fdfe8b30cd95209614b7",
    "4e3bbb1f7b478dcfe71fb631631519a3bca12c9aefca1612bfce4c13a86264d4",
    "76e67dadbcdf1e10e1b74ddc608abd2f98dfb16fbce75277b5232a127f2087ef",
    "ddb89be403809e325750d3d263cd78929c2942b7942a34b77e122c9594a74c8c",
    "5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328",
]
KEY = "example.com/foo+530d903a+AekyeRrm56hApGFkyQR4ZCbV54Id2LKaANYcrnKv3U2k"
SIGNATURE = "Uw2QOkn8srV1yJGh2VYRlL1Tnagv1YEq6TfXppzi2ONncAlTgK7Ztg1ERYNZXsYjOBH3mFXmRKuwHjG1Yu72IneyaQM="
NOTE = f"This is an example message.\n\n— example.com/foo {SIGNATURE}\n"


def test_the_published_roots():
    assert [merkle.root(ENTRIES[:size]).hex() for size in range(9)] == ROOTS


def test_a_published_inclusion_path():
    assert [node.hex() for node in merkle.inclusion_path(iter(ENTRIES), 0, 8)] == [
        "96a296d224f285c67bee93c30f8a309157f0daa35dc5b87e410b78630a09cfc7",
        "5f083f0a1a33ca076a95279832580db3e0ef4584bdff1f54c8a360f50de3031e",
        "6b47aaf29ee3c2af9af889bc1fb9254dabd31177f16232dd6aab035ca39bf6e4",
    ]


@pytest.mark.parametrize("size", range(1, 20))
def test_a_path_leads_to_the_root_only_from_its_own_entry_and_place(size):
    entries = [sha256(bytes([number])).digest() for number in range(size)]
    root = merkle.root(entries)
    for index, entry in enumerate(entries):
        path = merkle.inclusion_path(iter(entries), index, size)
        assert merkle.root_from_path(entry, index, size, path) == root
        for wrong in [(b"x", index, size, path), (entry, index + 1, size, path), (entry, index, size, [*path, root])]:
            assert merkle.root_from_path(*wrong) != root


def test_the_published_note():
    key = PublicKey.parse(KEY)
    assert (str(key), key.signed(NOTE)) == (KEY, True)
    assert key.signed(NOTE.replace("\n\n", "\n\n— witness.example AAAA\n"))
    assert not key.signed(NOTE.replace("example message", "altered message"))
    with pytest.raises(TachographError):
        PublicKey.parse(KEY.replace("530d", "530e"))


def test_a_note_holds_only_under_its_signers_key():
    ours, theirs = Signer(Key(b"a" * 32)), Signer(Key(b"b" * 32))
    note = ours.sign("Two\n\nparagraphs\n")
    assert (PublicKey.parse(str(ours.public)).signed(note), theirs.public.signed(note)) == (True, False)
