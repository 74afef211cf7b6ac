-- The audit's hash chain. See docs/audit.md. The entries so far are sealed by seal.go, in the same
-- transaction, once every migration has been applied.

-- What stands in for the entries that retention has removed.
CREATE TABLE audit_removed (
    first_id {{key}},
    last_id  BIGINT NOT NULL,
    latest   BIGINT NOT NULL,
    hash     {{bytes}} NOT NULL
);

-- Where the chain ends. Writers read it with their lock.
ALTER TABLE gate ADD COLUMN audit_chain {{bytes}} NOT NULL DEFAULT '';

-- The table is made anew so that its new columns have no defaults. An older gate that is still
-- running then fails to add an entry, where it would add one outside the chain.
CREATE TABLE new_audit (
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
    request_seq BIGINT NOT NULL,
    project     TEXT NOT NULL,
    found       {{bytes}} NOT NULL,
    shown       {{bytes}} NOT NULL,
    decided     {{bytes}} NOT NULL,
    ended       {{bytes}} NOT NULL,
    settled     BOOLEAN NOT NULL,
    gaps        {{bytes}} NOT NULL,
    hash        {{bytes}} NOT NULL
);
INSERT INTO new_audit SELECT id, at, event, request_id, agent, tool, decision, reason, person, actor, surface, chat, detail,
    request_seq, project, '', '', '', '', FALSE, '', '' FROM audit;
DROP TABLE audit;
ALTER TABLE new_audit RENAME TO audit;
CREATE INDEX audit_by_request ON audit (request_seq, id);
CREATE INDEX audit_related ON audit (event, id) WHERE event IN ('paused', 'resumed', 'grant_revoked', 'session_resumed');
