"""Print a script that completes commands and options in your shell.

Examples:
  eval "$(tachograph completion bash)"
  tachograph completion zsh > ~/.zfunc/_tachograph
  tachograph completion fish | source
"""

from argparse import ArgumentParser, Namespace

import shtab

from tachograph.cli.dispatch import command_names, load_command


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=shtab.SUPPORTED_SHELLS)


def run(options: Namespace) -> int:
    root = ArgumentParser("tachograph")
    commands = root.add_subparsers()
    for name in command_names():
        command = load_command(name)
        parser = commands.add_parser(name, help=(command.__doc__ or "").partition("\n")[0])
        command.configure(parser)
        for action in parser._actions:
            if action.metavar in ("FILE", "PATH", "TARGET", "BUNDLE"):
                action.complete = shtab.FILE  # type: ignore[attr-defined]
    print(shtab.complete(root, options.shell))
    return 0
