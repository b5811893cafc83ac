"""Which key a database is sealed with, and changing it. The database holds a proof of the key, never the key."""

import os

from psycopg import errors

from holdover.errors import StoreError, StoreKeyError
from holdover.store.keys import Key, key_file
from holdover.store.postgres.schema import users_tables
from holdover.store.postgres.sealing import MasterKey, Seal
from holdover.store.postgres.statements import Connection
from holdover.store.sealed import earlier_keys

# Every connection that seals holds this lock shared, so the key cannot change under one.
KEY_LOCK = f"{0x486F6C64}, 2"
_PAGE_ROWS = 1_000


def has_key(connection: Connection) -> bool:
    return bool(connection.execute("SELECT FROM keyring").rowcount)


def set_first_key(connection: Connection, key: Key) -> None:
    """Of several that try at once, one wins."""
    proof = MasterKey(key, salt := os.urandom(16)).proof
    connection.execute("INSERT INTO keyring VALUES ($1, $2) ON CONFLICT DO NOTHING", [salt, proof])


def missing_key(place: str) -> StoreKeyError:
    return StoreKeyError(
        f"The key for the store in {place} is missing. "
        f"Put the deployment's key in {key_file()}, or set HOLDOVER_KEY. Nothing was changed."
    )


def unlock(connection: Connection, key: Key, place: str) -> MasterKey:
    [(salt, proof)] = connection.execute("SELECT salt, proof FROM keyring")
    if (master := MasterKey(key, salt)).proof == proof:
        return master
    for earlier in earlier_keys(key):  # another store may share the key's file, and have changed it
        if (master := MasterKey(earlier, salt)).proof == proof:
            return master
    raise wrong_key(key, place)


def wrong_key(key: Key, place: str) -> StoreKeyError:
    return StoreKeyError(f"The key from {key.source} does not open {place}: it is the wrong key. Nothing was changed.")


def rekey(connection: Connection, old: MasterKey, key: Key, place: str) -> MasterKey:
    """Seals every user's rows again, in one transaction."""
    new = MasterKey(key, salt := os.urandom(16))
    with connection.transaction():
        try:
            connection.execute(f"SET LOCAL lock_timeout = 1000; SELECT pg_advisory_xact_lock({KEY_LOCK})")
        except errors.LockNotAvailable:
            raise StoreError(f"Other programs are using {place}. Stop them, then change the key.") from None
        connection.execute("SET LOCAL lock_timeout = 0")
        changed = connection.execute(
            "UPDATE keyring SET salt = $1, proof = $2 WHERE proof = $3", [salt, new.proof, old.proof]
        )
        if not changed.rowcount:
            raise StoreError("Another program has just changed the key.")
        connection.execute("TRUNCATE neighbours")  # its masks come from the key, and a job fills it again
        for table in users_tables(connection):
            connection.execute(f"ALTER TABLE {table} NO FORCE ROW LEVEL SECURITY".encode())
            _seal_again(connection, table, old, new)
            connection.execute(f"ALTER TABLE {table} FORCE ROW LEVEL SECURITY".encode())
    return new


def _seal_again(connection: Connection, table: str, old: MasterKey, new: MasterKey) -> None:
    sealed = "SELECT attname FROM pg_attribute WHERE attrelid = to_regclass($1) AND atttypid = 'bytea'::regtype"
    if not (columns := [name for (name,) in connection.execute(sealed, [table])]):
        return
    changes = ", ".join(f'"{name}" = ${number}' for number, name in enumerate(columns, 2))
    names = ", ".join(f'"{name}"' for name in columns)
    # A cursor reads the table as it was, so it does not meet the rows that are written meanwhile.
    connection.execute(f"DECLARE old_rows CURSOR FOR SELECT ctid::text, user_id, {names} FROM {table}".encode())
    while rows := connection.execute(f"FETCH {_PAGE_ROWS} FROM old_rows", prepare=False).fetchall():
        seals = {user: (Seal(old, user), Seal(new, user)) for user in {row[1] for row in rows}}
        connection.cursor().executemany(
            f"UPDATE {table} SET {changes} WHERE ctid = $1::tid".encode(),
            [
                [place, *(value and seals[user][1].close(seals[user][0].open(value)) for value in values)]
                for place, user, *values in rows
            ],
        )
    connection.execute("CLOSE old_rows")
