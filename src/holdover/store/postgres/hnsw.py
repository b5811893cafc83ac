"""The table and indexes behind `store/neighbours.py`. They are derived from the rows, and only PostgreSQL has them."""

from psycopg import errors

from holdover.errors import StoreError
from holdover.store.neighbours import WIDTHS
from holdover.store.postgres.statements import Connection

# Without an iterative scan, the filter on the user would throw away most of the few rows that the index gives.
SESSION = "SET hnsw.iterative_scan = relaxed_order; SET hnsw.ef_search = 200"
_LEAST_VERSION = [0, 8]  # the first with that scan
_TABLE = """
    CREATE TABLE neighbours (
        user_id TEXT COLLATE "C" NOT NULL, change BIGINT NOT NULL, chunk INTEGER NOT NULL,
        source TEXT NOT NULL, embedder TEXT NOT NULL, signs BIT VARYING NOT NULL,
        PRIMARY KEY (user_id, source, change, chunk))"""
_INDEX = """
    CREATE INDEX neighbours_of_{0} ON neighbours USING hnsw ((signs::bit({0})) bit_hamming_ops)
    WHERE length(signs) = {0}"""
# So that nothing of an erased text outlives its row, whichever statement erased it.
_FUNCTION = """
    CREATE FUNCTION drop_neighbours() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        DELETE FROM holdover.neighbours
        WHERE user_id = OLD.user_id AND source = TG_TABLE_NAME::text COLLATE "default" AND change = OLD.change;
        RETURN NULL;
    END $$"""
_TRIGGER = """
    CREATE TRIGGER drop_neighbours AFTER DELETE OR UPDATE OF change, vector ON {0}
    FOR EACH ROW EXECUTE FUNCTION drop_neighbours()"""


def require_extension(connection: Connection, schema: str) -> None:
    installed = "SELECT extversion FROM pg_extension WHERE extname = 'vector'"
    if not connection.execute(installed).rowcount:
        try:
            connection.execute(f"CREATE EXTENSION vector SCHEMA {schema}".encode())
        except errors.InsufficientPrivilege:
            raise StoreError(
                "The database needs pgvector. As a superuser, run there: CREATE EXTENSION vector"
            ) from None
        except errors.FeatureNotSupported, errors.UndefinedFile:
            raise StoreError("The PostgreSQL server needs pgvector 0.8 or later, and has none.") from None
    [(version,)] = connection.execute(installed)
    if [int(part) for part in version.split(".")[:2]] < _LEAST_VERSION:
        raise StoreError(f"The database has pgvector {version}, and needs 0.8 or later.")


def create(connection: Connection) -> None:
    statements = [_TABLE, *map(_INDEX.format, WIDTHS), _FUNCTION, *map(_TRIGGER.format, ("memories", "turns"))]
    connection.execute(";".join(statements).encode())
