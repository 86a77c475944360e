"""`Forensics`: record a session by hand, and ask what went wrong in it."""

from tachograph.forensics.facade import Forensics
from tachograph.forensics.view import ForensicEvent

__all__ = ["ForensicEvent", "Forensics"]
