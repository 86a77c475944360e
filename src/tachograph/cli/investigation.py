"""The options that add plugins and a judge to a diagnosis."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from pathlib import Path

from tachograph.analysis.case import Case
from tachograph.analysis.diagnose import diagnose
from tachograph.analysis.index.indexing import stored_diagnosis
from tachograph.analysis.judge.judge import Judge
from tachograph.analysis.plugins import active
from tachograph.cli.targets import Target
from tachograph.evidence.chain import Head
from tachograph.evidence.verify import Verification
from tachograph.model.diagnosis import Diagnosis
from tachograph.model.errors import TachographError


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


class Investigator:
    """What a plugin prints goes to stderr, as stdout is for results."""

    def __init__(self, options: Namespace) -> None:
        with redirect_stdout(sys.stderr):
            self.plugins = active().with_files([file.expanduser() for file in options.plugin])
        self._has_own_plugins = bool(options.plugin)
        self.judge = None
        if options.judge:
            self.judge = Judge.named(
                options.judge, options.judge_url, budget=options.judge_budget, timeout=options.judge_timeout
            )
        elif options.judge_url:
            raise TachographError("--judge-url needs --judge, with the model's name")

    def __call__(self, target: Target) -> tuple[Case, Diagnosis, Verification | None]:
        head = target.store.head(target.id)
        case, seal = Case(target.load()), target.verify()
        is_as_indexed = target.stored and seal and seal.intact and not (self.judge or self._has_own_plugins)
        if is_as_indexed and head and head == target.store.head(target.id) and (kept := _kept(target, head, case)):
            return case, kept, seal
        # Answers quote the session, so they are kept where it is: those about a log that was only read go with it.
        judge = self.judge and replace(self.judge, store=target.store)
        with redirect_stdout(sys.stderr):
            return case, diagnose(case, plugins=self.plugins, judge=judge), seal


def _kept(target: Target, head: Head, case: Case) -> Diagnosis | None:
    """It must be of the events that were loaded. A damaged index is no reason not to show a session."""
    with suppress(TachographError):
        kept = stored_diagnosis(target.store, head)
        return kept if kept and kept.counts.events == len(case.session.events) else None
    return None
