-- A stop remembers the request on which it was ordered, and that request's project. Both stay
-- empty for an earlier stop whose request has been pruned.
ALTER TABLE stopped_sessions ADD COLUMN request_id TEXT NOT NULL DEFAULT '';
ALTER TABLE stopped_sessions ADD COLUMN project TEXT NOT NULL DEFAULT '';
UPDATE stopped_sessions SET request_id = coalesce((
    SELECT requests.id FROM audit JOIN requests ON requests.seq = audit.request_seq
    WHERE audit.event = 'session_stopped' AND audit.at = stopped_sessions.since
        AND requests.agent = stopped_sessions.agent AND requests.session = stopped_sessions.session
    ORDER BY audit.id DESC LIMIT 1), '');
UPDATE stopped_sessions SET project = coalesce((SELECT project FROM requests WHERE id = stopped_sessions.request_id), '');

-- While this equals wanted, the edit that the card is owed only repeats what it was last shown.
ALTER TABLE cards ADD COLUMN recheck_revision BIGINT NOT NULL DEFAULT 0;
