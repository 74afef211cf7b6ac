-- Messages for chats that are not cards, until they are sent. The body is JSON.
CREATE TABLE outbox (
    seq        {{key}},
    id         TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    service    TEXT NOT NULL,
    place      TEXT NOT NULL,
    body       TEXT NOT NULL
);

-- Set on every card of a request when the time for its one reminder has come.
ALTER TABLE cards ADD COLUMN reminded BOOLEAN NOT NULL DEFAULT FALSE;

-- The places that are owed a summary, or have had one. One is owed while first_missed is not 0.
CREATE TABLE summaries (
    place         TEXT PRIMARY KEY,
    first_missed  BIGINT NOT NULL,
    last_missed   BIGINT NOT NULL,
    covered_until BIGINT NOT NULL,
    made_at       BIGINT NOT NULL
);
