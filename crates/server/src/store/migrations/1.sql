-- Times are milliseconds since 1970. A `number` orders its table and is what list cursors hold.

-- The log. Every table below it but `tokens` and `receipts` is written in the same transaction, and follows from it.
CREATE TABLE events (
    session INTEGER NOT NULL,
    seq     INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    turn_id TEXT,
    version INTEGER NOT NULL,
    payload TEXT    NOT NULL,
    PRIMARY KEY (session, seq)
) STRICT;

CREATE TABLE sessions (
    number         INTEGER PRIMARY KEY AUTOINCREMENT,
    id             TEXT    NOT NULL UNIQUE,
    owner          TEXT    NOT NULL,
    -- Both are null for a session that a person made.
    parent_id      TEXT,
    root_id        TEXT,
    executor       TEXT    NOT NULL,
    project        TEXT    NOT NULL,
    workspace_path TEXT    NOT NULL,
    title          TEXT,
    status         TEXT    NOT NULL,
    last_seq       INTEGER NOT NULL,
    unfinished     INTEGER NOT NULL,
    deadline       INTEGER,
    body           TEXT    NOT NULL
) STRICT;
CREATE INDEX sessions_by_owner ON sessions (owner);
CREATE INDEX sessions_by_parent ON sessions (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX sessions_by_root ON sessions (root_id) WHERE root_id IS NOT NULL;
CREATE INDEX sessions_by_path ON sessions (workspace_path);
CREATE INDEX sessions_by_status ON sessions (status);
CREATE INDEX sessions_unfinished ON sessions (unfinished) WHERE unfinished;
CREATE INDEX sessions_by_deadline ON sessions (deadline) WHERE deadline IS NOT NULL;

-- Texts stay in the log alone: `…_seq` says where.
CREATE TABLE turns (
    session    INTEGER NOT NULL,
    id         TEXT    NOT NULL,
    prompt_seq INTEGER NOT NULL,
    answer_seq INTEGER,
    status     TEXT    NOT NULL,
    usage      TEXT    NOT NULL,
    created_at INTEGER NOT NULL,
    ended_at   INTEGER,
    -- Cancelled while it was still queued.
    withdrawn  INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (session, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE interactions (
    number  INTEGER PRIMARY KEY AUTOINCREMENT,
    id      TEXT    NOT NULL UNIQUE,
    session INTEGER NOT NULL,
    owner   TEXT    NOT NULL,
    kind    TEXT    NOT NULL,
    status  TEXT    NOT NULL,
    seq     INTEGER NOT NULL
) STRICT;
CREATE INDEX interactions_by_session ON interactions (session);
CREATE INDEX interactions_by_status ON interactions (status);

CREATE TABLE decisions (
    number       INTEGER PRIMARY KEY AUTOINCREMENT,
    -- Ids, not numbers: a decision outlives a purge that no admin asked for.
    root_id      TEXT    NOT NULL,
    session_id   TEXT    NOT NULL,
    tool_call_id TEXT    NOT NULL,
    owner        TEXT    NOT NULL,
    at           INTEGER NOT NULL,
    tool         TEXT    NOT NULL,
    allowed      INTEGER NOT NULL,
    decider      TEXT    NOT NULL,
    person       TEXT,
    outcome      TEXT,
    body         TEXT    NOT NULL
) STRICT;
CREATE INDEX decisions_by_call ON decisions (root_id, tool_call_id);

CREATE TABLE usage (
    number             INTEGER PRIMARY KEY,
    owner              TEXT    NOT NULL,
    day                INTEGER NOT NULL,
    model              TEXT    NOT NULL,
    input_tokens       REAL    NOT NULL,
    output_tokens      REAL    NOT NULL,
    cache_read_tokens  REAL    NOT NULL,
    cache_write_tokens REAL    NOT NULL,
    cost_usd           REAL,
    known_cost_usd     REAL    NOT NULL,
    UNIQUE (owner, day, model)
) STRICT;

-- `only_session` is empty for the scope `always`. `released` is set once the waiting requests have been judged again.
CREATE TABLE grants (
    number       INTEGER PRIMARY KEY AUTOINCREMENT,
    id           TEXT    NOT NULL UNIQUE,
    owner        TEXT    NOT NULL,
    project      TEXT    NOT NULL,
    only_session TEXT    NOT NULL,
    rule         TEXT    NOT NULL,
    released     INTEGER NOT NULL DEFAULT 0,
    body         TEXT    NOT NULL,
    UNIQUE (only_session, owner, project, rule)
) STRICT;
CREATE INDEX grants_unreleased ON grants (released) WHERE NOT released;

CREATE TABLE tokens (
    number     INTEGER PRIMARY KEY AUTOINCREMENT,
    id         TEXT    NOT NULL UNIQUE,
    sha256     TEXT    NOT NULL UNIQUE,
    owner      TEXT    NOT NULL,
    revoked_at INTEGER,
    body       TEXT    NOT NULL
) STRICT;

-- The first reply to each request that had an Idempotency-Key.
CREATE TABLE receipts (
    key         TEXT    PRIMARY KEY,
    body_sha256 TEXT    NOT NULL,
    session     INTEGER,
    created_at  INTEGER NOT NULL,
    reply       TEXT    NOT NULL
) STRICT;
CREATE INDEX receipts_by_age ON receipts (created_at);

-- Executors on other machines. `owner` is null for one that serves everyone.
CREATE TABLE executors (
    name         TEXT    PRIMARY KEY,
    token_id     TEXT    NOT NULL UNIQUE,
    owner        TEXT,
    created_at   INTEGER NOT NULL,
    last_seen_at INTEGER NOT NULL,
    removed      INTEGER NOT NULL DEFAULT 0
) STRICT;

-- Workspaces that clean-up leaves alone.
CREATE TABLE pins (
    session_id TEXT PRIMARY KEY
) STRICT;

-- Workspaces that are still to be removed. `purge` is the workspace's path if its checkpoints are to go too.
CREATE TABLE leftovers (
    session_id TEXT    PRIMARY KEY,
    executor   TEXT    NOT NULL,
    purge      TEXT,
    force      INTEGER NOT NULL
) STRICT;

-- What an owner has agreed to of a project's own settings, by the hash of what they saw.
CREATE TABLE consents (
    owner      TEXT    NOT NULL,
    executor   TEXT    NOT NULL,
    project    TEXT    NOT NULL,
    subject    TEXT    NOT NULL,
    sha256     TEXT    NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (owner, executor, project, subject)
) STRICT;
