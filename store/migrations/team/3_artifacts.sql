CREATE TABLE artifacts (
    sha256 TEXT PRIMARY KEY,
    -- The order of proposal. Clocks cannot give it, since a team has several.
    position BIGINT NOT NULL UNIQUE,
    topic TEXT NOT NULL,
    -- The proposer's session, whose later proposals stack on this one.
    family BIGINT NOT NULL,
    proposed BIGINT NOT NULL,
    -- The later proposal on the topic that took its place.
    replaced_by TEXT,
    manifest TEXT NOT NULL,
    -- JSON: the proposer, the authors and the reviewer.
    people TEXT NOT NULL,
    -- JSON.
    receipt TEXT NOT NULL
);
CREATE INDEX artifacts_by_topic ON artifacts (topic, position);
CREATE INDEX artifacts_by_family ON artifacts (family, position);

-- Both sides of each file of each artifact, as git would store them.
CREATE TABLE frozen (
    sha256 TEXT PRIMARY KEY,
    -- When a proposal last held them.
    proposed BIGINT NOT NULL,
    bytes BLOB NOT NULL
);
CREATE INDEX frozen_by_age ON frozen (proposed);
