-- Everyone enrolled so far is an approver for all projects.
ALTER TABLE people ADD COLUMN role TEXT NOT NULL DEFAULT 'approver';
ALTER TABLE people ADD COLUMN projects TEXT NOT NULL DEFAULT '[]';

-- The person who bound a chat, whose projects it never exceeds. For the chats so far the audit
-- says who that was, unless retention has removed the entry.
ALTER TABLE chats ADD COLUMN bound_by TEXT NOT NULL DEFAULT '';
UPDATE chats SET bound_by = coalesce((
    SELECT people.name FROM audit LEFT JOIN people ON people.name = audit.person AND people.created_at <= audit.at
    WHERE audit.request_seq = 0 AND audit.event = 'chat_bound' AND audit.chat = chats.place
    ORDER BY audit.id DESC LIMIT 1), '')
WHERE bound AND NOT private;

-- The admin who made a token from afar.
ALTER TABLE tokens ADD COLUMN created_by TEXT NOT NULL DEFAULT '';

-- An entry with no project is only for people with no limit.
ALTER TABLE audit ADD COLUMN project TEXT NOT NULL DEFAULT '';
UPDATE audit SET project = (SELECT project FROM requests WHERE seq = audit.request_seq)
WHERE request_seq IN (SELECT seq FROM requests WHERE project <> '');

CREATE TABLE paused_projects (
    project   TEXT PRIMARY KEY,
    paused_by TEXT NOT NULL,
    since     BIGINT NOT NULL
);

-- A limited person stops a session in one project, so a session may have a stop for each.
CREATE TABLE new_stopped_sessions (
    agent        TEXT NOT NULL,
    session      TEXT NOT NULL,
    stopped_by   TEXT NOT NULL,
    since        BIGINT NOT NULL,
    request_id   TEXT NOT NULL,
    project      TEXT NOT NULL,
    project_only BOOLEAN NOT NULL,
    PRIMARY KEY (agent, session, project)
);
INSERT INTO new_stopped_sessions SELECT agent, session, stopped_by, since, request_id, project, FALSE FROM stopped_sessions;
DROP TABLE stopped_sessions;
ALTER TABLE new_stopped_sessions RENAME TO stopped_sessions;
