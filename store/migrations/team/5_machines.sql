-- These tables are used only while the team's state is on a server. There, as for all others, a
-- table with a primary key is shared, and one without belongs to this copy.

CREATE TABLE members (
    id BIGINT PRIMARY KEY,
    host TEXT NOT NULL,
    name TEXT NOT NULL,
    parent BIGINT,
    harness TEXT NOT NULL,
    vendor TEXT,
    role TEXT NOT NULL,
    presence TEXT NOT NULL,
    started BIGINT NOT NULL,
    seen BIGINT NOT NULL
);

-- A claim's own row has an empty path.
CREATE TABLE claims (
    unit TEXT NOT NULL,
    path TEXT NOT NULL,
    glob TEXT NOT NULL,
    since BIGINT NOT NULL,
    agent BIGINT NOT NULL,
    reason TEXT NOT NULL,
    host TEXT NOT NULL,
    PRIMARY KEY (unit, path, glob, since)
);

-- Which team this is a copy of, up to which commit, and how far the server's clock is ahead.
CREATE TABLE link (team TEXT NOT NULL, version BIGINT NOT NULL, clock BIGINT NOT NULL);

CREATE TABLE unsent_rows (name TEXT NOT NULL, key TEXT NOT NULL);

CREATE TABLE unsent_findings (entry TEXT NOT NULL, after BIGINT NOT NULL);

-- What this store held before it joined, until the server has it.
CREATE TABLE inherited (name TEXT NOT NULL, data TEXT NOT NULL);
