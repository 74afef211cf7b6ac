-- A conversation is one person's, in one chat and topic. Of its sessions, the one with the
-- highest `chosen` is current.
CREATE TABLE chat_sessions (
    id      {{key}},
    chat_id BIGINT NOT NULL,
    topic   BIGINT NOT NULL,
    speaker BIGINT NOT NULL,
    name    TEXT NOT NULL,
    state   TEXT NOT NULL,
    title   {{bytes}} NOT NULL,
    chosen  BIGINT NOT NULL
);
CREATE INDEX chat_sessions_by_conversation ON chat_sessions (chat_id, topic, speaker, chosen);

-- A turn is kept from its message until its reply has been sent.
CREATE TABLE chat_turns (
    id         TEXT PRIMARY KEY,
    position   BIGINT NOT NULL,
    chat_id    BIGINT NOT NULL,
    topic      BIGINT NOT NULL,
    speaker    BIGINT NOT NULL,
    session_id BIGINT NOT NULL,
    thread     BIGINT NOT NULL,
    message_id BIGINT NOT NULL,
    state      TEXT NOT NULL,
    node       TEXT NOT NULL,
    token_id   TEXT NOT NULL,
    stopped    BOOLEAN NOT NULL,
    message    {{bytes}} NOT NULL,
    reply      {{bytes}} NOT NULL,
    remark     {{bytes}} NOT NULL
);
CREATE INDEX requests_of_turns ON requests (chat_id, topic, decided_at) WHERE kind = 'staged' AND agent = 'chat';

-- Updates that arrived over HTTP. The body goes once it is handled, and the row two days later.
CREATE TABLE chat_updates (
    bot         BIGINT NOT NULL,
    id          BIGINT NOT NULL,
    received_at BIGINT NOT NULL,
    overtaken   BIGINT NOT NULL,
    body        TEXT NOT NULL,
    PRIMARY KEY (bot, id)
);
CREATE INDEX chat_updates_waiting ON chat_updates (bot, id) WHERE body <> '';
CREATE INDEX chat_updates_by_age ON chat_updates (received_at);
