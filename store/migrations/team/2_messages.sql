-- Rows are never changed. `source` is a bridge's own id for a message, so a duplicate is stored once.
CREATE TABLE messages (
    id BIGINT PRIMARY KEY,
    at BIGINT NOT NULL,
    channel TEXT NOT NULL,
    origin TEXT NOT NULL,
    source TEXT UNIQUE,
    sender TEXT NOT NULL,
    sender_id BIGINT NOT NULL,
    topic TEXT NOT NULL,
    envelope TEXT NOT NULL,
    original TEXT
);
CREATE INDEX messages_by_topic ON messages (topic, id);

CREATE TABLE withdrawals (message BIGINT PRIMARY KEY, correction BIGINT NOT NULL);

CREATE TABLE deliveries (
    recipient TEXT NOT NULL,
    message BIGINT NOT NULL,
    state TEXT NOT NULL,
    urgency BIGINT NOT NULL,
    PRIMARY KEY (message, recipient)
);
CREATE INDEX deliveries_by_state ON deliveries (recipient, state, urgency, message);

-- Answers that are owed: the newest from each agent to each other on a topic.
CREATE TABLE debts (
    topic TEXT NOT NULL,
    debtor TEXT NOT NULL,
    creditor TEXT NOT NULL,
    message BIGINT NOT NULL,
    since BIGINT NOT NULL,
    reminded BIGINT NOT NULL,
    PRIMARY KEY (topic, debtor, creditor)
);

CREATE TABLE topics (name TEXT PRIMARY KEY, active BIGINT NOT NULL, changed BIGINT NOT NULL, state TEXT NOT NULL);
CREATE INDEX topics_by_activity ON topics (active, changed);

CREATE TABLE wakes (agent TEXT NOT NULL, at BIGINT NOT NULL);

CREATE TABLE plans (agent TEXT PRIMARY KEY, at BIGINT NOT NULL, plan TEXT NOT NULL);

CREATE TABLE budgets (agent TEXT PRIMARY KEY, figures TEXT NOT NULL);

-- Instances on the far side of a ping-pong folder.
CREATE TABLE peers (name TEXT PRIMARY KEY, folder TEXT NOT NULL);

-- How far each bridge has got, and what it has already done or reported.
CREATE TABLE marks (name TEXT PRIMARY KEY, value TEXT NOT NULL);
