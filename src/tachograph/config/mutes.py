"""The rules that a person has muted for a project. They are kept in the data folder, out of an agent's reach."""

from pathlib import Path

import msgspec

from tachograph.config.paths import home
from tachograph.model.errors import TachographError


def mutes() -> dict[str, dict[str, str]]:
    """For each repository's folder, its muted rules, with the reasons."""
    try:
        return msgspec.json.decode(_file().read_text("utf-8-sig"), type=dict[str, dict[str, str]])
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (msgspec.DecodeError, UnicodeError) as error:
        raise TachographError(f"{_file()} cannot be read ({error}); mend or delete it") from None


def set_mute(repository: str, rule: str, reason: str | None) -> None:
    """Without a reason, even an empty one, the rule is heard again."""
    muted = mutes()
    rules = {name: why for name, why in (muted.pop(repository, {}) | {rule: reason}).items() if why is not None}
    draft = _file().with_suffix(".new")
    draft.parent.mkdir(0o700, parents=True, exist_ok=True)
    draft.write_bytes(msgspec.json.format(msgspec.json.encode(muted | {repository: rules} if rules else muted)))
    draft.replace(_file())


def _file() -> Path:
    return home() / "muted.json"
