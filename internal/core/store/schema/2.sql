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

-- The search index knows a message by its chat too.
CREATE TRIGGER entry_moved AFTER UPDATE OF channel ON entries
WHEN old.kind = 'message' AND old.seq <= (SELECT seq FROM search_progress) BEGIN
    DELETE FROM search WHERE rowid BETWEEN old.timestamp << 14 AND (old.timestamp << 14) + 16383 AND entry = old.seq;
    INSERT INTO search_stale SELECT new.seq WHERE new.content IS NOT NULL AND new.seq NOT IN search_stale;
END;

-- A queue is read chat by chat, so that what a reader passes over costs it nothing.
-- The state 'ambient' is 'waiting', for an entry that was found to wake nobody.
CREATE INDEX queue_by_chat ON queue (consumer, state, channel);
CREATE INDEX queue_by_settings ON queue (consumer, refusal) WHERE state = 'unheard';
