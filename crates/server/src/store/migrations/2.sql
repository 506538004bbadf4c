-- `postgres/2.sql` has the same tables and columns.

-- Codes that sign a device in, each good for one use.
CREATE TABLE pairings (
    sha256     TEXT    PRIMARY KEY,
    expires_at INTEGER NOT NULL,
    body       TEXT    NOT NULL
) STRICT;

-- Null unless the token is a paired device's.
ALTER TABLE tokens ADD COLUMN paired_by TEXT;

-- Browsers that take Web Push: one for each token.
CREATE TABLE push_subscriptions (
    token_id      TEXT    PRIMARY KEY,
    endpoint      TEXT    NOT NULL UNIQUE,
    owner         TEXT    NOT NULL,
    sees_everyone INTEGER NOT NULL,
    body          TEXT    NOT NULL
) STRICT;

-- Keys that all nodes share, such as the one that signs pushes.
CREATE TABLE shared_keys (
    name   TEXT PRIMARY KEY,
    secret TEXT NOT NULL
) STRICT;

-- Notifications still to be sent. Taking one moves `due_at` on, which is its lease.
CREATE TABLE outbox (
    number         INTEGER PRIMARY KEY AUTOINCREMENT,
    target         TEXT    NOT NULL,
    session_id     TEXT    NOT NULL,
    seq            INTEGER NOT NULL,
    interaction_id TEXT,
    due_at         INTEGER NOT NULL,
    attempts       INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX outbox_by_target ON outbox (target, due_at);
CREATE INDEX outbox_by_session ON outbox (session_id);

-- How the last delivery to each target went. `error` is null if it went well.
CREATE TABLE deliveries (
    target TEXT    PRIMARY KEY,
    at     INTEGER NOT NULL,
    error  TEXT
) STRICT;

-- Null in a row that format 1 wrote.
ALTER TABLE sessions ADD COLUMN waiting_for TEXT;
CREATE INDEX sessions_running ON sessions (owner) WHERE status = 'running';
-- Those whose workspace Sayso made.
CREATE INDEX sessions_with_workspace ON sessions (executor) WHERE instr(workspace_path, id) > 0;

-- How many requests each owner has made in the window that ends then.
CREATE TABLE request_counts (
    owner   TEXT    PRIMARY KEY,
    ends_at INTEGER NOT NULL,
    taken   INTEGER NOT NULL
) STRICT;

-- `restored_at`, and while a restore is being finished, `reset_after`: the last session that has its reset.
CREATE TABLE facts (
    name  TEXT    PRIMARY KEY,
    value INTEGER NOT NULL
) STRICT;
