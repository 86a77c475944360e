"""Turn a session into a fixture file and a test that reruns it offline.

The test fails for as long as the program repeats the session's findings. Secrets and personal data are redacted.

Examples:
  tachograph fixture order-123 -- python agent.py
  tachograph fixture order-123 --name wrong_account --ignore times -o tests/incidents -- python -m shop.agent
"""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tachograph.analysis.diagnose import diagnose
from tachograph.cli.output import warn
from tachograph.cli.reruns import add_rerun, rules_of, whole_run
from tachograph.model.errors import TachographError
from tachograph.rerun import fixtures, regression
from tachograph.rerun.runner import Rerun


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("session", metavar="SESSION", help="a stored session's id or name (or the start of one)")
    text = "where the test goes, with the fixture in fixtures/ below it (default: %(default)s)"
    parser.add_argument("-o", "--output", type=Path, default=Path("tests"), metavar="FOLDER", help=text)
    parser.add_argument("--name", help="of the test and the fixture (default: the session's)")
    parser.add_argument("--keep-personal", action="store_true", help="keep e-mail addresses, phone numbers and such")
    parser.add_argument("--update", action="store_true", help="replace the fixture, and keep a test that exists")
    add_rerun(parser)


def run(options: Namespace) -> int:
    rules = rules_of(options)
    sessions = whole_run([options.session], options.db)
    session = Rerun(*sessions, **rules, db_path=options.db).origin  # It refuses what the test would refuse.
    name, folder = regression.identifier(options.name or session.name), options.output.expanduser()
    fixture, test = folder / "fixtures" / f"{name}.jsonl", folder / f"test_{name}.py"
    if not options.update and (taken := next((path for path in (test, fixture) if path.exists()), None)):
        raise TachographError(f"{taken} exists; choose another --name, or pass --update to replace the fixture")
    fixture.parent.mkdir(parents=True, exist_ok=True)
    size = fixture.write_bytes(fixtures.encode(session, dict(os.environ), personal=not options.keep_personal))
    print(f"Wrote {fixture} ({size / 1000:,.1f} kB).")
    diagnosis, redacted = diagnose(session), fixtures.load(fixture)
    if lost := {one.type for one in diagnosis.findings} - {one.type for one in diagnose(redacted).findings}:
        warn(f"once redacted, the session no longer shows {', '.join(sorted(lost))}; --keep-personal may keep it")
    if not test.exists():
        root = Path(os.path.relpath(Path.cwd(), folder.resolve())).as_posix()
        command = options.command if options.keep_personal else fixtures.impersonal(options.command, session)
        test.write_text(regression.source(name, session, diagnosis, command, root, rules), encoding="utf-8")
        print(f"Wrote {test}.")
    print(f"Run it with `pytest {test}`.")
    return 0
