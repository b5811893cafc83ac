"""The search index: derived from a table, held in memory, and caught up by the change counter before each search."""

from holdover.store.index.index import Index, View

__all__ = ["Index", "View"]
