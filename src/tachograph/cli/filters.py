"""The options that choose among stored sessions. `analysis.search.read_filter` reads them."""

from argparse import ArgumentParser


def add_filters(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("which sessions")
    group.add_argument("--agent", metavar="NAME", help="an agent's name, or the format of its log if it has none")
    group.add_argument("--model", metavar="NAME")
    group.add_argument("--finding", metavar="TYPE", help="with a finding of this type")
    group.add_argument("--severity", metavar="LEVEL", help="with a finding at least this grave: low, medium or high")
    group.add_argument("--status", type=str.lower, choices=["completed", "failed", "interrupted", "running", "unknown"])
    group.add_argument("--format", metavar="NAME")
    group.add_argument("--project", metavar="FOLDER")
    group.add_argument("--since", metavar="DATE", help="such as 2026-03-14, 2026-03-14T09:30 (UTC) or 7d")
    group.add_argument("--until", metavar="DATE", help="a day is included")
