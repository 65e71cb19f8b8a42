-- `key` is `path` in the one spelling that the file system gives all its forms.
CREATE TABLE leases (
    key TEXT,
    tree TEXT,
    agent INTEGER,
    kind TEXT,
    glob TEXT,
    unit TEXT,
    path TEXT,
    since INTEGER,
    ttl INTEGER,
    reason TEXT,
    git_index TEXT,
    PRIMARY KEY (key, tree, agent, kind, glob, unit)
) WITHOUT ROWID;

CREATE INDEX leases_by_agent ON leases (agent, kind, ttl);

CREATE TABLE work (
    key TEXT,
    tree TEXT,
    agent INTEGER,
    path TEXT,
    at INTEGER,
    stamp TEXT,
    sha TEXT,
    title TEXT,
    PRIMARY KEY (key, tree, agent)
) WITHOUT ROWID;

CREATE TABLE versions (
    key TEXT,
    tree TEXT,
    number INTEGER,
    origin TEXT,
    agent TEXT,
    at INTEGER,
    stamp TEXT,
    sha TEXT,
    executable INTEGER,
    PRIMARY KEY (key, tree, number)
) WITHOUT ROWID;

CREATE TABLE waits (agent INTEGER, path TEXT, tree TEXT, since INTEGER);

-- The team's claims as last copied here. One that is no longer among the leases has ended here.
CREATE TABLE mirrored (claim TEXT);
