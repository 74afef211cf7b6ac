-- The [callbacks.NAME] sections that nodes were started with, less their addresses and secrets. They
-- outlast their nodes, so that a command which ends a request while no gate runs still stores its callbacks.
CREATE TABLE receivers (
    node     TEXT NOT NULL,
    name     TEXT NOT NULL,
    agents   TEXT NOT NULL,
    projects TEXT NOT NULL,
    PRIMARY KEY (node, name)
);

-- The messages that receivers are owed, until each is delivered or given up.
CREATE TABLE callbacks (
    seq        {{key}},
    id         TEXT NOT NULL,
    receiver   TEXT NOT NULL,
    request_id TEXT NOT NULL,
    agent      TEXT NOT NULL,
    project    TEXT NOT NULL,
    type       TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    next_at    BIGINT NOT NULL,
    sender     TEXT NOT NULL,
    failures   BIGINT NOT NULL,
    failed_at  BIGINT NOT NULL,
    failure    TEXT NOT NULL,
    body       {{bytes}} NOT NULL
);
CREATE INDEX callbacks_due ON callbacks (receiver, agent, next_at, seq);
CREATE INDEX callbacks_by_age ON callbacks (receiver, created_at) WHERE failed_at <> 0;
CREATE INDEX callbacks_failed ON callbacks (receiver, failed_at) WHERE failed_at <> 0;
CREATE INDEX callbacks_by_request ON callbacks (request_id);
CREATE INDEX callbacks_by_sender ON callbacks (sender) WHERE sender <> '';

CREATE INDEX requests_unclaimed ON requests (agent) WHERE detached <> '' AND status = 'approved' AND outcome = '';
