-- What each agent has open, which every write of a request keeps true. Counting it from the requests
-- would take longer with each one, under the writers' lock.
CREATE TABLE agent_loads (
    agent         TEXT PRIMARY KEY,
    pending       BIGINT NOT NULL,
    pending_bytes BIGINT NOT NULL,
    unclaimed     BIGINT NOT NULL
);
INSERT INTO agent_loads
SELECT agent, sum(pending), sum(pending_bytes), sum(unclaimed) FROM (
    SELECT agent, 1 AS pending, octet_length(args) AS pending_bytes, 0 AS unclaimed FROM requests WHERE status = 'pending'
    UNION ALL
    SELECT agent, 0, 0, 1 FROM requests WHERE detached <> '' AND status = 'approved' AND outcome = ''
) AS shares GROUP BY agent;

DROP INDEX requests_unclaimed;
