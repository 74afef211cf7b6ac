-- One text for both databases: {{key}} and {{bytes}} are the only differences. Times are
-- microseconds since 1970, and 0 for none. Lists are JSON.

-- The one row that every writer locks first.
CREATE TABLE gate (
    directory_version BIGINT NOT NULL,
    fingerprint_key   TEXT NOT NULL,
    paused_by         TEXT NOT NULL,
    paused_at         BIGINT NOT NULL,
    leader            TEXT NOT NULL
);
INSERT INTO gate VALUES (1, '{{secret}}', '', 0, '');

CREATE TABLE nodes (
    id         TEXT PRIMARY KEY,
    place      TEXT NOT NULL,
    watching   TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE people (
    name        TEXT PRIMARY KEY,
    telegram_id BIGINT NOT NULL,
    group_names TEXT NOT NULL,
    here        BOOLEAN NOT NULL,
    created_at  BIGINT NOT NULL
);
CREATE UNIQUE INDEX people_by_telegram ON people (telegram_id) WHERE telegram_id <> 0;

CREATE TABLE chats (
    chat_id  BIGINT NOT NULL,
    topic    BIGINT NOT NULL,
    title    TEXT NOT NULL,
    bound    BOOLEAN NOT NULL,
    brief    BOOLEAN NOT NULL,
    inherits BOOLEAN NOT NULL,
    projects TEXT NOT NULL,
    problem  TEXT NOT NULL,
    moved_to BIGINT NOT NULL,
    PRIMARY KEY (chat_id, topic)
);

CREATE TABLE tokens (
    id         TEXT PRIMARY KEY,
    hash       TEXT NOT NULL UNIQUE,
    agent      TEXT NOT NULL,
    person     TEXT NOT NULL,
    owner      TEXT NOT NULL,
    host       BOOLEAN NOT NULL,
    guests     BOOLEAN NOT NULL,
    chat_id    BIGINT NOT NULL,
    topic      BIGINT NOT NULL,
    session    TEXT NOT NULL,
    node       TEXT NOT NULL,
    projects   TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE stopped_sessions (
    agent      TEXT NOT NULL,
    session    TEXT NOT NULL,
    stopped_by TEXT NOT NULL,
    since      BIGINT NOT NULL,
    PRIMARY KEY (agent, session)
);

CREATE TABLE requests (
    seq                {{key}},
    id                 TEXT NOT NULL UNIQUE,
    kind               TEXT NOT NULL,
    created_at         BIGINT NOT NULL,
    expires_at         BIGINT NOT NULL,
    agent              TEXT NOT NULL,
    token_id           TEXT NOT NULL,
    tool               TEXT NOT NULL,
    project            TEXT NOT NULL,
    session            TEXT NOT NULL,
    cwd                TEXT NOT NULL,
    initiator          TEXT NOT NULL,
    chat_id            BIGINT NOT NULL,
    topic              BIGINT NOT NULL,
    guest              BIGINT NOT NULL,
    facts              TEXT NOT NULL,
    premise            TEXT NOT NULL,
    held_by            TEXT NOT NULL,
    runner             TEXT NOT NULL,
    caller_nodes       TEXT NOT NULL,
    fingerprint        TEXT NOT NULL,
    scope_kind         TEXT NOT NULL,
    scope_key          TEXT NOT NULL,
    idempotency_key    TEXT NOT NULL,
    body_fingerprint   TEXT NOT NULL,
    call_identity      TEXT NOT NULL,
    annotations        TEXT NOT NULL,
    hook_stage         TEXT NOT NULL,
    hook_id            TEXT NOT NULL,
    hook_args          TEXT NOT NULL,
    hook_root          TEXT NOT NULL,
    requirements       TEXT NOT NULL,
    deciding_rules     TEXT NOT NULL,
    notes              TEXT NOT NULL,
    status             TEXT NOT NULL,
    outcome            TEXT NOT NULL,
    due_at             BIGINT NOT NULL,
    reason             TEXT NOT NULL,
    detail             TEXT NOT NULL,
    votes              TEXT NOT NULL,
    decision           TEXT NOT NULL,
    decided_at         BIGINT NOT NULL,
    decided_by         TEXT NOT NULL,
    decided_by_actor   TEXT NOT NULL,
    decided_by_surface TEXT NOT NULL,
    grant_id           TEXT NOT NULL,
    claim_key          TEXT NOT NULL,
    claimed_at         BIGINT NOT NULL,
    routed             BOOLEAN NOT NULL,
    seen               BOOLEAN NOT NULL,
    tap_again          BOOLEAN NOT NULL,
    masked             BIGINT NOT NULL,
    -- Free text is kept as bytes, because PostgreSQL's TEXT cannot hold U+0000.
    comment            {{bytes}} NOT NULL,
    result             {{bytes}} NOT NULL,
    summary            {{bytes}} NOT NULL,
    args               TEXT NOT NULL,
    payload            TEXT NOT NULL
);
CREATE INDEX requests_due ON requests (due_at) WHERE due_at <> 0;
CREATE INDEX requests_pending ON requests (agent) WHERE status = 'pending';
CREATE INDEX requests_confirmed ON requests (seq) WHERE kind = 'staged' AND status = 'approved' AND outcome = '';
CREATE UNIQUE INDEX requests_by_key ON requests (agent, idempotency_key) WHERE idempotency_key <> '';

CREATE TABLE cards (
    id          {{key}},
    request_id  TEXT NOT NULL,
    chat_id     BIGINT NOT NULL,
    topic       BIGINT NOT NULL,
    brief       BOOLEAN NOT NULL,
    message_id  BIGINT NOT NULL,
    document_id BIGINT NOT NULL,
    moved       BOOLEAN NOT NULL,
    backlog     BIGINT NOT NULL,
    wanted      BIGINT NOT NULL,
    shown       BIGINT NOT NULL,
    failure     TEXT NOT NULL
);
CREATE INDEX cards_by_request ON cards (request_id);
CREATE UNIQUE INDEX cards_by_message ON cards (chat_id, message_id) WHERE message_id <> 0;
CREATE INDEX cards_stale ON cards (id) WHERE shown < wanted AND failure = '';

CREATE TABLE grants (
    id         TEXT PRIMARY KEY,
    person     TEXT NOT NULL,
    agent      TEXT NOT NULL,
    project    TEXT NOT NULL,
    tool       TEXT NOT NULL,
    scope_kind TEXT NOT NULL,
    scope_key  TEXT NOT NULL,
    initiator  TEXT NOT NULL,
    rules      TEXT NOT NULL,
    command    {{bytes}} NOT NULL,
    cwd        TEXT NOT NULL,
    request_id TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX grants_by_call ON grants (agent, tool, scope_key);

CREATE TABLE audit (
    id          {{key}},
    at          BIGINT NOT NULL,
    event       TEXT NOT NULL,
    request_id  TEXT NOT NULL,
    agent       TEXT NOT NULL,
    tool        TEXT NOT NULL,
    decision    TEXT NOT NULL,
    reason      TEXT NOT NULL,
    person      TEXT NOT NULL,
    actor       TEXT NOT NULL,
    surface     TEXT NOT NULL,
    chat        TEXT NOT NULL,
    detail      {{bytes}} NOT NULL,
    request_seq BIGINT NOT NULL
);
CREATE INDEX audit_by_request ON audit (request_seq, id);

-- Short-lived facts: pairing codes, wrong guesses, recent denials, and chat updates already handled.
CREATE TABLE tickets (
    kind       TEXT NOT NULL,
    name       TEXT NOT NULL,
    value      TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (kind, name)
);
CREATE INDEX tickets_by_expiry ON tickets (expires_at);

-- What one part of the gate leaves for another process to read, such as the bot's name.
CREATE TABLE notes (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
