"""Chooses the driver."""

from pathlib import Path

from holdover.errors import StoreError
from holdover.settings import Settings
from holdover.store.database import Driver
from holdover.store.sqlite import open_sqlite


def open_database(home: Path, settings: Settings, secret: str | None) -> Driver:
    if not settings.database:
        return open_sqlite(home, settings, secret)
    try:
        from holdover.store.postgres import open_postgres
    except ImportError as error:
        raise StoreError(
            "PostgreSQL needs packages that are not installed. Install Holdover with its extra: holdover[postgres]."
        ) from error
    return open_postgres(home, settings, secret)
