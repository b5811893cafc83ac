"""The tables on PostgreSQL: the shared migrations with their text columns sealed, and row-level security on each."""

import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

from psycopg import errors, sql

from holdover.errors import StoreError
from holdover.store import migrations
from holdover.store.postgres import hnsw
from holdover.store.postgres.statements import Connection

SCHEMA = "holdover"
ROLE = "holdover_app"
# Every other text column is sealed. These hold ids and Holdover's own words, which SQL orders, searches or joins up.
PLAIN_EVERYWHERE = {"user_id", "memory_id", "first_id", "last_id", "other_id"}
PLAIN = {
    "memories": {"id", "type", "status", "reason", "origin", "replaced_by", "summarised_by", "embedder"},
    "turns": {"role", "embedder"},
    "reviews": {"id", "kind"},
    "erased": {"id"},
    "audit": {"memory_ids"},
    "jobs": {"kind", "lease"},
    "spend": {"day"},
}
# A connection may be told to see all users' rows of these, to learn who there is and who has work.
_SURVEYED = ("counters", "jobs")
_SET_UP_LOCK = 0x486F6C64, 1
_OWN_ROWS = "user_id = current_setting('holdover.user', true)"
_TABLE = re.compile(r"(?:CREATE|ALTER) TABLE (\w+)")
_CARRIES_ROWS = re.compile(r"\s*(UPDATE|DELETE|INSERT INTO (?!migrations))")
_TEXT_COLUMN = re.compile(r"(\w+) TEXT\b")
_USERS_TABLES = f"""
    SELECT relname, relrowsecurity AND relforcerowsecurity AND EXISTS (SELECT FROM pg_policy WHERE polrelid = t.oid)
    FROM pg_class t JOIN pg_attribute ON attrelid = t.oid AND attname = 'user_id'
    WHERE relnamespace = to_regnamespace('{SCHEMA}') AND relkind = 'r' ORDER BY relname"""


class _Migrating:
    """The database as `migrate` sees it."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._is_new = connection, not has_table(connection, "migrations")

    def rows(self, text: str, values: Mapping[str, Any] | None = None) -> list[Any]:
        for name, value in (values or {}).items():
            text = text.replace(f":{name}", sql.quote(value))
        # A new database has no rows to carry over, and the older migrations do that in ways that sealing forbids.
        statements = [each for each in text.split(";") if not (self._is_new and _CARRIES_ROWS.match(each))]
        cursor = self._connection.execute(";".join(map(_with_sealed_columns, statements)).encode())
        return cursor.fetchall() if cursor.description else []

    def has_table(self, name: str) -> bool:
        return has_table(self._connection, name)

    def transaction(self, *, bookkeeping: bool = False) -> AbstractContextManager[Any]:
        return self._connection.transaction()


def set_up(connection: Connection, wait_seconds: float) -> None:
    """Under a lock, and all or nothing. A database that is ready is only read, so that needs no special rights."""
    with connection.transaction():
        connection.execute(f"SET LOCAL lock_timeout = {int(wait_seconds * 1000)}".encode())
        connection.execute("SELECT pg_advisory_xact_lock($1::int, $2::int)", _SET_UP_LOCK)
        if migrations._version(_Migrating(connection)) < len(migrations.MIGRATIONS):
            _migrate(connection)
        if not has_table(connection, "neighbours"):
            hnsw.require_extension(connection, SCHEMA)
            find_extension(connection)
            hnsw.create(connection)
        for table, is_secured in connection.execute(_USERS_TABLES).fetchall():
            if not is_secured:
                _secure(connection, table)
        if bypasses_security(connection):
            _set_up_role(connection)


def find_extension(connection: Connection) -> None:
    """pgvector is in whichever schema its installer chose."""
    path = f"'{SCHEMA}, ' || extnamespace::regnamespace"
    connection.execute(f"SELECT set_config('search_path', {path}, false) FROM pg_extension WHERE extname = 'vector'")


def users_tables(connection: Connection) -> list[str]:
    return [table for table, _ in connection.execute(_USERS_TABLES)]


def has_table(connection: Connection, name: str) -> bool:
    """By a query, which sees what another process has just made. A lookup by name may answer from a cache."""
    found = connection.execute("SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = $2", [SCHEMA, name])
    return bool(found.rowcount)


def bypasses_security(connection: Connection) -> bool:
    found = connection.execute("SELECT FROM pg_roles WHERE rolname = current_user AND (rolsuper OR rolbypassrls)")
    return bool(found.rowcount)


def _migrate(connection: Connection) -> None:
    if not connection.execute("SELECT FROM pg_namespace WHERE nspname = $1", [SCHEMA]).rowcount:
        connection.execute(f"CREATE SCHEMA {SCHEMA}")
    connection.execute("CREATE TABLE IF NOT EXISTS keyring (salt BYTEA NOT NULL, proof BYTEA NOT NULL)")
    connection.execute("CREATE UNIQUE INDEX IF NOT EXISTS keyring_has_one_row ON keyring ((true))")
    for table in users_tables(connection):  # a migration is about every user's rows
        connection.execute(f"ALTER TABLE {table} NO FORCE ROW LEVEL SECURITY".encode())
    migrations.migrate(_Migrating(connection))
    for table in ("memories", "turns"):  # until it has counted a new user's rows, the planner takes any index for them
        connection.execute(f"ALTER TABLE {table} SET (autovacuum_analyze_scale_factor = 0.01)".encode())


def _with_sealed_columns(statement: str) -> str:
    if not (table := _TABLE.search(statement)):
        return statement
    plain = PLAIN_EVERYWHERE | PLAIN.get(table[1], set())
    # "C" sorts as SQLite does.
    return _TEXT_COLUMN.sub(lambda it: f'{it[0]} COLLATE "C"' if it[1] in plain else f"{it[1]} BYTEA", statement)


def _secure(connection: Connection, table: str) -> None:
    """FORCE holds the tables' owner to it as well."""
    changes = [
        f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
        f"DROP POLICY IF EXISTS own_rows ON {table}",
        f"CREATE POLICY own_rows ON {table} USING ({_OWN_ROWS})",
    ]
    if table in _SURVEYED:
        changes += [
            f"DROP POLICY IF EXISTS survey ON {table}",
            f"CREATE POLICY survey ON {table} FOR SELECT USING (current_setting('holdover.survey', true) = 'on')",
        ]
    connection.execute("; ".join(changes).encode())


def _set_up_role(connection: Connection) -> None:
    """For a URL whose own role would see every row. Nobody can log in as this one."""
    if not connection.execute("SELECT FROM pg_roles WHERE rolname = $1", [ROLE]).rowcount:
        try:
            with connection.transaction():
                connection.execute(f"CREATE ROLE {ROLE} NOLOGIN; GRANT {ROLE} TO CURRENT_USER")
        except errors.DuplicateObject, errors.UniqueViolation:
            pass  # roles belong to the whole server, and another of its databases was quicker
        except errors.InsufficientPrivilege:
            raise StoreError("The URL's role bypasses row-level security. Name one that has NOBYPASSRLS.") from None
    lacking = connection.execute(
        "SELECT FROM pg_class WHERE relnamespace = to_regnamespace($1) AND relkind = 'r' "
        "AND NOT has_table_privilege($2, oid, 'SELECT')",
        [SCHEMA, ROLE],
    )
    if lacking.rowcount:
        connection.execute(
            f"GRANT USAGE ON SCHEMA {SCHEMA} TO {ROLE}; "
            f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {SCHEMA} TO {ROLE}"
        )
