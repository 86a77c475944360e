"""Recording never harms the program that it records."""

import os

_reported: set[str] = set()


def contain(error: Exception) -> None:
    """Swallow one of our own failures, logging each kind once. With `TACHOGRAPH_STRICT` set, as in our tests, raise."""
    if os.environ.get("TACHOGRAPH_STRICT"):
        raise error
    if type(error).__name__ not in _reported:
        _reported.add(type(error).__name__)
        import logging  # Slow to import, and most programs never get here.

        logging.getLogger("tachograph").warning("Tachograph could not record; the session will show a gap: %s", error)


class _Harmless:
    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        if isinstance(error, Exception):
            contain(error)
        return isinstance(error, Exception)


harmless = _Harmless()
"""`with harmless:` contains what goes wrong in our own code."""
