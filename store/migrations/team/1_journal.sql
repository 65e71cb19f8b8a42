-- `hash` is the SHA-256 of the previous row's hash, a newline, and `entry`.
CREATE TABLE journal (seq BIGINT PRIMARY KEY, entry TEXT NOT NULL, hash TEXT NOT NULL);

CREATE TRIGGER journal_no_update BEFORE UPDATE ON journal
BEGIN SELECT RAISE(ABORT, 'the journal is append-only: use pact journal amend'); END;

CREATE TRIGGER journal_no_delete BEFORE DELETE ON journal
BEGIN SELECT RAISE(ABORT, 'the journal is append-only: use pact journal amend'); END;

-- REPLACE deletes a row without firing the delete trigger.
CREATE TRIGGER journal_only_at_end BEFORE INSERT ON journal
WHEN NEW.seq IS NOT (SELECT COALESCE(MAX(seq), 0) + 1 FROM journal)
BEGIN SELECT RAISE(ABORT, 'the journal is append-only: use pact journal add'); END;

-- What the entries add up to. With no primary key, these two belong to this store alone.
CREATE TABLE findings (
    number BIGINT UNIQUE,
    class TEXT,
    status TEXT,
    at BIGINT,
    -- JSON: the entries that amend it.
    amendments TEXT,
    UNIQUE (class, status, at, number)
);
CREATE TABLE journal_summary (summary TEXT);
