"""The plugins that the user's own config names."""

from pathlib import Path

from tachograph.config import settings


def plugin_files() -> list[Path]:
    folder = settings.config_path().parent
    return [folder / Path(name).expanduser() for name in settings.section("plugins", tuple[str, ...], ())]


def sources_beside(file: Path) -> list[Path]:
    """A plugin, and the neighbours that it may import."""
    return sorted(path for path in file.parent.glob("*.py") if path.is_file())
