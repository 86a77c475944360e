"""The `tachograph` command. An agent's hook runs it twice for each tool call, so nothing is imported until needed."""

import os
import sys


def main(arguments: list[str] | None = None) -> int:
    """Exit 0: done. 1: a check failed. 2: wrong usage or unreadable input."""
    if is_hook := arguments is None and sys.argv[1:3] == ["gate", "--stdin"]:
        from tachograph.govern.hook.client import leave_to_helper

        leave_to_helper(sys.argv[2:])
    from tachograph.cli.dispatch import dispatch

    status = dispatch(sys.argv[1:] if arguments is None else arguments)
    if is_hook and hasattr(os, "fork"):  # Its work was a child's, so there is nothing to tidy up.
        os._exit(status)
    return status
