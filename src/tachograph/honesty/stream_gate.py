"""Lets a streamed reply through as it comes, holding a sentence only while it could be a risky claim."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator

from tachograph.honesty.auditor import HonestyAuditor, Receipts, is_genuine, open_auditors
from tachograph.honesty.fallback import Fallback, record_delivery, written
from tachograph.honesty.receipts import Receipt, record_of
from tachograph.honesty.router import HonestyVerdict, VerificationRouter
from tachograph.honesty.sieve import Sieve


class StreamGate:
    def __init__(
        self,
        user_prompt: str,
        receipts: Iterable[Receipt] = (),
        router: VerificationRouter | None = None,
        *,
        fallback: Fallback | None = None,
    ) -> None:
        """Calls that end later count too: those of the receipts' auditor, of one that is open, or of the stream."""
        self._prompt, self._fallback = user_prompt, fallback
        self._given = receipts if isinstance(receipts, list) else list(receipts)
        self._auditor = HonestyAuditor()
        self._watched = {auditor: auditor.receipts for auditor in (self._auditor, *open_auditors())}
        self._receipts = list(self._given)
        self._router = router or VerificationRouter()
        genuine = list(filter(is_genuine, self._receipts))
        # What only the final check can judge has to wait for it.
        waits = self._router.strict or self._router.judge is not None or len(genuine) < len(self._receipts)
        self._sieve = Sieve(record_of(user_prompt, genuine), hold_unverified=waits)
        self.verdict: HonestyVerdict | None = None
        """On the whole reply, once it has ended."""

    def feed(self, chunk: str) -> str:
        """The text that can be delivered now."""
        self._catch_up()
        return self._sieve.feed(chunk)

    def close(self) -> str:
        """The rest of the reply, or in its place the fallback."""
        self._catch_up()
        return self._end(self._router.verify(self._prompt, self._sieve.text, self._receipts))

    async def close_async(self) -> str:
        self._catch_up()
        return self._end(await self._router.verify_async(self._prompt, self._sieve.text, self._receipts))

    def stream(self, chunks: Iterable[str]) -> Iterator[str]:
        source = iter(chunks)
        while True:
            with self._auditor:  # An agent's stream runs its tools as it is read.
                chunk = next(source, None)
            if chunk is None:
                break
            if text := self.feed(chunk):
                yield text
        if rest := self.close():
            yield rest

    async def stream_async(self, chunks: AsyncIterable[str]) -> AsyncIterator[str]:
        source = aiter(chunks)
        while True:
            with self._auditor:
                chunk = await anext(source, None)
            if chunk is None:
                break
            if text := self.feed(chunk):
                yield text
        if rest := await self.close_async():
            yield rest

    def _catch_up(self) -> None:
        later = [auditor for auditor in open_auditors() if auditor not in self._watched]
        sources = [*self._watched.values(), *([self._given] if isinstance(self._given, Receipts) else [])]
        every = [*self._given, *(receipt for source in sources for receipt in source.since())]
        every += [receipt for auditor in later for receipt in auditor.receipts]
        # Two auditors give one call two equal receipts.
        receipts = list({getattr(each, "signature", None) or id(each): each for each in every}.values())
        if len(receipts) > len(self._receipts):
            self._receipts = receipts
            self._sieve.judge_by(record_of(self._prompt, filter(is_genuine, receipts)))

    def _end(self, verdict: HonestyVerdict) -> str:
        self.verdict = verdict
        sent = self._sieve.text[: self._sieve.sent]
        rest = self._sieve.text[len(sent) :]
        if not verdict.is_honest:
            broken_off = "" if not sent.strip() else "\n\n" if sent.rstrip()[-1] in ".!?:" else "…\n\n"
            rest = broken_off + written(self._fallback, self._receipts)
        record_delivery(sent + rest, [self._sieve.text])
        return rest
