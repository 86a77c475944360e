"""Answers LangChain's searches of a vector store, whose content may have changed since, or be out of reach."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from tachograph.capture.patching import when_imported
from tachograph.model.values import Json

stand_in: Callable[[str], tuple[list[Json], bool] | None] | None = None


def install() -> None:
    when_imported("langchain_core.vectorstores.base", _patch)


def _patch(module: Any) -> None:
    from langchain_core.documents import Document

    retriever = module.VectorStoreRetriever
    search, search_async = retriever._get_relevant_documents, retriever._aget_relevant_documents

    @wraps(search)
    def answered(self: Any, query: str, **options: Any) -> Any:
        if not (found := stand_in and stand_in(query)):
            return search(self, query, **options)
        if found[1] and self.vectorstore.embeddings:  # The record holds that call too.
            self.vectorstore.embeddings.embed_query(query)
        return [Document(each["text"], metadata=each["metadata"]) for each in found[0]]

    @wraps(search_async)
    async def answered_async(self: Any, query: str, **options: Any) -> Any:
        if not (found := stand_in and stand_in(query)):
            return await search_async(self, query, **options)
        if found[1] and self.vectorstore.embeddings:
            await self.vectorstore.embeddings.aembed_query(query)
        return [Document(each["text"], metadata=each["metadata"]) for each in found[0]]

    retriever._get_relevant_documents, retriever._aget_relevant_documents = answered, answered_async
