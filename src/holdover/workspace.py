"""What every operation works with: one user's store, the settings, and the project in view."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Literal, NamedTuple

from holdover.errors import ModelError
from holdover.settings import Settings
from holdover.store import Store
from holdover.store.searchable import Encoded, Lacking, SearchableTable

if TYPE_CHECKING:
    from holdover.models.embedder import Embedder
    from holdover.models.endpoint import EndpointEmbedder

# "fetch" may download the model, "local" uses it only if it is here, and "none" works on keywords.
ModelUse = Literal["fetch", "local", "none"]


class Workspace(NamedTuple):
    store: Store
    settings: Settings
    project: str | None
    model: ModelUse
    query_vectors: dict[str, Encoded] | None = None  # for one search of several stores, which embeds its query once

    def scope(self, all_projects: bool = False) -> tuple[str, ...] | None:
        """The projects whose memories apply here, as the store names them. None is all of them."""
        return None if all_projects else tuple(dict.fromkeys([self.project or "", ""]))

    def during(self, session: str | None) -> Workspace:
        """What is said in a paused session is sent nowhere."""
        is_withheld = self.settings.has_endpoint and self.store.sessions.is_paused(session)
        return self._replace(model="none") if is_withheld else self

    def embedder(self) -> Embedder | None:
        """The built-in model. Capture reads with it whichever embedder makes the stored vectors."""
        if self.model == "none" or not self.settings.embedding:
            return None
        from holdover.models import loader

        return loader.load(download=self.model == "fetch")

    def search_embedder(self) -> Embedder | EndpointEmbedder | None:
        settings = self.settings
        if self.model == "none" or not settings.has_endpoint:
            return self.embedder()
        from holdover.models import loader

        return loader.endpoint(settings.embedding_url, settings.embedding_model, settings.embedding_key_command)

    def embedder_name(self) -> str | None:
        """What new vectors are stored under, if any can be made. It loads no model."""
        from holdover.models import loader

        settings = self.settings
        if settings.has_endpoint:
            return loader.endpoint_name(settings.embedding_url, settings.embedding_model)
        return loader.prepared_name() if settings.embedding else None

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        """Each text's terms, and its vectors if they can be had. Those that cannot are made later."""
        from holdover.text.terms import term_ids, terms

        embedded = self._if_possible(lambda: self.embed(texts)) or [Encoded(b"")] * len(texts)
        return [each._replace(terms=term_ids(terms(text))) for each, text in zip(embedded, texts, strict=True)]

    def embed_query(self, text: str) -> Encoded:
        known = {} if self.query_vectors is None else self.query_vectors
        if text not in known:
            embedder, known[text] = self.search_embedder(), Encoded(b"")
            if embedder and (vectors := self._if_possible(lambda: embedder.embed([text]))):
                known[text] = Encoded(b"", vectors[0], embedder.name)
        return known[text]

    def embed(self, texts: Sequence[str]) -> list[Encoded]:
        from holdover.text.chunks import chunks

        if not texts or not (embedder := self.search_embedder()):
            return [Encoded(b"")] * len(texts)
        pieces = {text: chunks(text) for text in texts}  # an assistant says some lines over and over
        vectors = iter(embedder.embed([piece for each in pieces.values() for piece in each]))
        encoded = {
            text: Encoded(b"", next(vectors), embedder.name, b"".join(islice(vectors, len(each) - 1)) or None)
            for text, each in pieces.items()
        }
        return [encoded[text] for text in texts]

    def fill_vectors(self, table: SearchableTable, rows: Sequence[Lacking]) -> None:
        """For rows that were written without the model, or by another one."""
        embedded = self.embed([row.content for row in rows])
        with self.store.writing(bookkeeping=True):  # they can be made again
            for row, encoded in zip(rows, embedded, strict=True):
                table.set_vectors(row, encoded)

    @staticmethod
    def _if_possible[Result](embed: Callable[[], Result]) -> Result | None:
        """An endpoint that is down must cost neither a write nor an answer."""
        try:
            return embed()
        except ModelError as error:
            from holdover.logs import log

            log.warning("%s Going on by keywords.", error)
            return None
