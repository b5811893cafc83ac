"""The PostgreSQL driver. Importing it needs the `postgres` extra."""

from holdover.store.postgres.driver import Postgres, open_postgres

__all__ = ["Postgres", "open_postgres"]
