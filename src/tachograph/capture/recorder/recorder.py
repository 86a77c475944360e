"""The recorder. Every way of capturing a live program ends here."""

import os
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from weakref import WeakValueDictionary

from msgspec.structs import replace

from tachograph.capture.recorder import content
from tachograph.capture.recorder.harmless import contain
from tachograph.capture.recorder.seen import Seen
from tachograph.config.paths import key_path, store_path
from tachograph.config.variables import Variable
from tachograph.model import moves
from tachograph.model.event import Draft, Origin, Process
from tachograph.model.history import History
from tachograph.model.payloads import Gap, ModelRequest, Payload, Raised, ToolCall, ToolResult
from tachograph.model.values import Json, plain
from tachograph.store.opening import open_store
from tachograph.store.protocol import Store
from tachograph.store.writer import Writer


class _ThisThread(threading.local):
    """A signal handler or a finaliser can record in the middle of a write. Its events wait here for that to end."""

    deferred: "list[tuple[Recorder, list[Draft]]] | None" = None


_thread = _ThisThread()


class _Diversion:
    recorder: "Recorder | None" = None
    """While this is set, every other recorder is a front on it. A rerun must not add to the session that it reruns."""


diversion = _Diversion()


class _Written:
    def __init__(self) -> None:
        self.count = 0
        self.latest: deque[tuple[str, str]] = deque(maxlen=10)
        """The store and the id of each."""

    def note(self, db_path: str, session: str) -> None:
        if db_path != ":memory:" and (db_path, session) not in self.latest:
            self.latest.append((db_path, session))
            self.count += 1

    def forget(self, session: str | None) -> None:
        self.latest = deque((one for one in list(self.latest) if one[1] != session), self.latest.maxlen)
        self.count -= 1


written = _Written()
"""The sessions that this process wrote to."""

_stores: WeakValueDictionary[tuple[object, ...], Store] = WeakValueDictionary()

_MOST_CONVERSATIONS = 256
_MOST_NEW_MESSAGES = 64


class Recorder:
    """Records one named session. Threads, tasks and forked children may share it, and it never raises."""

    def __init__(
        self,
        name: str,
        actor: str | None = None,
        db_path: str | os.PathLike[str] | None = None,
        route: str = "recorder",
        project: str | None = None,
    ) -> None:
        self.name = str(name)
        self.actor = None if actor is None else str(actor)
        self.project = project or project_folder()
        self.requests = 0
        """How many model requests the HTTP tap saw."""
        self._seen = Seen()
        self._db_path = db_path if db_path == ":memory:" else store_path(db_path)
        self._origin = Origin(route)
        self._writer: Writer | None = None
        self._introduced_pid = 0
        self._gaps: list[Gap] = []
        self._histories: dict[str | None, tuple[str, History]] = {}
        self._by_last_message: dict[bytes, tuple[str, History]] = {}
        self._off = Variable.OFF.is_on
        self._limit = content.limit_asked()
        self._limiter: content.Limiter | None = None

    @property
    def seen(self) -> Seen:
        return (diversion.recorder or self)._seen

    @property
    def session(self) -> str | None:
        """The session's id, or None where nothing can be recorded."""
        with suppress(Exception):  # The write that meets the same fault reports it.
            return None if self._off else self.writer.session
        return None

    @property
    def writer(self) -> Writer:
        """Opened on first use. Unlike the recording methods, this raises if the store cannot be used."""
        if diversion.recorder and diversion.recorder is not self:
            return diversion.recorder.writer
        if self._writer is None:
            store = self._open_store()
            writer = Writer(store, named_session(store, self.project, self.name), self.name, os.environ)
            self._writer = self._writer or writer
        return self._writer

    def _open_store(self) -> Store:
        """A server has a recorder for each conversation, and they share one connection."""
        if self._db_path == ":memory:" or self._origin.route == "recorder":
            return open_store(self._db_path, create=True)
        key = (self._db_path, key_path())
        return _stores.get(key) or _stores.setdefault(key, open_store(self._db_path, create=True))

    def recall(self) -> None:
        """A conversation that began before this recorder did may be in its session already."""
        if not self.seen.recalled and self.session:
            from tachograph.store.reading import load  # Slow to import, and most programs never get here.

            self.seen.recalled = True
            self.seen.recall(load(self.writer.store, self.writer.session))

    def once_placed(self, record: Callable[[], str]) -> str:
        """Record something that can wait until its session is known. The id may be used as a parent at once."""
        return record()

    def draft(
        self, payload: Payload, *, call_id: str | None = None, parent: str | None = None, actor: str | None = None
    ) -> Draft:
        return Draft(payload, self._origin, None, time.time(), actor or self.actor, call_id, parent)

    def record(
        self, payload: Payload, *, call_id: str | None = None, parent: str | None = None, actor: str | None = None
    ) -> str:
        """Returns the event's id once it is committed, or the empty string if it could not be."""
        return self.write([self.draft(payload, call_id=call_id, parent=parent, actor=actor)])[0]

    def record_request(
        self,
        request: ModelRequest,
        history: History | None = None,
        *,
        call_id: str,
        parent: str | None = None,
        actor: str | None = None,
        after: Sequence[Draft] = (),
    ) -> str:
        """Give it the whole history in `messages`. Only what its conversation's last request lacked is stored.

        It is committed together with the drafts that it comes `after`.
        """
        if diversion.recorder and diversion.recorder is not self:
            return diversion.recorder.record_request(
                request, history, call_id=call_id, parent=parent, actor=actor or self.actor, after=after
            )
        history = history or History(plain(request.messages or []))
        # Conversations can take turns. Each is known by the message on which its last request ended.
        endings = history.encoded[:-_MOST_NEW_MESSAGES:-1]
        earlier = (self._by_last_message.pop(ending, None) for ending in endings)
        if last := next(filter(None, earlier), self._histories.get(actor)):
            messages, layout = history.since(last[1])
            request = replace(request, messages=messages, continues=last[0], layout=layout)
        id = self.write([*after, self.draft(request, call_id=call_id, parent=parent, actor=actor)])[-1]
        if id:
            self._histories[actor] = (id, history)
            self._by_last_message |= dict.fromkeys(endings[:1], (id, history))
            for stale in list(self._by_last_message)[:-_MOST_CONVERSATIONS]:
                self._by_last_message.pop(stale, None)
        return id

    @contextmanager
    def tool(self, name: str, arguments: Json = None, *, parent: str | None = None) -> Iterator["RunningCall"]:
        """Record a call's start before it runs, so that a kill leaves "started, outcome unknown", and its end after."""
        call_id = new_call_id()
        call = RunningCall(self.record(ToolCall(name, arguments), call_id=call_id, parent=parent))
        began, raised = time.perf_counter(), None
        try:
            yield call
        except BaseException as error:
            raised = Raised.of(error)
            raise
        finally:
            result = ToolResult(call.output, raised=raised, seconds=time.perf_counter() - began)
            self.record(result, call_id=call_id, parent=parent)

    def write(self, drafts: list[Draft]) -> list[str]:
        """Commit several events together."""
        if diversion.recorder and diversion.recorder is not self:
            return diversion.recorder.write(drafts)
        if self._off:
            return [""] * len(drafts)
        if _thread.deferred is not None:
            _thread.deferred.append((self, drafts))
            return [""] * len(drafts)
        deferred = _thread.deferred = []
        try:
            return self._write(drafts)
        finally:
            _thread.deferred = None
            for recorder, late in deferred:
                recorder.write(late)

    def sync(self) -> None:
        """Wait until what was recorded would survive a power cut. A disk that fails is reported at the next write."""
        if self._writer:
            with suppress(OSError):
                self._writer.store.sync()

    def _write(self, drafts: list[Draft]) -> list[str]:
        gaps, self._gaps = self._gaps, []
        batch = [self.draft(Gap(sum(gap.lost for gap in gaps), gaps[0].reason)), *drafts] if gaps else drafts
        pid = os.getpid()
        try:
            if self._limit is not None:
                batch = self._limited(batch, self._limit)
            if pid != self._introduced_pid:
                origin = replace(batch[0].origin, process=Process(socket.gethostname(), pid, self.project))
                batch = [replace(batch[0], origin=origin), *batch[1:]]
            ids = self.writer.append(batch)[-len(drafts) :]
        except Exception as error:
            reason = gaps[0].reason if gaps else f"recording failed ({error})"
            self._gaps.append(Gap(len(drafts) + sum(gap.lost for gap in gaps), reason))
            contain(error)
            return [""] * len(drafts)
        if pid != self._introduced_pid:
            self._introduced_pid = pid
            written.note(str(self._db_path), self.writer.session)
        return ids

    def _limited(self, drafts: list[Draft], limit: int) -> list[Draft]:
        limiter = self._limiter = self._limiter or content.Limiter(limit, self.writer.store.keys.first)
        declared = limiter.left_out
        # A link between sessions holds only ids, and erasure must be able to follow it.
        limited = [
            one if moves.is_ours(one.origin) else replace(one, payload=limiter.apply(one.payload)) for one in drafts
        ]
        if declared or not limiter.left_out:
            return limited
        what = f"texts are cut at {limit} characters" if limit else "content is not recorded"
        return [self.draft(Gap(1, f"{what}, as the environment asks, so claims and risks can be missed")), *limited]


class RunningCall:
    def __init__(self, id: str) -> None:
        self.id = id
        """The id of its start, for use as a parent."""
        self.output: Json = None


def new_call_id() -> str:
    return os.urandom(8).hex()


def project_folder() -> str:
    """The repository that the program runs in, or else its working directory."""
    try:
        here = Path.cwd()
        return str(next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here))
    except OSError:
        return ""


def named_session(store: Store, project: str, name: str) -> str:
    """A name belongs to its project and machine. The key stands for the machine, as host names change and repeat."""
    return store.keys.first.mac("session", f"{project}\0{name}".encode(errors="backslashreplace"))[:16]
