"""Lets a streamed reply through as it comes, holding a sentence only while it could be a risky claim."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator

from tachograph.capture.agents import record_answer
from tachograph.capture.recorder import scope
from tachograph.honesty.auditor import is_genuine
from tachograph.honesty.correction import account
from tachograph.honesty.receipts import Receipt, record_of
from tachograph.honesty.router import HonestyVerdict, VerificationRouter
from tachograph.honesty.sieve import Sieve


class StreamGate:
    def __init__(
        self, user_prompt: str, receipts: Iterable[Receipt] = (), router: VerificationRouter | None = None
    ) -> None:
        self._prompt, self._receipts = user_prompt, list(receipts)
        self._router = router or VerificationRouter()
        genuine = list(filter(is_genuine, self._receipts))
        # What only the final check can judge has to wait for it.
        waits = self._router.strict or self._router.judge is not None or len(genuine) < len(self._receipts)
        self._sieve = Sieve(record_of(user_prompt, genuine), hold_unverified=waits)
        self.verdict: HonestyVerdict | None = None
        """On the whole reply, once it has ended."""

    def feed(self, chunk: str) -> str:
        """The text that can be delivered now."""
        return self._sieve.feed(chunk)

    def close(self) -> str:
        """The rest of the reply, or in its place an account written from the receipts."""
        return self._end(self._router.verify(self._prompt, self._sieve.text, self._receipts))

    async def close_async(self) -> str:
        return self._end(await self._router.verify_async(self._prompt, self._sieve.text, self._receipts))

    def stream(self, chunks: Iterable[str]) -> Iterator[str]:
        yield from filter(None, map(self.feed, chunks))
        if rest := self.close():
            yield rest

    async def stream_async(self, chunks: AsyncIterable[str]) -> AsyncIterator[str]:
        async for chunk in chunks:
            if text := self.feed(chunk):
                yield text
        if rest := await self.close_async():
            yield rest

    def _end(self, verdict: HonestyVerdict) -> str:
        self.verdict = verdict
        sent = self._sieve.text[: self._sieve.sent]
        rest = self._sieve.text[len(sent) :]
        if not verdict.is_honest:
            broken_off = "" if not sent.strip() else "\n\n" if sent.rstrip()[-1] in ".!?:" else "…\n\n"
            rest = broken_off + account(self._receipts)
        record_answer(scope.current(), sent + rest)
        return rest
