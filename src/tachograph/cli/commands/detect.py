"""Find the agents' logs on this machine. Nothing is opened or imported.

Examples:
  tachograph detect
  tachograph detect --all
"""

from argparse import ArgumentParser, Namespace

from tachograph.cli.options import add_json
from tachograph.cli.output import emit
from tachograph.ingest.locations import Found, find_logs, patterns
from tachograph.ingest.mapping import mappings
from tachograph.model.values import counted
from tachograph.report.blocks import visible


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="also show the places where nothing was found")
    add_json(parser)


def run(options: Namespace) -> int:
    places = find_logs()
    has_logs = bool(places)
    if options.all:
        known = {place.pattern for place in places}
        places += [Found(one, pattern, []) for one in mappings() for pattern in patterns(one) if pattern not in known]
    width = max((len(place.mapping.name) for place in places), default=0)
    for place in places:
        if options.json:
            emit({"format": place.mapping.name, "location": place.pattern, "files": list(map(str, place.files))})
        else:
            print(visible(f"{place.mapping.name:<{width}}  {counted(len(place.files), 'file'):>12}  {place.pattern}"))
    if not options.json:
        nothing = "No agent's logs were found in the usual places, which `tachograph detect --all` lists."
        print("`tachograph ingest` imports them." if has_logs else nothing)
    return 0
