-- The prefix of each project's task keys, and the last number that was given out under it.
CREATE TABLE task_prefixes (
    project     TEXT PRIMARY KEY,
    prefix      TEXT NOT NULL UNIQUE,
    last_number BIGINT NOT NULL
);

CREATE TABLE tasks (
    seq        {{key}},
    id         TEXT NOT NULL UNIQUE,
    project    TEXT NOT NULL,
    title      TEXT NOT NULL,
    type       TEXT NOT NULL,
    parent_id  TEXT NOT NULL,
    lifecycle  TEXT NOT NULL,
    revision   BIGINT NOT NULL,
    request_id TEXT NOT NULL UNIQUE,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    updated_by TEXT NOT NULL,
    why        {{bytes}} NOT NULL
);
CREATE INDEX tasks_by_project ON tasks (project, seq);
