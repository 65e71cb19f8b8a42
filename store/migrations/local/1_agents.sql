CREATE TABLE agents (
    id INTEGER PRIMARY KEY,
    name TEXT,
    parent INTEGER,
    harness TEXT,
    session TEXT,
    vendor TEXT,
    pinned INTEGER,
    role TEXT,
    process TEXT,
    transcript TEXT,
    started INTEGER,
    seen INTEGER,
    presence TEXT,
    notified INTEGER,
    context_window INTEGER,
    host TEXT
);

CREATE INDEX agents_here ON agents (parent) WHERE presence!='ended';

-- The ids of sessions that continue an agent, as after `/clear`.
CREATE TABLE aliases (id INTEGER PRIMARY KEY, agent INTEGER);

CREATE TABLE calls (
    agent INTEGER,
    id TEXT,
    kind TEXT,
    tree TEXT,
    started INTEGER,
    finished INTEGER,
    pact TEXT,
    watch TEXT,
    PRIMARY KEY (agent, id)
) WITHOUT ROWID;

CREATE TABLE notices (agent INTEGER, text TEXT);

CREATE TABLE log (id INTEGER PRIMARY KEY, at INTEGER, agent TEXT, action TEXT, subject TEXT, detail TEXT);
CREATE INDEX log_by_subject ON log (subject);

-- When the hook last saw each of a harness's tools, for `pact doctor`.
CREATE TABLE heard (harness TEXT, tool TEXT, kind TEXT, at INTEGER, PRIMARY KEY (harness, tool)) WITHOUT ROWID;
