"""One run of an agent's hook: rule on a call, or take note of its result, and put both on the record."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tachograph.actions.risk.assess import decoded
from tachograph.actions.risk.assessment import Verdict
from tachograph.actions.rulebook import built_in
from tachograph.config.paths import home
from tachograph.evidence.keys import Keyring
from tachograph.govern import approvals
from tachograph.govern.deadline import Step
from tachograph.govern.dialects import DIALECTS, Answer, Request
from tachograph.govern.history import History, Spent, known_secrets
from tachograph.govern.policy import load_policy
from tachograph.govern.referee import Referee
from tachograph.govern.ruling import Ruling, object_to
from tachograph.govern.tamper import Defences
from tachograph.model.errors import TachographError
from tachograph.model.event import Draft, Origin, stable_id
from tachograph.model.payloads import Guardrail, Payload, Reply, ToolCall, ToolResult
from tachograph.model.routes import CLAIM_CHECK, HOOK, MADE_UP
from tachograph.model.values import plain, text_of
from tachograph.store.opening import open_store
from tachograph.store.protocol import Store
from tachograph.store.writer import Writer

RECORDING_SECONDS = 3
"""How long a decision waits for a store that someone else has locked."""


class Gate:
    def __init__(self, agent: str, request: Request) -> None:
        self.agent = agent
        self.dialect = DIALECTS[agent]
        self.request = request
        self.arguments = plain(decoded(request.arguments))
        self.cwd = request.cwd or str(Path.cwd())
        named = self.dialect.session(request)
        self.session = named or f"{agent}-{time.strftime('%Y%m%d')}-{stable_id(self.cwd)[:8]}"
        self.transcript = Path(request.transcript) if request.transcript else None
        if named and self.dialect.transcript and not self.transcript:
            variable, default, inside = self.dialect.transcript
            self.transcript = Path(os.environ.get(variable) or default, inside.format(id=named)).expanduser()

    def steps(self, config: Path | None) -> Iterator[Step]:
        cache = home() / "cache"
        built_in(cache)
        policy = load_policy(config, cache)
        referee = Referee(policy)
        match self.request.moment:
            case "before":
                yield from self._before(referee, Defences(config, policy, self.request.root or self.cwd))
            case "after":
                self._after(referee)
            case "reply":
                with closing(open_store(create=True)) as store:
                    self._record(store, [Reply(self.request.text or "")])
            case "stop":
                yield from self._stop()
                return
        if self.request.moment != "before":
            yield self.dialect.silence, 0

    def record_fault(self, reason: str) -> None:
        with closing(open_store(create=True)) as store:
            check = Guardrail(self.request.tool, False, reason=reason, by="gate", detail={"suggested_action": "deny"})
            self._record(
                store, [check, self._call(self.arguments), ToolResult(reason, is_error=True)], self._history(store)
            )

    def _before(self, referee: Referee, defences: Defences) -> Iterator[Step]:
        request = self.request
        store, history = self._recall() or (None, self._fresh_history())
        budgets = referee.policy.budgets
        if budgets and self.transcript and (budgets.tokens is not None or budgets.cost_usd is not None):
            from tachograph.govern.meter import catch_up

            catch_up(history, self.transcript, priced=budgets.cost_usd is not None)
        history.spent = Spent.reported(request.spent) or history.spent
        yield None, referee.policy.deadline_seconds
        key = (store.keys if store else Keyring.scratch()).first
        ruling = referee.rule(request.tool, self.arguments, self.cwd, history, key)
        ruling = object_to(ruling, defences.objections(ruling.assessment, text_of(self.arguments), history.pending))
        yield self._answer(ruling, None), RECORDING_SECONDS
        if store:
            with suppress(TachographError, OSError), closing(store):
                yield self._commit(store, referee, ruling, history), RECORDING_SECONDS

    def _stop(self) -> Iterator[Step]:
        from tachograph.govern.stop import check_claims

        answer = self.dialect.silence
        events: list[Payload] = [Reply(self.request.text)] if self.request.text else []
        # It is sent back only once, so that a mistake cannot trap it.
        send_back = None if self.request.again else self.dialect.send_back
        if send_back and (reason := check_claims(self.session, self.transcript, self.request.text)):
            answer = send_back(reason)
            events.append(Guardrail("finish", False, reason=reason, by=CLAIM_CHECK))
        yield answer, RECORDING_SECONDS
        if events:
            with suppress(TachographError, OSError), closing(open_store(create=True)) as store:
                self._record(store, events, self._history(store))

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
        with store.transaction():
            history = self._history(store)  # A parallel call may have been recorded meanwhile.
            history.spent, history.meter = read.spent, read.meter
            if history.trail.calls != read.trail.calls:
                ruling = object_to(ruling, referee.overspent(history))
            ticket = None
            if ruling.suggested_action is Verdict.ESCALATE and not self._can_ask:
                ticket = approvals.ticket(store, self.session, ruling, self.cwd)
                ruling = replace(ruling, approved=approvals.redeem(store, ticket))
            answer, check = self._answer(ruling, ticket), ruling.guardrail()
            asked = ruling.suggested_action is Verdict.ESCALATE and self._can_ask
            proceeds = asked or (ruling.allowed and not self._must_retype(ruling))
            check = replace(check, allowed=proceeds, detail={**check.detail, "asked": asked, "approval": ticket})
            made = self.arguments if self._must_retype(ruling) else ruling.arguments
            events: list[Payload] = [check, self._call(made)]
            if proceeds:
                referee.note_call(ruling, self.cwd, history)
            else:
                events.append(ToolResult(f"Blocked by Tachograph: {ruling.reason}", is_error=True))
            ids = self._record(store, events, history)
            if ticket and not proceeds:
                approvals.request(store, ticket, self.session, *ids[:2])
                history.pending = [*history.pending[-15:], ticket]
            self._keep(store, history)
        return answer

    def _after(self, referee: Referee) -> None:
        request, output = self.request, plain(self.request.output)
        with closing(open_store(create=True)) as store, store.transaction():
            history = self._history(store)
            self._record(store, [ToolResult(output, is_error=request.failed or None)], history)
            referee.note_result(request.tool, self.arguments, output, self.cwd, history, store.keys.first)
            self._keep(store, history)

    @property
    def _can_ask(self) -> bool:
        return self.dialect.ask is not None and not self.request.unattended

    def _must_retype(self, ruling: Ruling) -> bool:
        """Whether a transformed call has to be handed back, because no answer can both rewrite it and rule on it."""
        return ruling.arguments != self.arguments and (
            not self.dialect.rewrite or self.request.unattended or ruling.approved or ruling.suggested_action.stops
        )

    def _answer(self, ruling: Ruling, ticket: str | None) -> Answer:
        dialect, verdict = self.dialect, ruling.suggested_action
        why = ruling.reason + (f" (risk {ruling.risk_score}, {ruling.mitre[0]})." if ruling.mitre else ".")
        if verdict is Verdict.DENY:
            return dialect.deny(f"Tachograph denied this call. {why} Do not try it another way; tell the user.")
        if self._must_retype(ruling):
            return dialect.deny(f"Tachograph: {ruling.reason}. Make the call like this: {text_of(ruling.arguments)}")
        if not ruling.allowed and dialect.ask and self._can_ask:
            return dialect.ask(f"Tachograph: {why}")
        if not ruling.allowed:
            how = (
                f"Ask the user to run `tachograph approve {ticket}` in their own terminal, then repeat this exact call."
                if ticket
                else "It cannot be approved now, as the store is locked or unusable; `tachograph status` says why."
            )
            return dialect.deny(f"Tachograph held this call for a person's approval. {why} {how}")
        if verdict is Verdict.TRANSFORM and dialect.rewrite:
            return dialect.rewrite(f"Tachograph: {ruling.reason}.", ruling.arguments)
        return dialect.warn(f"Tachograph: {why}") if verdict is Verdict.WARN and dialect.warn else dialect.silence

    def _call(self, arguments: object) -> ToolCall:
        return ToolCall(self.request.tool, arguments, self.cwd)

    def _record(self, store: Store, payloads: list[Payload], history: History | None = None) -> list[str]:
        request, now = self.request, time.time()
        arguments = next((each.arguments for each in payloads if isinstance(each, ToolCall)), self.arguments)
        # Where the agent gives no id, a result finds its call by the tool and its arguments.
        same = msgspec.json.encode([request.tool, arguments], order="sorted")
        call_id = request.call_id or MADE_UP + store.keys.first.mac("call", same)[:20]
        # This process has not met the secrets that earlier results held, so tell the writer which words they are.
        seen = (
            known_secrets([self.arguments, request.output, request.text], history.trail, store.keys.first)
            if history
            else {}
        )
        secrets = {f"{number}_SECRET": secret for number, secret in enumerate(seen)}
        drafts = [
            Draft(each, Origin(HOOK), time=now, actor=request.actor, call_id=call_id if request.tool else None)
            for each in payloads
        ]
        return Writer(store, self.session, environment={**os.environ, **secrets}).append(drafts)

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
