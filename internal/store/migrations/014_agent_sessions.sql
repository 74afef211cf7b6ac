-- Someone who is neither here nor away has never said which.
ALTER TABLE people ADD COLUMN away BOOLEAN NOT NULL DEFAULT FALSE;

-- A finished agent's wait for a reply is for its owner alone to read.
ALTER TABLE requests ADD COLUMN private_to TEXT NOT NULL DEFAULT '';

-- What the hooks of coding agents last said of their sessions.
CREATE TABLE agent_sessions (
    id              TEXT PRIMARY KEY,
    agent           TEXT NOT NULL,
    session         TEXT NOT NULL,
    token_id        TEXT NOT NULL,
    program         TEXT NOT NULL,
    project         TEXT NOT NULL,
    branch          TEXT NOT NULL,
    owner           TEXT NOT NULL,
    state           TEXT NOT NULL,
    since           BIGINT NOT NULL,
    heard_at        BIGINT NOT NULL,
    turn_started_at BIGINT NOT NULL,
    question_id     TEXT NOT NULL,
    told            TEXT NOT NULL,
    told_halted     BOOLEAN NOT NULL
);
CREATE INDEX agent_sessions_by_agent ON agent_sessions (agent, heard_at);

-- What agents told one person. Nobody else may read it, so it is not in the audit.
CREATE TABLE notices (
    seq              {{key}},
    created_at       BIGINT NOT NULL,
    kind             TEXT NOT NULL,
    person           TEXT NOT NULL,
    agent            TEXT NOT NULL,
    session          TEXT NOT NULL,
    origin           TEXT NOT NULL,
    project          TEXT NOT NULL,
    body             {{bytes}} NOT NULL,
    chats            BIGINT NOT NULL,
    idempotency_key  TEXT NOT NULL,
    body_fingerprint TEXT NOT NULL
);
CREATE INDEX notices_by_agent ON notices (agent, seq);
CREATE INDEX notices_by_person ON notices (person, seq);
