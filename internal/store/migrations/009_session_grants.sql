-- What a grant on a request would cover: its kinds of call (JSON), the one that "For this session"
-- offers, and the host or file of "Always".
ALTER TABLE requests ADD COLUMN call_kinds TEXT NOT NULL DEFAULT '[]';
ALTER TABLE requests ADD COLUMN offered_kind TEXT NOT NULL DEFAULT '';
ALTER TABLE requests ADD COLUMN scope_name TEXT NOT NULL DEFAULT '';
ALTER TABLE requests ADD COLUMN unbound_key TEXT NOT NULL DEFAULT '';
ALTER TABLE requests ADD COLUMN leaves_sandbox BOOLEAN NOT NULL DEFAULT FALSE;
-- The grants that approved a request beside grant_id, as JSON.
ALTER TABLE requests ADD COLUMN more_grants TEXT NOT NULL DEFAULT '[]';

ALTER TABLE grants ADD COLUMN program TEXT NOT NULL DEFAULT '';
ALTER TABLE grants ADD COLUMN scope_name TEXT NOT NULL DEFAULT '';
ALTER TABLE grants ADD COLUMN session TEXT NOT NULL DEFAULT '';
ALTER TABLE grants ADD COLUMN token_id TEXT NOT NULL DEFAULT '';
ALTER TABLE grants ADD COLUMN leaves_sandbox BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX grants_by_session ON grants (agent, session);

-- Nothing says which program the grants so far were given to, so they go on covering any.
ALTER TABLE grants ADD COLUMN unbound BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE grants SET unbound = TRUE;
