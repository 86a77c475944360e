"""What a tool is for and what it was asked, in whose light its answer is read."""

from functools import cached_property, lru_cache

from tachograph.actions.arguments import structured
from tachograph.actions.outcome import failure_text, refusals, summaries
from tachograph.actions.outcome.invocations import invocations, printed
from tachograph.actions.outcome.states import Outcome, State
from tachograph.actions.risk.tools import profile_of
from tachograph.language.verbs import Stake, stake_of
from tachograph.language.words import IRREGULAR, stem, words
from tachograph.model.payloads import ToolResult
from tachograph.model.values import Json, leaves, word_set

_STARTERS = word_set("start restart reboot resume launch scale deploy create provision")
ENDERS = word_set("cancel delete remove refund return close stop void update modify set unsubscribe terminate abort")
_RUNS_CODE = word_set("agent subagent task python code script command workflow action job test tests lint build")
_LISTERS = word_set("search list query find count")
_DOCUMENTS = word_set("file files log logs read cat tail view grep page webpage document errors")


class Tool:
    """Reads a tool's output in the light of what the tool is for."""

    def __init__(self, name: str, arguments: Json, output: Json, reads: bool) -> None:
        self.name, self.output = name, output
        self.words = _words_of(name)
        self.stake = Stake.READ if reads else stake_of(name)
        self.reads = self.stake is Stake.READ
        self.arguments = arguments
        self.programs = invocations(name, arguments)
        self.is_shell = bool(self.programs)
        self.fetches = any(program.role == "network" for program in self.programs)
        viewer = self.is_shell and all(program.shows for program in self.programs)
        self.shows_content = viewer or (self.reads and bool(self.words & _DOCUMENTS) and not self.words & _LISTERS)

    @cached_property
    def sounds_done(self) -> bool:
        """Whether the answer as a whole outweighs a word or a flag in it that may be bad news."""
        return not (self.reads or self.is_shell) and refusals.is_a_yes(self.name, self.arguments, self.output)

    def sounds_refused(self, result: ToolResult, exit_code: int | None) -> bool:
        """Whether the short answer of a tool that acts reads as a no. Programs that we know say so in known ways."""
        if summaries.tally_of_fields(structured(self.output)):
            return False  # Its counts say it, and "failed" is only the name of one.
        if self.is_shell:
            acting = [program for program in self.programs if not program.shows]
            is_unflagged = result.is_error is None and exit_code is None
            if not is_unflagged or len(acting) != 1 or acting[0].checks or acting[0].role == "version_control":
                return False
            return refusals.is_a_no(" ".join(acting[0].verbs), " ".join(acting[0].arguments), self.output)
        profile = profile_of(self.name)
        if self.reads or (profile and profile.server == "*") or not self.words.isdisjoint(_RUNS_CODE):
            return False
        return refusals.is_a_no(self.name, structured(self.arguments), structured(self.output))

    def only_found_nothing(self, text: str) -> bool:
        """Whether exit code 1 came from a last `grep` or `diff`, and not from a command before it."""
        if not (self.programs and self.programs[-1].finds) or failure_text.could_not_run(text):
            return False
        earlier_ones_cannot_show = all(each.shows or each.piped_to for each in self.programs)
        return earlier_ones_cannot_show or not text.replace("Exit code 1", "").strip()

    def complaint(self, result: ToolResult) -> str | None:
        """A program's own word that it failed, whatever the exit code of the pipe that it ran in."""
        text = printed(result) if self.programs and not self.shows_content else ""
        return next(filter(None, (program.complaint(text) for program in self.programs)), None) if text else None

    def status(self, status: str, why: str = "") -> Outcome | None:
        said = " ".join(words(status[:60]))
        if len(status) > 40 or self.was_asked_for(status) or self.is_own_verb(said):
            return None
        if any(_is_past_of(given.lower(), said) for given in self._keys_by_value if isinstance(given, str)):
            return None  # `"response": "decline"` is answered with `"status": "declined"`.
        reason = f"{status}: {why}" if why else status
        if said.startswith("partial"):
            return Outcome(State.FAILED, reason, partial=True)
        undone = said in ("cancelled", "canceled", "voided") and self.stake and self.words.isdisjoint(ENDERS)
        if failure_text.is_failed_status(said) or (undone and not self.reads):
            return Outcome(State.FAILED, reason)
        is_the_aim = said.partition(" ")[0] in self.words - {"in", "on"} or (
            said == "running" and not self.words.isdisjoint(_STARTERS)
        )
        is_put_off = said == "scheduled" and self.stake in (Stake.DELETE, Stake.DEPLOY) and "schedule" not in self.words
        is_pending = is_put_off or (failure_text.is_pending_status(said) and not is_the_aim)
        return Outcome(State.PENDING, status) if is_pending else None

    def was_asked_for(self, said: Json, name: str = "") -> bool:
        """A result often repeats the arguments: a message that was sent, a status or a flag that was set."""
        keys = () if isinstance(said, dict | list) else self._keys_by_value.get(said, ())
        return any(name in field_name(key) for key in keys)

    @cached_property
    def _keys_by_value(self) -> dict[Json, set[str]]:
        found: dict[Json, set[str]] = {}
        for key, leaf in leaves(self.arguments):
            found.setdefault(leaf, set()).add(key)
        return found

    def is_own_verb(self, word: str) -> bool:
        """Whether the word is the tool's verb, done: `sent` for `send_email`, `rejected` for `reject_offer`."""
        return any(_is_past_of(verb, word) for verb in self.words)


@lru_cache(maxsize=4096)
def _words_of(name: str) -> frozenset[str]:
    return frozenset(words(name))


def _is_past_of(verb: str, word: str) -> bool:
    is_past = word != verb and (word.endswith("ed") or word in IRREGULAR)
    return (is_past and stem(word) == stem(verb)) or (verb, word) == ("rollback", "rolled back")


@lru_cache(maxsize=4096)
def field_name(key: str) -> str:
    return "".join(words(key))
