"""The options that add plugins and a judge to a diagnosis."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tachograph.analysis.case import Case
from tachograph.analysis.judge.judge import Judge
from tachograph.analysis.logbook.rows import Logbook
from tachograph.cli.targets import Target
from tachograph.daily.kept import load_with_kept
from tachograph.evidence.verify import Verification
from tachograph.model.diagnosis import Diagnosis
from tachograph.model.errors import TachographError
from tachograph.model.session import Session


def add_investigation(parser: ArgumentParser) -> None:
    text = "also run the analyzers in this Python file; may be repeated"
    parser.add_argument("--plugin", type=Path, action="append", default=[], metavar="FILE", help=text)
    text = "send redacted events to a model for a second opinion: groq:MODEL, openai:MODEL, or one at --judge-url"
    parser.add_argument("--judge", metavar="MODEL", help=text)
    parser.add_argument(
        "--judge-url", metavar="URL", help="an OpenAI-compatible API, such as http://localhost:11434/v1"
    )
    text = "the most tokens sent for one session (default: %(default)s)"
    parser.add_argument("--judge-budget", type=int, default=Judge.budget, metavar="TOKENS", help=text)
    text = "how long to wait for each answer (default: %(default)s)"
    parser.add_argument("--judge-timeout", type=float, default=Judge.timeout, metavar="SECONDS", help=text)


class Investigated(NamedTuple):
    case: Case
    diagnosis: Diagnosis
    seal: Verification | None
    logbook: Logbook | None = None
    """If the index had it."""


class Investigator:
    """What a plugin prints goes to stderr, as stdout is for results."""

    def __init__(self, plugins: Sequence[Path] = (), judge: Judge | None = None) -> None:
        self._judge, self._plugins = judge, None
        if plugins:
            from tachograph.analysis.plugins import active  # It loads every rule, like the next.

            with redirect_stdout(sys.stderr):
                self._plugins = active().with_files([file.expanduser() for file in plugins])

    @classmethod
    def of(cls, options: Namespace) -> "Investigator":
        if options.judge_url and not options.judge:
            raise TachographError("--judge-url needs --judge, with the model's name")
        limits = {"budget": options.judge_budget, "timeout": options.judge_timeout}
        return cls(options.plugin, Judge.named(options.judge, options.judge_url, **limits) if options.judge else None)

    def __call__(self, target: Target) -> Investigated:
        with redirect_stdout(sys.stderr):
            if self._judge or self._plugins is not None or not target.stored:
                return self._afresh(target, target.load(), target.verify())
            session, seal, kept = load_with_kept(target.store, target.id)
            if not kept:
                return self._afresh(target, session, seal)
            return Investigated(kept.case(session), kept.diagnosis, seal, kept.logbook)

    def _afresh(self, target: Target, session: Session, seal: Verification | None) -> Investigated:
        from tachograph.analysis.diagnose import diagnose

        # Answers quote the session, so they are kept where it is: those about a log that was only read go with it.
        case, judge = Case(session), self._judge and replace(self._judge, store=target.store)
        return Investigated(case, diagnose(case, plugins=self._plugins, judge=judge), seal)
