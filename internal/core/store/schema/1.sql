-- Times are Unix milliseconds. A seq, and the id of a send, is the time of
-- writing in microseconds, raised where needed to be unique and increasing.

CREATE TABLE accounts (
    id           INTEGER PRIMARY KEY,
    number       TEXT UNIQUE,                -- NULL until a single-account daemon gives it away
    uuid         TEXT NOT NULL DEFAULT '',
    revision     INTEGER NOT NULL DEFAULT 0, -- of its newest row in chats
    entries      INTEGER NOT NULL DEFAULT 0, -- how many have content
    paused_until INTEGER NOT NULL DEFAULT 0  -- by Signal's rate limit
);

-- The account that was last found behind a daemon.
CREATE TABLE daemons (
    name    TEXT PRIMARY KEY,
    account INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE chats (
    account  INTEGER NOT NULL,
    channel  TEXT NOT NULL,
    name     TEXT NOT NULL,
    number   TEXT NOT NULL,
    timer    INTEGER,
    speakers TEXT NOT NULL, -- UUIDs, separated by spaces
    revision INTEGER NOT NULL,
    PRIMARY KEY (account, channel)
) WITHOUT ROWID;
CREATE INDEX chats_by_revision ON chats (account, revision);

-- The log. A row without content is a marker: it keeps a slower process, or a
-- repeated envelope, from storing what was erased.
CREATE TABLE entries (
    seq              INTEGER PRIMARY KEY,
    account          INTEGER NOT NULL,
    channel          TEXT NOT NULL,
    author           TEXT NOT NULL,
    timestamp        INTEGER NOT NULL,
    kind             TEXT NOT NULL,
    origin           INTEGER NOT NULL,
    target_author    TEXT NOT NULL,
    target_timestamp INTEGER NOT NULL,
    deliverable      INTEGER NOT NULL,           -- whether consumers get it
    seen             INTEGER NOT NULL,           -- by some agent
    receipted        INTEGER NOT NULL DEFAULT 0,
    expires_in       INTEGER NOT NULL,           -- seconds after it is seen; 0 is never
    expires_at       INTEGER,                    -- when the content goes, or the marker
    content          TEXT
);
CREATE UNIQUE INDEX entries_identity ON entries (timestamp, author, channel, kind, account);
CREATE INDEX entries_by_chat ON entries (channel, timestamp);
CREATE INDEX entries_by_target ON entries (target_timestamp) WHERE target_timestamp != 0;
CREATE INDEX entries_expiring ON entries (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE consumers (
    id        INTEGER PRIMARY KEY,
    account   INTEGER NOT NULL,
    name      TEXT NOT NULL,
    last_seen INTEGER NOT NULL,
    process   TEXT -- set for one that ends with that process
);

-- What each consumer has yet to accept. A state is 'waiting', 'aside',
-- 'unheard' (under the settings that refusal stands for) or, for
-- a host that acknowledges nothing, 'announced', 'passed' or 'counted'.
CREATE TABLE queue (
    consumer INTEGER NOT NULL,
    seq      INTEGER NOT NULL,
    channel  TEXT NOT NULL,
    state    TEXT NOT NULL DEFAULT 'waiting',
    attempts INTEGER NOT NULL DEFAULT 0,
    refusal  TEXT NOT NULL DEFAULT '',
    lease    TEXT,
    listener TEXT, -- whose end frees the lease
    lapses   INTEGER,
    PRIMARY KEY (consumer, seq)
) WITHOUT ROWID;
CREATE INDEX queue_by_lease ON queue (lease) WHERE lease IS NOT NULL;

-- Running processes, and the hosts connected to them. A process lives for as
-- long as it holds the lock on its file.
CREATE TABLE processes (
    id        TEXT PRIMARY KEY,
    account   INTEGER NOT NULL,
    pid       INTEGER NOT NULL,
    receiving INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE listeners (
    id       TEXT PRIMARY KEY,
    process  TEXT NOT NULL,
    consumer INTEGER NOT NULL,
    pushing  INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE sends (
    id      INTEGER PRIMARY KEY,
    account INTEGER NOT NULL,
    channel TEXT NOT NULL, -- or the address, while its owner is unknown
    address TEXT NOT NULL,
    verb    TEXT NOT NULL,
    key     TEXT,          -- hash of the idempotency key
    digest  TEXT,          -- hash of the key and the content
    process TEXT NOT NULL,
    status  TEXT NOT NULL,
    outcome TEXT,
    agent   TEXT NOT NULL,
    due     INTEGER NOT NULL -- when it was scheduled for, or 0
);
CREATE INDEX sends_by_key ON sends (key) WHERE key IS NOT NULL;
CREATE INDEX sends_pending ON sends (process) WHERE status = 'pending';

-- How far each message of a send has got with each person: -1 is missed, 0 sent, 1 delivered, 2 read.
CREATE TABLE deliveries (
    account   INTEGER NOT NULL,
    timestamp INTEGER NOT NULL,
    person    TEXT NOT NULL,
    send      INTEGER, -- NULL for a receipt that came before its send had ended
    level     INTEGER NOT NULL,
    PRIMARY KEY (account, timestamp, person)
) WITHOUT ROWID;
CREATE INDEX deliveries_by_send ON deliveries (send);
CREATE TRIGGER send_removed AFTER DELETE ON sends BEGIN
    DELETE FROM deliveries WHERE send = old.id;
END;

-- The ledger: questions, approvals and schedules, as JSON.
CREATE TABLE records (
    account INTEGER NOT NULL,
    book    TEXT NOT NULL,
    key     TEXT NOT NULL,
    channel TEXT NOT NULL,
    due     INTEGER NOT NULL, -- when it next needs attention, or 0
    value   TEXT NOT NULL,
    UNIQUE (account, book, key)
);

CREATE TABLE counters (
    account INTEGER NOT NULL,
    kind    TEXT NOT NULL,
    reason  TEXT NOT NULL,
    count   INTEGER NOT NULL,
    last_at INTEGER NOT NULL,
    PRIMARY KEY (account, kind, reason)
) WITHOUT ROWID;

CREATE TABLE tokens (
    name      TEXT PRIMARY KEY,
    hash      BLOB NOT NULL,
    channels  TEXT NOT NULL, -- a JSON list of patterns
    read_only INTEGER NOT NULL,
    created   INTEGER NOT NULL
) WITHOUT ROWID;

-- The search index is filled in the background, up to search_progress.seq. A
-- rowid is a message's timestamp with 14 more bits, so that matches come in order.
CREATE VIRTUAL TABLE search USING fts5 (words, place, entry UNINDEXED, tokenize = ascii, columnsize = 0);
INSERT INTO search (search, rank) VALUES ('secure-delete', 1);
CREATE TABLE search_progress (seq INTEGER NOT NULL);
INSERT INTO search_progress VALUES (0);
CREATE TABLE search_stale (seq INTEGER PRIMARY KEY);

-- How many passes over the file erasures still need, and the page that the current one has reached.
CREATE TABLE wiping (passes INTEGER NOT NULL, page INTEGER NOT NULL);
INSERT INTO wiping VALUES (0, 1);

CREATE TRIGGER entry_changed AFTER UPDATE OF content, author ON entries
WHEN old.kind = 'message' AND old.seq <= (SELECT seq FROM search_progress)
    AND (old.content IS NOT new.content OR old.author != new.author) BEGIN
    DELETE FROM search WHERE rowid BETWEEN old.timestamp << 14 AND (old.timestamp << 14) + 16383 AND entry = old.seq;
    INSERT INTO search_stale SELECT new.seq WHERE new.content IS NOT NULL AND new.seq NOT IN search_stale;
END;

CREATE TRIGGER entry_erased AFTER UPDATE OF content ON entries
WHEN old.content IS NOT NULL AND new.content IS NULL BEGIN
    UPDATE accounts SET entries = entries - 1 WHERE id = old.account;
    DELETE FROM queue WHERE consumer IN (SELECT id FROM consumers) AND seq = old.seq;
END;
