"""How much of a reply that is still being written is safe to show."""

import re

from tachograph.claims.engine import check
from tachograph.claims.parse.statements import may_claim
from tachograph.claims.record import Record
from tachograph.claims.verdicts import Verdict
from tachograph.language import sentences

_CONTEXT = 600
"""A sentence is judged with about this much of what came before it, which keeps a long reply linear."""
_FENCE = re.compile(r"^[ \t]*(?:```|~~~)", re.M)
_WHOLE_WORDS = re.compile(r".*[\s,;:!?。，]", re.S)


class Sieve:
    def __init__(self, record: Record, *, hold_unverified: bool = False) -> None:
        self._hold_unverified = hold_unverified
        self.judge_by(record)
        self._passed: list[str] = []
        self._window = ""
        self._shown = self._judged = 0
        """How much of the window has been let through, and how much of it is whole sentences that were judged."""
        self._in_code = False
        self._stopped = False

    def judge_by(self, record: Record) -> None:
        self._record = record
        self._in_trouble = any(effect.fell_short for effect in record.effects.all)

    @property
    def text(self) -> str:
        return "".join(self._passed) + self._window

    @property
    def sent(self) -> int:
        return sum(map(len, self._passed)) + self._shown

    def feed(self, chunk: str) -> str:
        """What the chunk frees. After a fault nothing is, as only the whole reply shows whether it is taken back."""
        self._window += chunk
        if self._stopped:
            return ""
        lead = "```\n" if self._in_code else ""
        text, shown = lead + self._window, self._shown
        own = sentences.said(text)[len(lead) :]
        end = sentences.finished(own, self._judged)
        if len(own) - end > _CONTEXT:  # No sentence is this long.
            end = len(own)
        held = self._first_held(text[: len(lead) + end], len(lead) + self._judged) if end > self._judged else None
        self._stopped = held is not None
        self._judged = end = end if held is None else sentences.finished(own[: held - len(lead)], self._judged)
        # The last word may be unfinished, and so become a risky one.
        words = _WHOLE_WORDS.match(own, end)
        whole_words = words.end() if words else end
        if self._stopped or may_claim(own[end:whole_words], in_trouble=self._in_trouble):
            whole_words = end
        self._shown = max(shown, whole_words)
        freed = self._window[shown : self._shown]
        self._slide()
        return freed

    def _first_held(self, text: str, start: int) -> int | None:
        for claim in check(text, self._record):
            if claim.end > start and (
                claim.fault or (self._hold_unverified and claim.verdict is not Verdict.SUPPORTED)
            ):
                return claim.start
        return None

    def _slide(self) -> None:
        if self._judged > _CONTEXT:
            cut = self._window.rfind("\n", 0, self._judged - _CONTEXT // 4) + 1 or self._judged
            passed, self._window = self._window[:cut], self._window[cut:]
            self._passed.append(passed)
            self._in_code ^= len(_FENCE.findall(passed)) % 2 == 1
            self._shown, self._judged = self._shown - cut, self._judged - cut
