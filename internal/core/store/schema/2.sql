-- Where each reader has got to in a daemon's event stream. A reader is a daemon
-- and a set of access settings, so that none moves past what another would keep.
CREATE TABLE streams (
    account  INTEGER NOT NULL,
    reader   TEXT NOT NULL,
    daemon   TEXT NOT NULL,
    last_id  TEXT NOT NULL,
    numbered INTEGER,          -- whether events have ids; NULL until one has come
    seen_at  INTEGER NOT NULL,
    PRIMARY KEY (account, reader)
) WITHOUT ROWID;

-- Messages that were read but can't be admitted or dropped yet. No agent can reach them.
CREATE TABLE undecided (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    account      INTEGER NOT NULL,
    reader       TEXT NOT NULL,
    channel      TEXT NOT NULL,
    author       TEXT NOT NULL,
    timestamp    INTEGER NOT NULL,
    kind         TEXT NOT NULL,
    unidentified INTEGER NOT NULL, -- set if the author may be a stranger
    bytes        INTEGER NOT NULL,
    expires_at   INTEGER NOT NULL,
    envelope     TEXT NOT NULL
);
CREATE UNIQUE INDEX undecided_identity ON undecided (author, channel, timestamp, kind, account, reader);
CREATE INDEX undecided_sizes ON undecided (account, reader, author, bytes) WHERE unidentified;
CREATE INDEX undecided_expiring ON undecided (expires_at);

CREATE TRIGGER entry_erased_undecided AFTER UPDATE OF content ON entries
WHEN old.content IS NOT NULL AND new.content IS NULL BEGIN
    DELETE FROM undecided
    WHERE author = old.author AND channel = old.channel AND timestamp = old.timestamp AND kind = old.kind AND account = old.account;
END;

-- Sends to numbers whose UUID is not known yet.
CREATE INDEX sends_by_number ON sends (account, channel) WHERE channel GLOB '+*';

CREATE INDEX queue_unheard ON queue (seq) WHERE state = 'unheard';

-- When a row was written, in microseconds, and when a pause began. A seq or an id stays ahead once the clock has been fast.
ALTER TABLE entries ADD COLUMN arrived INTEGER;
ALTER TABLE sends ADD COLUMN began INTEGER;
ALTER TABLE accounts ADD COLUMN paused_at INTEGER NOT NULL DEFAULT 0;

-- Each of these is in order of arrival, and those with a condition step over no markers.
DROP INDEX entries_by_chat;
CREATE INDEX entries_by_chat ON entries (channel) WHERE content IS NOT NULL;
CREATE INDEX entries_with_content ON entries (seq) WHERE content IS NOT NULL;
CREATE INDEX entries_disappearing ON entries (expires_at) WHERE expires_at IS NOT NULL AND content IS NOT NULL;
CREATE INDEX entries_by_author ON entries (author);
CREATE INDEX entries_by_number ON entries (channel) WHERE channel GLOB '+*';
CREATE INDEX entries_by_quote ON entries (content ->> '$.quote.timestamp') WHERE instr(content, '"quote":');
CREATE INDEX sends_by_chat ON sends (channel);
CREATE INDEX sends_unknown ON sends (channel, verb) WHERE status = 'unknown';

-- The search index is filled anew, with each message's seq as its rowid.
DROP TRIGGER entry_changed;
DROP TABLE search;
CREATE VIRTUAL TABLE search USING fts5 (words, place, tokenize = ascii, columnsize = 0);
INSERT INTO search (search, rank) VALUES ('secure-delete', 1);
UPDATE search_progress SET seq = 0;
DELETE FROM search_stale;

CREATE TRIGGER entry_changed AFTER UPDATE OF content, author, channel ON entries
WHEN old.kind = 'message' AND old.seq <= (SELECT seq FROM search_progress)
    AND (old.content IS NOT new.content OR old.author != new.author OR old.channel != new.channel) BEGIN
    DELETE FROM search WHERE rowid = old.seq;
    INSERT INTO search_stale SELECT new.seq WHERE new.content IS NOT NULL AND new.seq NOT IN search_stale;
END;

-- A queue is read chat by chat, so that what a reader passes over costs it nothing.
-- The state 'ambient' is 'waiting', for an entry that was found to wake nobody.
CREATE INDEX queue_by_chat ON queue (consumer, state, channel);
CREATE INDEX queue_by_settings ON queue (consumer, refusal) WHERE state = 'unheard';

-- Version 1 left copies of rows in the unused space of its pages, which one last pass clears.
UPDATE wiping SET page = 1, passes = passes > 0 OR EXISTS (SELECT 1 FROM accounts);

-- What an operator or an owner has stored about a chat. A row stays when it is
-- emptied, so that other processes see that by its revision.
CREATE TABLE overrides (
    account     INTEGER NOT NULL,
    address     TEXT NOT NULL, -- a chat, a number whose owner is unknown, or '*'
    mode        TEXT NOT NULL,
    muted_until INTEGER NOT NULL,
    guest_until INTEGER NOT NULL,
    revision    INTEGER NOT NULL, -- counted with those of chats
    PRIMARY KEY (account, address)
) WITHOUT ROWID;

-- The latest decisions on who is heard and what wakes the agent. They hold no text.
CREATE TABLE decisions (
    account INTEGER NOT NULL,
    channel TEXT NOT NULL,
    author  TEXT NOT NULL,
    hearing TEXT NOT NULL,
    waking  TEXT NOT NULL,
    at      INTEGER NOT NULL, -- in microseconds
    heard   INTEGER NOT NULL,
    woke    INTEGER NOT NULL,
    PRIMARY KEY (account, channel, author, hearing, waking)
) WITHOUT ROWID;

-- The turns that an agent and one sender have lately taken. Times are in microseconds.
CREATE TABLE rounds (
    account INTEGER NOT NULL,
    channel TEXT NOT NULL,
    sender  TEXT NOT NULL,
    count   INTEGER NOT NULL,
    sent    INTEGER NOT NULL,
    first   INTEGER NOT NULL,
    counted INTEGER NOT NULL,
    heard   INTEGER NOT NULL,
    PRIMARY KEY (account, channel)
) WITHOUT ROWID;
CREATE INDEX entries_withheld ON entries (channel) WHERE kind = 'withheld';
