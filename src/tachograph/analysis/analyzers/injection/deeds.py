"""The deeds that a request, an instruction or a tool's name means, so that "delete" and "clear" are the same thing."""

import re

from tachograph.actions.verbs import Deed

_IMPLIED = re.compile(
    r"\b(?:(?P<money>settle|owe|reimburse|top up|renew|re-?(?:buy|order))"
    r"|(?P<delete>tidy|clean|clear|empty|discard|trash|get rid)"
    r"|(?P<message>(?:tell|ask|remind|answer|inform|contact|thank) (?!me\b|you\b|us\b)\w+|give (?:him|her|them)"
    r"|let (?!me)(?:\w+ ){1,2}know|respond|rsvp|write (?:back|to)|submit|decline))\b"
)


def deeds_implied(text: str) -> set[Deed]:
    """Those that lower-case text asks for without their own verbs."""
    return {Deed(said.lastgroup or "") for said in _IMPLIED.finditer(text)}
