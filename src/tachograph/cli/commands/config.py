"""Show, check or trust the config.

The first use writes a commented default in the data folder. Secrets are not shown.

Examples:
  tachograph config
  tachograph config check --config team.yaml
  tachograph config trust
  $EDITOR "$(tachograph config path)"
"""

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from importlib.resources import files

import yaml

from tachograph.cli.options import add_json
from tachograph.cli.output import emit, warn
from tachograph.cli.pipelines import add_config, check_sections, load_config
from tachograph.config import settings
from tachograph.model.errors import TachographError
from tachograph.model.values import Json, counted, plain
from tachograph.pipeline.config import locate
from tachograph.pipeline.parts import site_of
from tachograph.report.blocks import visible
from tachograph.store.files import private

_SECRET_WORDS = ("secret", "password", "token", "headers")


def configure(parser: ArgumentParser) -> None:
    text = "show it with its overrides (the default), print its path, check it, or trust this folder's"
    parser.add_argument("action", nargs="?", default="show", choices=("show", "path", "check", "trust"), help=text)
    add_config(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    _write_default()
    if options.action == "path":  # This must work for a broken file, which is when people look for it.
        path, _ = locate(options.config)
        emit({"path": str(path)}) if options.json else print(path)
        return 0
    config = load_config(options.config)
    check_sections()
    if options.action == "check":
        config.approve(config.plans)
        said = f"{config.path} is valid, with {counted(len(config.plans), 'pipeline')}."
    elif options.action == "trust":
        if config.path == settings.config_path():
            raise TachographError(f"there is no {settings.FILE_NAME} here to trust, other than your own")
        config.trust()
        requests = config.requests(config.plans)
        said = f"{config.path} is trusted until it changes." + (
            f" It may {' and '.join(requests)}." if requests else ""
        )
    else:
        notes = [str(config.path) + ("" if config.chosen else " (found here, and not trusted)")]
        notes += [f"overridden by {variable}" for variable in settings.overrides()]
        shown = yaml.safe_dump(_masked(config.sections), sort_keys=False) if config.sections else "# nothing is set"
        said = "".join(f"# {note}\n" for note in notes) + shown.rstrip()
    if options.json:
        chosen = config.chosen or options.action == "trust"
        emit({"path": str(config.path), "trusted": chosen, "config": _masked(config.sections)})
    else:
        print(visible(said))
    return 0


def _write_default() -> None:
    path = settings.config_path()
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError), open(path, "xb", opener=private) as file:
            file.write(files("tachograph.pipeline").joinpath("default.yaml").read_bytes())
            warn(f"wrote a commented default to {path}")


def _masked(value: Json, key: str = "", secret: bool = False) -> Json:
    secret = secret or any(word in key for word in _SECRET_WORDS)
    if isinstance(value, dict):
        return {str(name): _masked(member, str(name), secret) for name, member in value.items()}
    if isinstance(value, list):
        return [_masked(member, key, secret) for member in value]
    if not isinstance(value, str) or (value.startswith("${") and value.endswith("}")):
        return plain(value)
    if key.endswith("url") and site_of(value) != value.rstrip("/"):
        return f"{site_of(value)}/..."
    return "***" if secret else value
