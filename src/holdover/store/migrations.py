"""The schema, as an ordered list of changes. A released one is never edited: add another.

Times are seconds since 1970, switches are 0 or 1, and a project of '' means global.
"""

from holdover.errors import StoreError
from holdover.store.database import Database

MIGRATIONS = [
    """
    CREATE TABLE migrations (version INTEGER PRIMARY KEY);

    CREATE TABLE counters (
        user_id TEXT NOT NULL, name TEXT NOT NULL, value BIGINT NOT NULL,
        PRIMARY KEY (user_id, name));

    CREATE TABLE memories (
        user_id TEXT NOT NULL, id TEXT NOT NULL, project TEXT NOT NULL,
        type TEXT NOT NULL, status TEXT NOT NULL, reason TEXT, content TEXT NOT NULL, tags TEXT NOT NULL,
        importance INTEGER NOT NULL, confidence DOUBLE PRECISION NOT NULL,
        sensitive INTEGER NOT NULL, unconfirmed INTEGER NOT NULL,
        origin TEXT NOT NULL, source_session TEXT, source_turn TEXT, replaced_by TEXT, summarised_by TEXT,
        created_at DOUBLE PRECISION NOT NULL, updated_at DOUBLE PRECISION NOT NULL, said_at DOUBLE PRECISION NOT NULL,
        last_used_at DOUBLE PRECISION, expires_at DOUBLE PRECISION,
        shown_count INTEGER NOT NULL, used_count INTEGER NOT NULL,
        change BIGINT NOT NULL, terms BYTEA NOT NULL, embedder TEXT, vector BYTEA,
        PRIMARY KEY (user_id, id));
    CREATE INDEX memories_by_change ON memories (user_id, change);
    CREATE INDEX memories_by_embedder ON memories (user_id, embedder);
    CREATE INDEX memories_by_importance ON memories (user_id, status, project, type, importance, said_at);
    CREATE INDEX memories_by_time ON memories (user_id, status, project, type, said_at);
    CREATE INDEX memories_by_successor ON memories (user_id, replaced_by) WHERE replaced_by IS NOT NULL;
    CREATE INDEX memories_by_summary ON memories (user_id, summarised_by) WHERE summarised_by IS NOT NULL;

    CREATE TABLE turns (
        user_id TEXT NOT NULL, key TEXT NOT NULL, id TEXT NOT NULL, project TEXT NOT NULL, session TEXT NOT NULL,
        position BIGINT NOT NULL, role TEXT NOT NULL, name TEXT, at DOUBLE PRECISION NOT NULL,
        attended INTEGER NOT NULL, captured INTEGER NOT NULL, kept INTEGER NOT NULL,
        change BIGINT NOT NULL, embedder TEXT, terms BYTEA NOT NULL, vector BYTEA, content TEXT NOT NULL,
        PRIMARY KEY (user_id, key));
    CREATE INDEX turns_by_change ON turns (user_id, change);
    CREATE INDEX turns_by_embedder ON turns (user_id, embedder);
    CREATE INDEX turns_by_session ON turns (user_id, project, session, position);
    CREATE INDEX turns_by_time ON turns (user_id, project, kept, role, attended, at, position);

    CREATE TABLE sources (
        user_id TEXT NOT NULL, memory_id TEXT NOT NULL, turn_key TEXT NOT NULL,
        PRIMARY KEY (user_id, memory_id, turn_key));
    CREATE INDEX sources_by_turn ON sources (user_id, turn_key, memory_id);

    CREATE TABLE sessions (
        user_id TEXT NOT NULL, id TEXT NOT NULL, project TEXT NOT NULL, transcript TEXT, read_to BIGINT NOT NULL,
        attended INTEGER, paused INTEGER NOT NULL, live INTEGER NOT NULL, files TEXT NOT NULL, todos TEXT NOT NULL,
        seen_at DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (user_id, id));
    CREATE INDEX sessions_by_life ON sessions (user_id, live, seen_at);

    CREATE TABLE shown (
        user_id TEXT NOT NULL, session TEXT NOT NULL, memory_id TEXT NOT NULL,
        PRIMARY KEY (user_id, session, memory_id));

    CREATE TABLE news (
        user_id TEXT NOT NULL, project TEXT NOT NULL, memory_id TEXT NOT NULL,
        PRIMARY KEY (user_id, project, memory_id));

    CREATE TABLE checkouts (
        user_id TEXT NOT NULL, folder TEXT NOT NULL, stamp TEXT NOT NULL, git_folder TEXT NOT NULL,
        remote TEXT NOT NULL, lineage TEXT NOT NULL, project TEXT NOT NULL,
        PRIMARY KEY (user_id, folder, stamp));

    CREATE TABLE reviews (
        user_id TEXT NOT NULL, id TEXT NOT NULL, kind TEXT NOT NULL, first_id TEXT NOT NULL, last_id TEXT NOT NULL,
        created_at DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (user_id, id), UNIQUE (user_id, first_id, last_id, kind));
    CREATE INDEX reviews_by_last ON reviews (user_id, last_id);

    CREATE TABLE audit (
        user_id TEXT NOT NULL, number BIGINT NOT NULL, at DOUBLE PRECISION NOT NULL,
        interface TEXT NOT NULL, action TEXT NOT NULL, memory_ids TEXT NOT NULL,
        PRIMARY KEY (user_id, number));

    CREATE TABLE jobs (
        user_id TEXT NOT NULL, kind TEXT NOT NULL, subject TEXT NOT NULL, asked BIGINT NOT NULL,
        attempts INTEGER NOT NULL, due_at DOUBLE PRECISION NOT NULL, lease TEXT, error TEXT,
        PRIMARY KEY (user_id, kind, subject))
    """,
    """
    CREATE TABLE unread (
        user_id TEXT NOT NULL, turn_key TEXT NOT NULL, session TEXT NOT NULL, batch TEXT NOT NULL,
        day TEXT NOT NULL, said TEXT NOT NULL, reply_to TEXT NOT NULL, is_explicit INTEGER NOT NULL,
        PRIMARY KEY (user_id, turn_key));
    CREATE INDEX unread_by_batch ON unread (user_id, batch, session);

    CREATE TABLE unjudged (
        user_id TEXT NOT NULL, memory_id TEXT NOT NULL, session TEXT NOT NULL,
        PRIMARY KEY (user_id, memory_id));
    CREATE INDEX unjudged_by_session ON unjudged (user_id, session);

    CREATE TABLE spend (
        user_id TEXT NOT NULL, day TEXT NOT NULL, tokens BIGINT NOT NULL, calls INTEGER NOT NULL,
        PRIMARY KEY (user_id, day));

    CREATE TABLE tags (
        user_id TEXT NOT NULL, name TEXT NOT NULL, meaning TEXT NOT NULL,
        PRIMARY KEY (user_id, name));

    CREATE TABLE waiting_tags (
        user_id TEXT NOT NULL, name TEXT NOT NULL, memory_id TEXT NOT NULL, created_at DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (user_id, name, memory_id));

    CREATE TABLE checked (
        user_id TEXT NOT NULL, memory_id TEXT NOT NULL,
        PRIMARY KEY (user_id, memory_id))
    """,
    # The job gives older turns their traits and chunks, a few at a time.
    """
    ALTER TABLE memories ADD COLUMN more_vectors BYTEA;
    CREATE INDEX memories_by_use ON memories (user_id, last_used_at) WHERE last_used_at IS NOT NULL;

    ALTER TABLE turns ADD COLUMN traits INTEGER;
    ALTER TABLE turns ADD COLUMN more_vectors BYTEA;
    CREATE INDEX turns_without_traits ON turns (user_id, traits) WHERE traits IS NULL;

    ALTER TABLE shown ADD COLUMN used INTEGER NOT NULL DEFAULT 0;

    INSERT INTO jobs (user_id, kind, subject, asked, attempts, due_at)
        SELECT DISTINCT user_id, 'embed', '', 1, 0, 0 FROM turns WHERE traits IS NULL ON CONFLICT DO NOTHING
    """,
    """
    CREATE TABLE tidyings (
        user_id TEXT NOT NULL, id TEXT NOT NULL, at DOUBLE PRECISION NOT NULL, report TEXT NOT NULL,
        PRIMARY KEY (user_id, id));

    CREATE TABLE tokens (
        user_id TEXT NOT NULL, digest TEXT NOT NULL, id TEXT NOT NULL, holder TEXT NOT NULL, label TEXT NOT NULL,
        created_at DOUBLE PRECISION NOT NULL, expires_at DOUBLE PRECISION,
        PRIMARY KEY (user_id, digest));

    CREATE TABLE receipts (
        user_id TEXT NOT NULL, digest TEXT NOT NULL, fingerprint TEXT NOT NULL, memory_id TEXT NOT NULL,
        at DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (user_id, digest));
    CREATE INDEX receipts_by_time ON receipts (user_id, at);

    CREATE INDEX memories_by_age ON memories (
        user_id, status, created_at, id, project, type, said_at, last_used_at, used_count);

    CREATE TABLE tidied (
        user_id TEXT NOT NULL, run TEXT NOT NULL, number BIGINT NOT NULL, action TEXT NOT NULL,
        memory_id TEXT NOT NULL, other_id TEXT NOT NULL, undo TEXT NOT NULL,
        PRIMARY KEY (user_id, run, number));
    CREATE INDEX tidied_by_memory ON tidied (user_id, memory_id);

    CREATE TABLE erased (user_id TEXT NOT NULL, id TEXT NOT NULL, PRIMARY KEY (user_id, id));
    INSERT INTO erased (user_id, id) SELECT DISTINCT user_id, memory_ids FROM audit WHERE action = 'erase';
    ALTER TABLE memories ADD COLUMN author TEXT;
    CREATE INDEX memories_by_author ON memories (user_id, author) WHERE author IS NOT NULL;

    CREATE TABLE teams (
        user_id TEXT NOT NULL, team TEXT NOT NULL, project TEXT NOT NULL,
        PRIMARY KEY (user_id, team));

    CREATE TABLE members (
        user_id TEXT NOT NULL, member TEXT NOT NULL, role TEXT NOT NULL, joined INTEGER NOT NULL,
        created_at DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (user_id, member));

    ALTER TABLE shown ADD COLUMN noted_at DOUBLE PRECISION;
    CREATE TABLE files (
        user_id TEXT NOT NULL, project TEXT NOT NULL, key TEXT NOT NULL, path TEXT NOT NULL, content TEXT NOT NULL,
        size BIGINT NOT NULL, turn_key TEXT NOT NULL, updated_at DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (user_id, project, key));

    CREATE TABLE exchanges (
        user_id TEXT NOT NULL, id TEXT NOT NULL, project TEXT NOT NULL, session TEXT NOT NULL, parent TEXT NOT NULL,
        position BIGINT NOT NULL, prompt_digest TEXT NOT NULL, reply_digest TEXT NOT NULL, message_id TEXT NOT NULL,
        content TEXT NOT NULL, memory_ids TEXT NOT NULL, at DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (user_id, id));
    CREATE INDEX exchanges_by_prompt ON exchanges (user_id, prompt_digest);
    CREATE INDEX exchanges_by_message ON exchanges (user_id, message_id);
    CREATE INDEX exchanges_by_time ON exchanges (user_id, at);

    CREATE TABLE spool (
        user_id TEXT NOT NULL, number BIGINT NOT NULL, project TEXT NOT NULL, session TEXT NOT NULL, id TEXT NOT NULL,
        role TEXT NOT NULL, content TEXT NOT NULL, at DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (user_id, number));

    CREATE TABLE imported (
        user_id TEXT NOT NULL, key TEXT NOT NULL, became TEXT NOT NULL DEFAULT '',
        PRIMARY KEY (user_id, key, became));

    CREATE TABLE showings (
        user_id TEXT NOT NULL, session TEXT NOT NULL, memory_id TEXT NOT NULL, at DOUBLE PRECISION NOT NULL,
        used_at DOUBLE PRECISION,
        PRIMARY KEY (user_id, session, memory_id));
    CREATE INDEX showings_by_memory ON showings (user_id, memory_id, at);

    CREATE TABLE marks (
        user_id TEXT NOT NULL, id TEXT NOT NULL, project TEXT NOT NULL, content TEXT NOT NULL,
        memory_id TEXT NOT NULL, at DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (user_id, id));

    CREATE TABLE answers (
        user_id TEXT NOT NULL, id TEXT NOT NULL, first_id TEXT NOT NULL, last_id TEXT NOT NULL,
        at DOUBLE PRECISION NOT NULL, undo TEXT NOT NULL,
        PRIMARY KEY (user_id, id));

    CREATE INDEX shown_by_memory ON shown (user_id, memory_id)
    """,
]


def migrate(database: Database) -> None:
    """Each migration is one transaction: a process killed midway leaves the version before it."""
    while _version(database) < len(MIGRATIONS):
        with database.transaction():
            if (version := _version(database)) < len(MIGRATIONS):
                database.rows(MIGRATIONS[version])
                database.rows("INSERT INTO migrations (version) VALUES (:version)", {"version": version + 1})


def _version(database: Database) -> int:
    version = database.rows("SELECT max(version) FROM migrations")[0][0] if database.has_table("migrations") else 0
    if version > len(MIGRATIONS):
        raise StoreError(
            f"The store has format {version}, from a newer Holdover; this one reads up to {len(MIGRATIONS)}. "
            "Upgrade Holdover. Nothing was changed."
        )
    return int(version)
