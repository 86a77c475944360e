"""The `pipelines` section of a config, and which config to believe.

A config that merely lies in the working directory may have come with a cloned repository. Until the user chooses it,
it may read logs and write data files inside its own folder, and no more.
"""

import os
from collections import Counter
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from tachograph.config import settings
from tachograph.config.paths import home
from tachograph.config.privacy import Redaction
from tachograph.config.variables import Variable
from tachograph.ingest.mapping import Mapping, find_mapping
from tachograph.model.errors import TachographError
from tachograph.model.event import stable_id
from tachograph.model.values import Json
from tachograph.pipeline.parts import Local, Part, Text
from tachograph.pipeline.progress import key_of
from tachograph.pipeline.sinks import AnySink
from tachograph.pipeline.sources import AnySource
from tachograph.pipeline.sources.streams import StoreSource


class Adapter(Struct, forbid_unknown_fields=True):
    type: Literal["mapped_json"] = "mapped_json"
    mapping: Text | None = None
    """A format's name or a mapping file. Without it, the format is detected."""


class Plan(Struct, forbid_unknown_fields=True):
    """One pipeline."""

    name: Text
    source: AnySource = msgspec.field(default_factory=StoreSource)
    adapter: Adapter = msgspec.field(default_factory=Adapter)
    sinks: list[AnySink] = []
    workspace_root: Text | None = None
    redaction: Redaction = Redaction()
    """The config's own section, unless it is set here."""

    def mapping(self) -> Mapping | None:
        return find_mapping(self.adapter.mapping) if self.adapter.mapping else None

    def parts(self) -> dict[str, Part]:
        return {"source": self.source} | {f"sinks[{index}]": sink for index, sink in enumerate(self.sinks)}

    def check(self, where: str) -> None:
        """Raise for what could never work. This may import a callback, so consent comes first."""
        for key, check in {"adapter.mapping": self.mapping, **{k: p.check for k, p in self.parts().items()}}.items():
            try:
                check()
            except TachographError as error:
                raise TachographError(f"{where}.{key}: {error}") from None

    def anchor(self, folder: Path) -> None:
        """Make its paths mean the same from wherever it is run."""

        def absolute(path: str) -> str:
            return os.path.normpath(folder / os.path.expanduser(path))  # noqa: PTH111 (pathlib raises for `~nobody`)

        for part in self.parts().values():
            if isinstance(part, Local):
                part.path = absolute(part.path)
        if (self.adapter.mapping or "").lower().endswith((".yaml", ".yml")):
            self.adapter.mapping = absolute(self.adapter.mapping or "")
        self.workspace_root = self.workspace_root and absolute(self.workspace_root)


@dataclass(frozen=True)
class Config:
    path: Path
    chosen: bool
    sections: dict[str, Json]
    """As written, with the variables' overrides."""
    plans: list[Plan]

    def identity(self, plan: Plan) -> str:
        """What a pipeline's saved places belong to."""
        return stable_id(self.path.resolve().parent, plan.name)

    def named(self, names: list[str]) -> list[Plan]:
        """With no names, all."""
        known = {plan.name: plan for plan in self.plans}
        for name in names:
            if name not in known:
                hint = settings.nearest(name, known) if known else "it has none"
                raise TachographError(f"{self.path} has no pipeline {name!r}; {hint}")
        return [known[name] for name in dict.fromkeys(names or known)]

    def requests(self, plans: list[Plan]) -> list[str]:
        """What these pipelines would do that needs the user's consent."""
        asks = (part.needs_consent(self.path.parent) for plan in plans for part in plan.parts().values())
        return list(dict.fromkeys(filter(None, asks)))

    def approve(self, plans: list[Plan]) -> None:
        """Raise unless these pipelines may run, and can."""
        if not self.chosen and (requests := self.requests(plans)):
            raise TachographError(
                f"{self.path} was only found in this folder, and it would {' and '.join(requests)}; read it, then "
                "run `tachograph config trust` or name it with --config"
            )
        for index, plan in enumerate(self.plans):
            if plan in plans:
                plan.check(f"{self.path}: pipelines[{index}]")

    def trust(self) -> None:
        """It holds until the file changes."""
        _trust_mark(self.path).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _trust_mark(self.path).write_text(_digest(self.path))


def locate(named: str | os.PathLike[str] | None = None) -> tuple[Path, bool]:
    """The config, and whether the user chose it: the one named, or else the working directory's, or else their own."""
    path = Path(named).expanduser().absolute() if named else settings.config_path()
    found = Path(settings.FILE_NAME).absolute()
    if named or Variable.CONFIG.text or found == path or not found.is_file():
        return path, True
    mark = _trust_mark(found)
    return found, mark.exists() and mark.read_text() == _digest(found)


def load(named: str | os.PathLike[str] | None = None) -> Config:
    path, chosen = locate(named)
    if named and not path.is_file():
        raise TachographError(f"there is no config at {path}")
    sections = settings.overridden(settings.read(path) if path.exists() else {})
    plans = plans_of(sections.get("pipelines") or [], path.parent, path)
    # Any config may ask for more redaction. None can undo what the user's own asks for.
    if (redaction := settings.checked(sections.get("redaction") or {}, Redaction, "redaction", path)).personal:
        for plan in plans:
            plan.redaction = redaction
    return Config(path, chosen, sections, plans)


def plans_of(written: Json, folder: Path, source: object) -> list[Plan]:
    plans = settings.checked(written, list[Plan], "pipelines", source)
    for index, plan in enumerate(plans):
        plan.anchor(folder)
        if plan.name in (earlier.name for earlier in plans[:index]):
            raise TachographError(f"{source}: pipelines[{index}].name: another pipeline is called {plan.name!r}")
        keys = Counter(map(key_of, plan.sinks))
        if twin := next((sink for sink in plan.sinks if keys[key_of(sink)] > 1), None):
            raise TachographError(f"{source}: pipelines[{index}].sinks has {twin.label} twice; `send` takes a list")
    return plans


def _trust_mark(path: Path) -> Path:
    return home() / "trusted" / stable_id(path)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return sha256(file.read(2**21)).hexdigest()
