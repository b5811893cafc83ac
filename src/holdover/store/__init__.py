"""The database. Its SQL is written once, in the subset that SQLite and PostgreSQL share."""

from holdover.store.store import Store

__all__ = ["Store"]
