CREATE SCHEMA IF NOT EXISTS pact;

CREATE TABLE IF NOT EXISTS pact.teams (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    -- Any role may listen on any channel, so the name of a team's channel is its secret.
    channel text NOT NULL DEFAULT 'pact_' || replace(gen_random_uuid()::text, '-', ''),
    -- The number of migrations that its rows have been through.
    format integer NOT NULL,
    -- The number of its last commit. A writer locks this row.
    version bigint NOT NULL DEFAULT 0
);

-- Commits are numbered by time, so one that a restore from a backup took away does not come again.
CREATE TABLE IF NOT EXISTS pact.commits (team integer REFERENCES pact.teams, version bigint, PRIMARY KEY (team, version));

CREATE TABLE IF NOT EXISTS pact.rows (
    team integer NOT NULL REFERENCES pact.teams,
    "table" text NOT NULL,
    key text NOT NULL,
    -- A deleted row has none. It is json, since jsonb cannot hold a NUL.
    data json,
    version bigint NOT NULL,
    PRIMARY KEY (team, "table", key)
);
CREATE INDEX IF NOT EXISTS rows_by_version ON pact.rows (team, version);

CREATE OR REPLACE FUNCTION pact.refuse() RETURNS trigger LANGUAGE plpgsql AS
$$ BEGIN RAISE 'the journal is append-only: use pact journal amend'; END $$;

CREATE OR REPLACE TRIGGER journal_append_only BEFORE UPDATE OR DELETE ON pact.rows
FOR EACH ROW WHEN (OLD."table" = 'journal') EXECUTE FUNCTION pact.refuse();

CREATE OR REPLACE TRIGGER journal_never_emptied BEFORE TRUNCATE ON pact.rows EXECUTE FUNCTION pact.refuse();
