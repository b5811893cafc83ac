"""Small encrypted files that must not depend on a store being whole."""

import json
import os
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from holdover.errors import StoreError
from holdover.files import make_private_folder, put_in_place
from holdover.settings import config_folder
from holdover.store.keys import Key
from holdover.store.making import remove_database
from holdover.store.sqlite import Sqlite

_LOCK_SECONDS = 5


def seal(path: Path, key: Key, value: object) -> None:
    """All or nothing. The caller holds a lock on the folder."""
    make_private_folder(path.parent.parent)
    make_private_folder(path.parent)
    remove_database(draft := path.with_name("draft"))
    draft.touch(mode=0o600)
    with closing(Sqlite(draft, key, _LOCK_SECONDS)) as database:
        database.rows("CREATE TABLE sealed AS SELECT :json AS json", {"json": json.dumps(value)})
    put_in_place(draft, path)


def unseal(database: Sqlite) -> Any:
    return json.loads(database.rows("SELECT json FROM sealed")[0][0])


def earlier_keys(key: Key) -> list[Key]:
    """Those that this key replaced, latest first. They are sealed with it, so only its holder learns them."""
    for file in sorted(config_folder().glob("earlier-keys/*.sealed"), reverse=True):
        with suppress(StoreError), closing(Sqlite(file, key, _LOCK_SECONDS)) as database:
            return [Key(secret, f"{key.source}, before it was changed") for secret in unseal(database)]
    return []


def remember_earlier(old: Key, new: Key) -> None:
    """Other store folders may share the old key, and nothing says where they are."""
    secrets = [key.secret for key in (old, *earlier_keys(old), *earlier_keys(new)) if key.secret != new.secret]
    # Of several that one key opens, the latest holds them all.
    name = f"{len(list(config_folder().glob('earlier-keys/*.sealed'))):06}-{os.urandom(4).hex()}.sealed"
    seal(config_folder() / "earlier-keys" / name, new, list(dict.fromkeys(secrets)))
