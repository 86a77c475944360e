"""Patterns that are compiled when first used. A hook starts twice for each tool call, and uses few of them."""

import re
from typing import Any, cast


class Uncompiled:
    def __init__(self, source: str, flags: int) -> None:
        self.source, self.flags = source, flags

    def __getattr__(self, name: str) -> Any:
        """Each method is then found at once, as on the pattern itself."""
        setattr(self, name, found := getattr(re.compile(self.source, self.flags), name))
        return found


def pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """As `re.compile`, but it cannot be handed to the functions of `re`."""
    return cast("re.Pattern[str]", Uncompiled(source, flags))
