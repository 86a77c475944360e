"""Commands that go on in the background. With its polls and its notice, each is one run."""

import re
from dataclasses import dataclass, field

from tachograph.actions.outcome.invocations import LONGEST_OUTPUT, Invocation, printed
from tachograph.language.tokens import tokens
from tachograph.model.calls import Call
from tachograph.model.payloads import ToolResult
from tachograph.model.values import leaves

_STARTED = re.compile(r"(?:running with session ID|background(?:ed by user)? with ID:|background \(ID:) (\w{2,40})")
_ENDED = re.compile(
    r"(?:^Process exited with code |<exit_code>|(?:failed with|completed \(|finished with) ?exit code )(-?\d{1,9})",
    re.M,
)
_NOTICE = re.compile(r"<task-id>(\w{2,40})</task-id>")
_OUTPUT_BEGINS = re.compile(r"\A(?:(?:Command|Chunk ID): (?s:.{0,20000}?)^Output:\n)", re.M)
_LINE_NUMBER = re.compile(r"^ *\d+[→\t]", re.M)


@dataclass(eq=False)
class Job:
    call: Call
    programs: tuple[Invocation, ...]
    events: list[str] = field(default_factory=list)
    text: str = ""
    exit_code: int | None = None

    def hear(self, events: tuple[str, ...], said: str, output: str) -> None:
        """`said` is all that the harness said of it, and `output` what of that the command printed."""
        self.events[2:] = [*self.events[2:], *events][-20:]
        self.text = (self.text + _LINE_NUMBER.sub("", _OUTPUT_BEGINS.sub("", output)))[-LONGEST_OUTPUT:]
        if ended := _ENDED.search(said[:1000]):
            self.exit_code = int(ended[1])

    @property
    def result(self) -> ToolResult:
        return ToolResult(self.text, exit_code=self.exit_code, status_code=202 if self.exit_code is None else None)


class Jobs:
    def __init__(self) -> None:
        self._by_id: dict[str, Job] = {}

    def started_by(self, call: Call, programs: tuple[Invocation, ...]) -> Job | None:
        text = printed(call.result) if call.result else ""
        header = found[0] if (found := _OUTPUT_BEGINS.match(text)) else text[:300]
        if not (started := _STARTED.search(header)):
            return None
        job = self._by_id[started[1].lower()] = Job(call, programs, [*call.ids])
        job.hear((), "", text if found else "")
        return job

    def polled_by(self, call: Call) -> Job | None:
        """The job whose id, or whose output file, a call names."""
        named = (str(leaf) for _, leaf in leaves(call.arguments) if len(str(leaf)) < 400) if self._by_id else ()
        for text in named:
            ids = [text.lower(), *(token.removesuffix(".output") for token in tokens(text) if ".output" in token)]
            if call.result and (job := next(filter(None, map(self._by_id.get, ids)), None)):
                output = "" if call.result.is_error and call.result.exit_code is None else printed(call.result)
                job.hear(call.ids, output, output)
                return job
        return None

    def announced_by(self, event: str, text: str) -> Job | None:
        notice = _NOTICE.search(text[:300])
        if job := self._by_id.get(notice[1].lower()) if notice else None:
            job.hear((event,), text, "")
        return job
