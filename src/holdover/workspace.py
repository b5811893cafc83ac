"""What every operation works with: one user's store, the settings, and the project in view."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from holdover.settings import Settings
from holdover.store import Store
from holdover.store.searchable import Encoded, SearchableTable

if TYPE_CHECKING:
    from holdover.models.embedder import Embedder

# "fetch" may download the model, "local" uses it only if it is here, and "none" works on keywords.
ModelUse = Literal["fetch", "local", "none"]

_FILL_ROWS = 32


class Workspace(NamedTuple):
    store: Store
    settings: Settings
    project: str | None
    model: ModelUse

    def scope(self, all_projects: bool = False) -> list[str] | None:
        """The projects whose memories apply here, as the store names them. None is all of them."""
        return None if all_projects else list(dict.fromkeys([self.project or "", ""]))

    def embedder(self) -> "Embedder | None":
        if self.model == "none" or not self.settings.embedding:
            return None
        from holdover.models import loader

        return loader.load(download=self.model == "fetch")

    def encode(self, texts: Sequence[str], topics: Iterable[Iterable[str]] | None = None) -> list[Encoded]:
        """Each text's terms, and its vector when there is a model."""
        from holdover.text.terms import term_ids, terms

        ids = [term_ids(terms(text), about) for text, about in zip(texts, topics or [()] * len(texts), strict=True)]
        if not texts or not (embedder := self.embedder()):
            return [Encoded(each) for each in ids]
        return [Encoded(each, vector, embedder.name) for each, vector in zip(ids, embedder.embed(texts), strict=True)]

    def fill_vectors(self, table: SearchableTable) -> int:
        """Embed a few rows that were written without the model, or by another one. Returns how many."""
        if not (embedder := self.embedder()) or not (rows := table.lacking_vectors(embedder.name, _FILL_ROWS)):
            return 0
        vectors = embedder.embed([text for _, _, text in rows])
        with self.store.writing(bookkeeping=True):  # they can be made again
            for (key, change, _), vector in zip(rows, vectors, strict=True):
                table.set_vector(key, change, embedder.name, vector)
        return len(rows)
