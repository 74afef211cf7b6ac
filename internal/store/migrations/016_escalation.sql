-- What `now` was to the rules that judged a request.
ALTER TABLE requests ADD COLUMN judged_at BIGINT NOT NULL DEFAULT 0;

-- escalates_at is the next time in escalations, so that the sweep reads only what is due.
ALTER TABLE requests ADD COLUMN escalations TEXT NOT NULL DEFAULT '[]';
ALTER TABLE requests ADD COLUMN escalates_at BIGINT NOT NULL DEFAULT 0;
CREATE INDEX requests_escalating ON requests (escalates_at) WHERE escalates_at <> 0;
