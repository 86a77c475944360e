"""Changes a library whether the program imports it before us or after."""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from tachograph.capture.recorder.harmless import harmless

Patch = Callable[[Any], None]

_asked: set[tuple[str, Patch]] = set()
_waiting: defaultdict[str, list[Patch]] = defaultdict(list)


def when_imported(name: str, patch: Patch) -> None:
    """Give the module to `patch`, once, now or as soon as it has been imported."""
    if (name, patch) in _asked:
        return
    _asked.add((name, patch))
    if module := sys.modules.get(name):
        with harmless:
            patch(module)
        return
    _waiting[name].append(patch)
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)


class _Finder:
    def __init__(self) -> None:
        self._finding: set[str] = set()

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _waiting or name in self._finding:  # Another tool's finder may ask us back.
            return None
        self._finding.add(name)
        try:
            specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, specs), None)
        finally:
            self._finding.discard(name)
        if spec and spec.loader:
            spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        name = module.__name__
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        for patch in _waiting.pop(name, ()):
            with harmless:
                patch(module)


_finder = _Finder()
