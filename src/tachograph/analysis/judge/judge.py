"""A language model's second opinion, from any OpenAI-compatible endpoint. Nothing is sent unless the user names one."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from tachograph.analysis.case import Case
from tachograph.analysis.causes.ranking import Hint
from tachograph.analysis.judge.completions import RefusedError, complete
from tachograph.analysis.judge.dossier import INSTRUCTIONS, Dossier, dossier
from tachograph.config.variables import Variable
from tachograph.evidence.redaction import Redactor
from tachograph.model.diagnosis import Finding, RootCause, Severity, Unchecked
from tachograph.model.errors import TachographError
from tachograph.model.event import stable_id
from tachograph.model.values import Json, counted, excerpt
from tachograph.store.opening import scratch_store
from tachograph.store.protocol import Store

PROVIDERS = {
    "openai": ("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "groq": ("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
}

TRUST = 0.6
"""The weight of a cause of which the judge is certain."""
LEAST_BUDGET = 1000

_Share = Annotated[float, Meta(ge=0, le=1)]


class _Fault(Struct):
    type: Literal["TOOL_MISUSE", "INSTRUCTION_DRIFT"]
    events: list[str]
    explanation: str
    confidence: _Share = 0.5


class _Cause(Struct):
    event: str
    weight: _Share
    explanation: str = ""


class _Settled(Struct):
    question: str
    answer: Literal["yes", "no", "unknown"]
    event: str = ""
    explanation: str = ""


class _Answer(Struct):
    findings: list[_Fault]
    causes: list[_Cause] = []
    answers: list[_Settled] = []


_SCHEMA = msgspec.json.schema(_Answer)
_FORM = _SCHEMA["$defs"]["_Answer"] | {"$defs": _SCHEMA["$defs"]}


class Opinion(NamedTuple):
    results: list[Finding | Unchecked]
    causes: list[Hint]


@dataclass
class Judge:
    model: str
    url: str
    """The base of the API, as in `http://localhost:11434/v1`."""
    api_key: str | None = field(default=None, repr=False)
    budget: int = 6000
    """The most tokens sent for one session."""
    timeout: float = 60
    store: Store = field(default_factory=scratch_store, repr=False)
    """Keeps the answers, where erasing a session reaches them."""

    def __post_init__(self) -> None:
        if not self.url.startswith(("http://", "https://")):
            raise TachographError(f"the judge's address must start with http:// or https://, unlike {self.url!r}")
        if not self.timeout > 0:
            raise TachographError("the judge's time-out must be more than 0 seconds")
        if self.budget < LEAST_BUDGET:
            raise TachographError(f"the judge needs a budget of at least {LEAST_BUDGET:,} tokens")

    @classmethod
    def named(cls, name: str, url: str | None = None, **options: Json) -> "Judge":
        """`groq:MODEL`, `openai:MODEL`, or a model with a `url`. A provider's key goes to that provider alone."""
        provider, _, model = name.partition(":")
        if url:
            return cls(model if provider in PROVIDERS else name, url, Variable.JUDGE_KEY.text or None, **options)
        if provider not in PROVIDERS or not model:
            raise TachographError(
                f"name the judge as groq:MODEL or openai:MODEL, or give the address that serves {name}"
            )
        url, variable = PROVIDERS[provider]
        if not (key := Variable.JUDGE_KEY.text or os.environ.get(variable)):
            raise TachographError(f"the judge {name} needs a key in {variable}")
        return cls(model, url, key, **options)

    def review(self, case: Case, findings: Sequence[Finding], candidates: Sequence[RootCause]) -> Opinion:
        shown = dossier(case, findings, candidates, self.budget, Redactor(self.store.keys.first, os.environ))
        if not shown.ids:
            return Opinion([], [])
        try:
            answer = self._answer(case.session.id, shown.text)
        except TachographError as error:
            return Opinion([Unchecked(f"The judge {self.model} gave no opinion: {error}.")], [])
        faults = [fault for fault in answer.findings if fault.events and shown.ids.issuperset(fault.events)]
        causes = {cause.event: cause for cause in answer.causes if cause.event in shown.ids}
        results: list[Finding | Unchecked] = [self._finding(case, fault) for fault in faults]
        results += self._settled(case, shown, answer.answers)
        if dropped := len(answer.findings) - len(faults) + sum(one.event not in causes for one in answer.causes):
            results.append(Unchecked(f"{counted(dropped, 'opinion')} of the judge cited no real event: left out."))
        if shown.left_out:
            results.append(Unchecked(f"{counted(shown.left_out, 'event')} did not fit the judge's budget."))
        hints = [Hint(id, TRUST * one.weight, self._said(one.explanation), self.model) for id, one in causes.items()]
        return Opinion(results, hints)

    def _settled(self, case: Case, shown: Dossier, answers: Sequence[_Settled]) -> Iterator[Finding | Unchecked]:
        """An answer counts only with an event that shows it."""
        upheld = 0
        for settled in {each.question: each for each in answers if each.event in shown.ids}.values():
            question = shown.questions.get(settled.question)
            upheld += question is not None and settled.answer == "yes"
            if question and settled.answer == "no":
                events = [settled.event, *filter(None, [question.event])]
                why = f"{question.accusation} {settled.explanation}"
                yield replace(
                    self._finding(case, _Fault("INSTRUCTION_DRIFT", events, why)), type=question.type, story={}
                )
        if upheld:
            yield Unchecked(
                f"{counted(upheld, 'open claim or rule', 'open claims or rules')} held, in the judge's opinion."
            )

    def _finding(self, case: Case, fault: _Fault) -> Finding:
        """An opinion is never HIGH: the text that the judge reads may have been written to mislead it."""
        anchor, said = max(fault.events, key=case.session.step), self._said(fault.explanation)
        severity = Severity.MEDIUM if fault.confidence >= 0.5 else Severity.LOW
        return Finding(
            fault.type,
            severity,
            fault.confidence,
            said,
            tuple(fault.events),
            anchor,
            story={anchor: f"the model {self.model} sees {fault.type}"},
            opinion_of=self.model,
        )

    def _said(self, explanation: str) -> str:
        return f"In the opinion of the model {self.model}: {excerpt(explanation, 400)}"

    def _answer(self, session: str, record: str) -> _Answer:
        """A kept answer carries a MAC, so that editing the database cannot put words in the judge's mouth."""
        name, key = f"judge {stable_id(self.url, self.model, INSTRUCTIONS, record)}", self.store.keys.first
        mac, _, text = (self.store.conclusion(session, name) or "").partition(" ")
        if mac == key.mac("judge", f"{name} {text}".encode()):
            return _parse(text)
        answer = _parse(text := self._ask(record))
        with suppress(TachographError):  # A store that cannot be written only costs a second request.
            self.store.keep_conclusion(session, name, f"{key.mac('judge', f'{name} {text}'.encode())} {text}")
        return answer

    def _ask(self, record: str) -> str:
        messages = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": record}]
        body = {"model": self.model, "messages": messages}
        schema = {"type": "json_schema", "json_schema": {"name": "opinion", "schema": _FORM}}
        for form in (schema, {"type": "json_object"}):  # Servers differ in which they take, and some take neither.
            with suppress(RefusedError):
                return complete(self.url, self.api_key, self.timeout, body | {"response_format": form})
        return complete(self.url, self.api_key, self.timeout, body)


def _parse(text: str) -> _Answer:
    """Small models think aloud first, or fence their JSON."""
    text = text.rpartition("</think>")[2]
    try:
        return msgspec.json.decode(text[text.find("{") : text.rfind("}") + 1], type=_Answer, strict=False)
    except msgspec.DecodeError as error:
        raise TachographError(f"its answer is not in the form asked for ({error})") from None
