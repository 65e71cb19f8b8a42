-- Who has recomputed which artifact's hash, with `verify-sha` or `pact review`.
CREATE TABLE checks (sha256 TEXT NOT NULL, agent BIGINT NOT NULL, PRIMARY KEY (sha256, agent));

CREATE TABLE verdicts (
    sha256 TEXT NOT NULL,
    -- The order among this artifact's verdicts.
    position BIGINT NOT NULL,
    -- JSON.
    verdict TEXT NOT NULL,
    PRIMARY KEY (sha256, position)
);

-- The text of each accepted artifact's record, fixed at its ACCEPT.
CREATE TABLE records (sha256 TEXT PRIMARY KEY, topic TEXT NOT NULL, record TEXT NOT NULL);

-- Which records name which files.
CREATE TABLE recorded_files (
    path TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    -- JSON: the manifest's entry.
    entry TEXT NOT NULL,
    PRIMARY KEY (path, sha256)
);

-- What each agent was last reminded to propose.
CREATE TABLE reminders (agent BIGINT PRIMARY KEY, occasion TEXT NOT NULL);
