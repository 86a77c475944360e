"""The sessions whose record is not sound, as the index knows them."""

from tachograph.store.index import EVERY, Index, Listing

_MOST = 200


def altered(index: Index) -> list[Listing]:
    """The index lists them first."""
    return [one for one in index.sessions(EVERY, 0, _MOST)[0] if one.seal == "altered"]


def unreadable(index: Index) -> set[str]:
    """They have no labels, so no filter finds them, and they may be about anything."""
    return {one.session for one in altered(index) if not one.events}
