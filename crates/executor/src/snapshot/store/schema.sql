-- Content and trees, by SHA-256. Large content is in files beside the database.
CREATE TABLE objects (hash BLOB NOT NULL UNIQUE, content BLOB NOT NULL);

-- The stat cache: each folder as it was last seen, with a stamp for each entry of its tree.
CREATE TABLE folders (path BLOB NOT NULL UNIQUE, tree BLOB NOT NULL, stamps BLOB NOT NULL);

-- The trees that a session can name. Its role says why one is kept: start, kept, view or saved.
CREATE TABLE snapshots (
    session TEXT NOT NULL,
    role TEXT NOT NULL,
    id TEXT NOT NULL,
    tree BLOB NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (session, role, id)
) WITHOUT ROWID;

-- The journal. `opened` and `closed` are ticks of one counter, so overlaps show whatever the clock does.
CREATE TABLE changes (
    id TEXT NOT NULL UNIQUE,
    session TEXT NOT NULL,
    state TEXT NOT NULL,
    at INTEGER NOT NULL,
    opened INTEGER NOT NULL,
    closed INTEGER,
    -- Whether it names the paths that it meant to change, and not all that changed meanwhile.
    exact INTEGER NOT NULL,
    -- While a call that may change anything runs: the files before it.
    tree BLOB,
    replaced_bytes INTEGER NOT NULL DEFAULT 0,
    edits BLOB NOT NULL DEFAULT x''
);
CREATE INDEX changes_by_session ON changes (session);
CREATE INDEX changes_by_end ON changes (closed);

CREATE TABLE archives (tree BLOB NOT NULL UNIQUE, version TEXT NOT NULL, sha256 TEXT NOT NULL, bytes INTEGER NOT NULL);

CREATE TABLE facts (name TEXT NOT NULL UNIQUE, value NOT NULL);
