"""Where a pipeline's records come from."""

from typing import TypeAlias

from tachograph.pipeline.sources.files import AgentsSource, FilePollSource, FileWatchSource, ReplaySource
from tachograph.pipeline.sources.remote import HttpPollSource, SseSource
from tachograph.pipeline.sources.streams import SqliteSource, StdinSource, StoreSource

AnySource: TypeAlias = (
    FileWatchSource
    | FilePollSource
    | AgentsSource
    | ReplaySource
    | HttpPollSource
    | SseSource
    | SqliteSource
    | StdinSource
    | StoreSource
)
