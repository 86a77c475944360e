"""A framework's model need not use an SDK that is tapped: it may be local, or another vendor's."""

import time
from collections.abc import Callable

from tachograph.capture.models import unread
from tachograph.capture.models.endpoints import Endpoint
from tachograph.capture.recorder.scope import Scope
from tachograph.model.payloads import Raised
from tachograph.model.values import Json, plain


class ModelWatch:
    """Notes that a framework is calling its model, and records the call afterwards if the HTTP tap did not."""

    def __init__(self, scope: Scope, request: Callable[[], dict[str, Json]], provider: str | None = None) -> None:
        self._scope, self._request, self._provider = scope, request, provider
        self._requests, self._began = scope.recorder.requests, time.perf_counter()
        unread.told_by_framework[self] = scope.recorder

    def end(self, answer: Callable[[], Json], error: BaseException | None = None) -> None:
        from tachograph.capture.models.exchange import Exchange, request_of

        unread.told_by_framework.pop(self, None)
        if self._scope.recorder.requests == self._requests:
            exchange = Exchange(
                self._scope, request_of(plain(self._request()), Endpoint(self._provider or "")), tapped=False
            )
            exchange.began = self._began
            exchange.finish(answer(), Raised.of(error) if error else None)
