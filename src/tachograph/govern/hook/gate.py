"""One run of an agent's hook: rule on a call, or take note of its result, and put both on the record."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from tachograph.actions.risk.assess import decoded
from tachograph.actions.risk.assessment import Verdict
from tachograph.actions.rulebook import built_in
from tachograph.config.paths import home, store_path
from tachograph.config.privacy import redacts_personal
from tachograph.evidence.chain import pseudonym
from tachograph.evidence.keys import Key, Keyring
from tachograph.evidence.redaction import Redactor
from tachograph.govern.agents import registry
from tachograph.govern.agents.dialects import DIALECTS, SELF_TEST, Answer, Request
from tachograph.govern.history import History, Spent, known_secrets
from tachograph.govern.hook import approvals, gaps
from tachograph.govern.hook.deadline import Step
from tachograph.govern.hook.unread import unread
from tachograph.govern.hook.wording import Speaker
from tachograph.govern.policy import load_policy, missing_config
from tachograph.govern.referee import Referee
from tachograph.govern.ruling import Ruling, object_to
from tachograph.govern.tamper import Defences, unseen_input
from tachograph.model.errors import TachographError
from tachograph.model.event import Draft, Origin, stable_id
from tachograph.model.payloads import Gap, Guardrail, Payload, Reply, ToolCall, ToolResult, UserMessage
from tachograph.model.routes import CLAIM_CHECK, HOOK, MADE_UP
from tachograph.model.values import plain
from tachograph.store.opening import open_store
from tachograph.store.protocol import Store
from tachograph.store.writer import Writer

if TYPE_CHECKING:
    from tachograph.govern.hook.word import Listener

RECORDING_SECONDS = 3
"""How long a decision waits for a store that someone else has locked."""


class Gate:
    """Each step is the answer so far with what is still unrecorded, and the seconds that the next may take."""

    def __init__(self, agent: str, request: Request, job: int = 0) -> None:
        """`job` tells one run of an agent from another, for one that gives no session id."""
        self.agent = agent
        self.dialect = DIALECTS[agent]
        self.request = request
        self.arguments = plain(decoded(request.arguments))
        is_borrowed = request.from_cursor and agent != "cursor"
        self.speaker = Speaker(self.dialect, self.arguments, request.unattended or is_borrowed)
        self.cwd = request.cwd or str(Path.cwd())
        named = self.dialect.session(request)
        self.session = named or f"{agent}-{time.strftime('%Y%m%d')}-{stable_id(self.cwd, job)[:8]}"
        self.transcript = Path(request.transcript) if request.transcript else None
        if named and self.dialect.transcript and not self.transcript:
            variable, default, inside = self.dialect.transcript
            self.transcript = Path(os.environ.get(variable) or default, inside.format(id=named)).expanduser()

    def steps(self, config: Path | None) -> Iterator[Step]:
        built_in(home() / "cache")
        silence = self.dialect.silence
        match self.request.moment:
            case _ if self._is_answered(config):
                yield (silence, None), 0
            case "before":
                yield from self._before(self._referee(config), config)
            case "after":
                yield self._unrecorded(silence, f"a result of {self.request.tool}", 2 * RECORDING_SECONDS)
                with suppress(TachographError, OSError), closing(open_store(create=True)) as store:
                    self._after(store, config)
                    yield (silence, None), RECORDING_SECONDS
            case "reply":
                yield from self._say(silence, [Reply(self.request.text or "")])
            case "prompt":
                yield None, RECORDING_SECONDS
                with suppress(TachographError, OSError), closing(open_store(create=True)) as store, store.transaction():
                    history = self._history(store)
                    _hear(history, store.keys.first, [UserMessage(self.request.text or "")])
                    self._keep(store, history)
                yield (silence, None), 0
            case "stop":
                yield from self._stop()
            case _:
                yield (silence, None), 0

    def record_fault(self, reason: str) -> None:
        check = Guardrail(self.request.tool, False, reason=reason, by="gate", detail={"suggested_action": "deny"})
        denial: list[Payload] = [check, self._call(self.arguments), ToolResult(reason, is_error=True)]
        if self.request.session != SELF_TEST:
            with closing(open_store(create=True)) as store:
                self._record(store, denial if self.request.moment == "before" else [Gap(0, reason)])

    def _is_answered(self, config: Path | None) -> bool:
        """Whether this very event has been put to the same policy under another agent's name."""
        if not (self.dialect.shares_hooks and self.request.instant):
            return False
        event = stable_id(self.session, self.request.moment, self.request.instant, config, store_path())
        return registry.first_to_answer(event, self.agent) != self.agent

    def _referee(self, config: Path | None) -> Referee:
        if config and not config.exists():
            raise TachographError(missing_config(config, self.agent))
        return Referee(load_policy(config, home() / "cache"))

    def _before(self, referee: Referee, config: Path | None) -> Iterator[Step]:
        request, is_real = self.request, self.request.session != SELF_TEST
        store, history = (is_real and self._recall()) or (None, self._fresh_history())
        key = (store.keys if store else Keyring.scratch()).first
        if is_real:
            registry.note_call(self.agent)
        if self.transcript:
            self._read_transcript(self.transcript, referee, history, key)
        history.spent = Spent.reported(request.spent) or history.spent
        yield None, referee.policy.deadline_seconds
        allowed = {mark for each in approvals.allowances(store) for mark in each.marks} if store else set()
        ruling = referee.rule(request.tool, self.arguments, self.cwd, history, key, allowed)
        defences = Defences(config, referee.policy, history.workspace or self.cwd)
        ruling = object_to(ruling, defences.objections(ruling.assessment, self.arguments, history))
        if history.word.rules:
            call_id = self._call_id(key, self.arguments)
            ruling = object_to(ruling, _listener(history, key).objections(self._call(self.arguments), call_id))
        if self.dialect.hides_input:
            ruling = object_to(ruling, unseen_input(ruling.assessment))
        what = f"a call to {request.tool}, on which it ruled “{ruling.suggested_action}”"
        yield self._unrecorded(self.speaker.answer(ruling), what if is_real else None)
        if store:
            with suppress(TachographError, OSError), closing(store):
                yield (self._commit(store, referee, ruling, history), None), RECORDING_SECONDS
                gaps.enter(store)

    def _read_transcript(self, transcript: Path, referee: Referee, history: History, key: Key) -> None:
        start, history.word.heard_to, user_may_speak = unread(transcript, history.word.heard_to)
        if user_may_speak:
            from tachograph.govern.hook.transcript import conversation

            _hear(history, key, conversation(transcript, start, history.word.heard_to))
        budgets = referee.policy.budgets
        if budgets and (budgets.tokens is not None or budgets.cost_usd is not None):
            from tachograph.govern.hook.transcript import catch_up

            catch_up(history, transcript, priced=budgets.cost_usd is not None)
        if self.dialect.hides_input and self.request.call_id:
            from tachograph.govern.hook.transcript import folder_of

            self.cwd = str(Path(self.cwd, folder_of(self.request.call_id, transcript)))

    def _stop(self) -> Iterator[Step]:
        from tachograph.govern.hook.stop import Ending

        answer, text = self.dialect.silence, self.request.text
        events: list[Payload] = [Reply(text)] if text else []
        # It is sent back only once, so that a mistake cannot trap it.
        if not self.dialect.send_back or self.request.again:
            yield from self._say(answer, events)
            return
        ending = Ending(self.session, self.transcript)
        if text and self.dialect.joins_replies:
            events = [Reply(text := ending.last_reply(text))]
        if reason := ending.objection(text):
            answer = self.dialect.send_back(reason)
            events.append(Guardrail("finish", False, reason=reason, by=CLAIM_CHECK))
        yield from self._say(answer, events, ending.keep_place)

    def _say(
        self, answer: Answer, events: list[Payload], keep: Callable[[Store], None] = lambda _: None
    ) -> Iterator[Step]:
        yield self._unrecorded(answer, "the last reply" if events else None)
        with suppress(TachographError, OSError), closing(open_store(create=True)) as store:
            if events:
                self._record(store, events)
            keep(store)
            yield (answer, None), RECORDING_SECONDS
            gaps.enter(store)

    def _unrecorded(self, answer: Answer, what: str | None, seconds: float = RECORDING_SECONDS) -> Step:
        return (answer, what and gaps.Missed(str(gaps.folder()), self.session, what[:300])), seconds

    def _recall(self) -> tuple[Store, History] | None:
        """None if the store is unusable, or hangs. The call is then still judged, though alone."""
        found = []

        def read() -> None:
            with suppress(TachographError, OSError):
                store = open_store(create=True)
                found.append((store, self._history(store)))

        reader = threading.Thread(target=read, daemon=True)
        reader.start()
        reader.join(RECORDING_SECONDS)
        return found[0] if found else None

    def _commit(self, store: Store, referee: Referee, ruling: Ruling, read: History) -> Answer:
        speaker = self.speaker
        with store.transaction():
            history = self._history(store)  # A parallel call may have been recorded meanwhile.
            history.spent, history.meters = read.spent, read.meters
            history.take_word(read.word)
            if history.trail.calls != read.trail.calls:
                ruling = object_to(ruling, referee.overspent(history))
            verdict = ruling.suggested_action
            ticket = approvals.ticket(store, self.session, ruling, self.cwd) if verdict.stops else None
            asked = verdict is Verdict.ESCALATE and speaker.can_ask
            if ticket and verdict is Verdict.ESCALATE and not asked:
                ruling = replace(ruling, approved=approvals.redeem(store, ticket))
            answer = speaker.answer(ruling, ticket, is_news=verdict is Verdict.WARN and history.is_news(ruling.reason))
            proceeds = asked or (ruling.allowed and not speaker.must_retype(ruling))
            check = ruling.guardrail()
            check = replace(check, allowed=proceeds, detail={**check.detail, "asked": asked, "approval": ticket})
            events: list[Payload] = [
                check,
                self._call(self.arguments if speaker.must_retype(ruling) else ruling.arguments),
            ]
            if proceeds:
                referee.note_call(ruling, self.cwd, history, self._call_id(store.keys.first, ruling.arguments))
                if ruling.classification.effect != "read_only":
                    store.sync()  # A power cut must not leave a change to the world with no record of it.
            else:
                events.append(ToolResult(f"Blocked by Tachograph: {ruling.reason}", is_error=True))
            if ticket and not ruling.approved:
                sequence = approvals.next_sequence(store, self.session)
                held = verdict is Verdict.ESCALATE and not asked
                approvals.note(
                    store,
                    approvals.Stop(ticket, time.time(), pseudonym(self.session), sequence, [*ruling.excusable], held),
                )
                history.pending = [*history.pending[-15:], ticket]
            self._record(store, events, history)
            self._keep(store, history)
        return answer

    def _after(self, store: Store, config: Path | None) -> None:
        request, output = self.request, plain(self.request.output)
        try:
            referee = self._referee(config)
        except TachographError:  # The result is recorded whatever is wrong with the policy.
            referee = Referee(load_policy({}))
        with store.transaction():
            history = self._history(store)
            self._record(store, [result := ToolResult(output, is_error=request.failed or None)], history)
            call_id = self._call_id(store.keys.first, self.arguments)
            if history.word.rules or history.word.plans:
                _listener(history, store.keys.first).saw_result(self._call(self.arguments), result, call_id)
            referee.note_result(request.tool, self.arguments, output, self.cwd, history, store.keys.first)
            history.authorship.note_end(call_id)
            self._keep(store, history)

    def _call(self, arguments: object) -> ToolCall:
        return ToolCall(self.request.tool, arguments, self.cwd)

    def _call_id(self, key: Key, arguments: object) -> str:
        """Where the agent gives no id, a result finds its call by the tool and its arguments."""
        if self.request.call_id:
            return self.request.call_id
        same = msgspec.json.encode([self.request.tool, arguments], order="sorted")
        return MADE_UP + key.mac("call", same)[:20]

    def _record(self, store: Store, payloads: list[Payload], history: History | None = None) -> None:
        request, now, trail = self.request, time.time(), (history or self._history(store)).trail
        arguments = next((each.arguments for each in payloads if isinstance(each, ToolCall)), self.arguments)
        call_id = self._call_id(store.keys.first, arguments) if request.tool else None
        # This process has not met the secrets that earlier results held, so tell the writer which words they are.
        seen = known_secrets([self.arguments, request.output, request.text], trail, store.keys.first)
        secrets = {f"{number}_SECRET": secret for number, secret in enumerate(seen)}
        drafts = [Draft(each, Origin(HOOK), time=now, actor=request.actor, call_id=call_id) for each in payloads]
        Writer(store, self.session, environment={**os.environ, **secrets}).append(drafts)

    def _fresh_history(self) -> History:
        """The workspace is where the session began, wherever the agent has gone since."""
        return History(workspace=self.request.root or os.environ.get("CLAUDE_PROJECT_DIR") or self.cwd)

    def _history(self, store: Store) -> History:
        try:
            return msgspec.json.decode(store.conclusion(self.session, "gate") or "", type=History)
        except msgspec.DecodeError:
            return self._fresh_history()

    def _keep(self, store: Store, history: History) -> None:
        store.keep_conclusion(self.session, "gate", msgspec.json.encode(history).decode())


def _hear(history: History, key: Key, said: Iterable[Payload]) -> None:
    _listener(history, key).hear(said, history.authorship.drafts.files)
    history.take_word(history.word)


def _listener(history: History, key: Key) -> "Listener":
    from tachograph.govern.hook.word import Listener

    return Listener(history.word, Redactor(key, os.environ, personal=redacts_personal()))
