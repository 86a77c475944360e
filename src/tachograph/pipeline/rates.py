"""Alerts on a rate: of findings, of the sessions that have one, or of spend.

Each thing counts at the time when it happened, so importing old logs sets nothing off.
"""

from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import Meta, Struct

from tachograph.analysis.catalogue import CATALOGUE
from tachograph.analysis.cost import price
from tachograph.model.diagnosis import Finding
from tachograph.model.event import Event, stable_id
from tachograph.model.payloads import Payload
from tachograph.model.session import Session
from tachograph.model.values import counted


class RateAlert(Struct, frozen=True, tag_field="record", tag="rate"):
    id: str
    measure: str
    type: str | None
    value: float
    above: float
    minutes: int
    time: float
    text: str


class Window(Struct):
    """What one rate has counted, by the minute. It names no session, so an erasure need not reach it."""

    amounts: dict[int, float] = {}
    sessions: dict[int, int] = {}
    exceeded: bool = False


Counted = dict[str, tuple[int, float]]
"""What one session has added to a window: for each thing, its minute and its amount."""


class Rate(Struct, frozen=True, forbid_unknown_fields=True):
    measure: Literal["findings", "share", "usd"]
    above: Annotated[float, Meta(ge=0)]
    minutes: Annotated[int, Meta(ge=1, le=7 * 24 * 60)] = 60
    type: str | None = None
    """Of the findings that count."""
    min_sessions: Annotated[int, Meta(ge=1)] = 10
    """Below this a share means little."""

    def __post_init__(self) -> None:
        if self.measure == "share" and self.above >= 1:
            raise ValueError("a share lies between 0 and 1: write 0.1 for 10%")
        if self.measure == "usd" and self.type:
            raise ValueError("`type` goes with findings, not with spend")
        if self.type and self.type.upper() not in CATALOGUE:
            raise ValueError(f"there is no type of finding called {self.type}")

    @property
    def key(self) -> str:
        return stable_id(self.measure, self.above, self.minutes, self.type)

    def count(self, window: Window, before: Counted, session: Session, findings: list[Finding], now: float) -> Counted:
        """Put what the session holds now in the place of what it held `before`."""
        first = _minute(now) - self.minutes + 1
        things = self._things(session, findings) if session.events else ()
        after = {
            id: (min(_minute(time), _minute(now)), amount) for id, time, amount in things if _minute(time) >= first
        }
        for things_of, sign in ((before, -1), (after, 1)):
            for minute, amount in things_of.values():
                window.amounts[minute] = window.amounts.get(minute, 0) + sign * amount
                window.sessions[minute] = window.sessions.get(minute, 0) + sign
        return after

    def _things(self, session: Session, findings: list[Finding]) -> Iterator[tuple[str, float, float]]:
        found = [each for each in findings if not self.type or each.type == self.type.upper()]
        if self.measure == "share":
            yield "session", _time(session.events[-1]), bool(found)
        elif self.measure == "findings":
            yield from ((str(number), _time(session.event(each.anchor)), 1) for number, each in enumerate(found))
        else:
            for call in session.model_calls:
                if call.end and (usage := call.end.payload.usage):
                    cost = price(usage, call.model, call.end.payload.provider, _time(call.end))
                    yield call.end.payload.response_id or call.end.id, _time(call.end), cost or 0

    def alert(self, window: Window, now: float) -> RateAlert | None:
        """Once when the limit is passed, and not again until the rate has been back under it."""
        for minute in [minute for minute in window.amounts if minute <= _minute(now) - self.minutes]:
            del window.amounts[minute], window.sessions[minute]
        total, sessions = round(sum(window.amounts.values()), 6), sum(window.sessions.values())
        value = total if self.measure != "share" else total / sessions if sessions >= self.min_sessions else 0
        was, window.exceeded = window.exceeded, value > self.above
        if was or not window.exceeded:
            return None
        kind = f"{self.type.upper()} finding" if self.type else "finding"
        what, limit = {
            "findings": (counted(int(total), kind), f"{self.above:g}"),
            "share": (f"{total:g} of {sessions:,} sessions with a {kind}", f"{self.above * 100:g}%"),
            "usd": (f"${total:,.2f} spent", f"${self.above:,.2f}"),
        }[self.measure]
        text = f"{what} in {counted(self.minutes, 'minute')}, over the limit of {limit}"
        return RateAlert(stable_id(self.key, now), self.measure, self.type, value, self.above, self.minutes, now, text)


def _minute(time: float) -> int:
    return int(time // 60)


def _time(event: Event[Payload]) -> float:
    return event.time or event.recorded
