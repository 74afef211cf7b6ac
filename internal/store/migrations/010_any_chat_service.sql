-- Accounts, places and messages become text, and name their service: SERVICE:ID[:TOPIC].
-- Until now there was one service, so each number is given that one's name.

ALTER TABLE people ADD COLUMN accounts TEXT NOT NULL DEFAULT '[]';
UPDATE people SET accounts = '["telegram:' || telegram_id || '"]' WHERE telegram_id <> 0;
DROP INDEX people_by_telegram;
ALTER TABLE people DROP COLUMN telegram_id;

CREATE TABLE new_chats (
    place    TEXT PRIMARY KEY,
    private  BOOLEAN NOT NULL,
    title    TEXT NOT NULL,
    bound    BOOLEAN NOT NULL,
    brief    BOOLEAN NOT NULL,
    inherits BOOLEAN NOT NULL,
    projects TEXT NOT NULL,
    problem  TEXT NOT NULL,
    moved_to TEXT NOT NULL
);
INSERT INTO new_chats SELECT
    'telegram:' || chat_id || CASE topic WHEN 0 THEN '' ELSE ':' || topic END,
    chat_id > 0, title, bound, brief, inherits, projects, problem,
    CASE moved_to WHEN 0 THEN '' ELSE 'telegram:' || moved_to END
FROM chats;
DROP TABLE chats;
ALTER TABLE new_chats RENAME TO chats;

ALTER TABLE tokens ADD COLUMN place TEXT NOT NULL DEFAULT '';
UPDATE tokens SET place = 'telegram:' || chat_id || CASE topic WHEN 0 THEN '' ELSE ':' || topic END WHERE chat_id <> 0;
ALTER TABLE tokens DROP COLUMN chat_id;
ALTER TABLE tokens DROP COLUMN topic;

ALTER TABLE requests ADD COLUMN place TEXT NOT NULL DEFAULT '';
ALTER TABLE requests ADD COLUMN guest_account TEXT NOT NULL DEFAULT '';
UPDATE requests SET place = 'telegram:' || chat_id || CASE topic WHEN 0 THEN '' ELSE ':' || topic END WHERE chat_id <> 0;
UPDATE requests SET guest_account = 'telegram:' || guest WHERE guest <> 0;
DROP INDEX requests_of_turns;
ALTER TABLE requests DROP COLUMN chat_id;
ALTER TABLE requests DROP COLUMN topic;
ALTER TABLE requests DROP COLUMN guest;
CREATE INDEX requests_of_turns ON requests (place, decided_at) WHERE kind = 'staged' AND agent = 'chat';

-- chat is the place without its topic, within which a message's id is unique. A card that showed a
-- short call whole is marked so by its next edit, or by a press on its Approve button.
CREATE TABLE new_cards (
    id               {{key}},
    request_id       TEXT NOT NULL,
    place            TEXT NOT NULL,
    chat             TEXT NOT NULL,
    brief            BOOLEAN NOT NULL,
    message_id       TEXT NOT NULL,
    document_id      TEXT NOT NULL,
    whole            BOOLEAN NOT NULL,
    moved            BOOLEAN NOT NULL,
    backlog          BIGINT NOT NULL,
    wanted           BIGINT NOT NULL,
    shown            BIGINT NOT NULL,
    failure          TEXT NOT NULL,
    recheck_revision BIGINT NOT NULL DEFAULT 0
);
INSERT INTO new_cards SELECT id, request_id,
    'telegram:' || chat_id || CASE topic WHEN 0 THEN '' ELSE ':' || topic END,
    'telegram:' || chat_id, brief,
    CASE message_id WHEN 0 THEN '' ELSE CAST(message_id AS TEXT) END,
    CASE document_id WHEN 0 THEN '' ELSE CAST(document_id AS TEXT) END,
    document_id <> 0, moved, backlog, wanted, shown, failure, recheck_revision
FROM cards;
DROP TABLE cards;
ALTER TABLE new_cards RENAME TO cards;
CREATE INDEX cards_by_request ON cards (request_id);
CREATE UNIQUE INDEX cards_by_message ON cards (chat, message_id) WHERE message_id <> '';
CREATE INDEX cards_stale ON cards (id) WHERE shown < wanted AND failure = '';

ALTER TABLE chat_sessions ADD COLUMN place TEXT NOT NULL DEFAULT '';
ALTER TABLE chat_sessions ADD COLUMN account TEXT NOT NULL DEFAULT '';
UPDATE chat_sessions SET account = 'telegram:' || speaker,
    place = 'telegram:' || chat_id || CASE topic WHEN 0 THEN '' ELSE ':' || topic END;
DROP INDEX chat_sessions_by_conversation;
ALTER TABLE chat_sessions DROP COLUMN chat_id;
ALTER TABLE chat_sessions DROP COLUMN topic;
ALTER TABLE chat_sessions DROP COLUMN speaker;
CREATE INDEX chat_sessions_by_conversation ON chat_sessions (place, account, chosen);

CREATE TABLE new_chat_turns (
    id          TEXT PRIMARY KEY,
    position    BIGINT NOT NULL,
    received_at BIGINT NOT NULL,
    place       TEXT NOT NULL,
    account     TEXT NOT NULL,
    session_id  BIGINT NOT NULL,
    thread      TEXT NOT NULL,
    message_id  TEXT NOT NULL,
    state       TEXT NOT NULL,
    node        TEXT NOT NULL,
    token_id    TEXT NOT NULL,
    stopped     BOOLEAN NOT NULL,
    message     {{bytes}} NOT NULL,
    reply       {{bytes}} NOT NULL,
    remark      {{bytes}} NOT NULL
);
INSERT INTO new_chat_turns SELECT id, position, 0,
    'telegram:' || chat_id || CASE topic WHEN 0 THEN '' ELSE ':' || topic END,
    'telegram:' || speaker, session_id,
    CASE thread WHEN 0 THEN '' ELSE CAST(thread AS TEXT) END,
    CASE message_id WHEN 0 THEN '' ELSE CAST(message_id AS TEXT) END,
    state, node, token_id, stopped, message, reply, remark
FROM chat_turns;
DROP TABLE chat_turns;
ALTER TABLE new_chat_turns RENAME TO chat_turns;

-- [{"Chat":{"ID":-1,"Topic":4},"MessageID":5}] becomes [{"Chat":"telegram:-1:4","MessageID":"5"}].
UPDATE notes SET name = 'telegram.notices', value = replace(replace(replace(replace(replace(value,
    ',"Topic":0}', '}'), ',"Topic":', ':'), '},"MessageID":', '","MessageID":"'), '}', '"}'), '{"ID":', '"telegram:')
WHERE name = 'delivery.notices';
UPDATE notes SET name = 'telegram.started' WHERE name = 'started_with_bot';
