-- Indexes with which no look-up reads more as the backlog grows. Each holds only open requests, and each
-- has a condition that only its own queries repeat: see open.go.
DROP INDEX requests_pending;
CREATE INDEX requests_pending ON requests (agent, (seq + 0)) WHERE status = 'pending' AND agent <> '';
CREATE INDEX requests_queued ON requests ((seq + 0)) WHERE status = 'pending' AND id <> '';
CREATE INDEX requests_in_session ON requests (agent, session)
    WHERE status IN ('pending', 'approved') AND outcome = '' AND session <> '';

-- These take in only what hooks and chat turns ask, so other requests pay nothing for them.
CREATE INDEX requests_awaiting_reply ON requests (agent, session)
    WHERE status IN ('pending', 'approved') AND outcome = '' AND private_to <> '';
CREATE INDEX requests_plans ON requests (agent) WHERE status IN ('pending', 'approved') AND outcome = '' AND tool = 'ExitPlanMode';
CREATE INDEX requests_open_in_turn ON requests ((token_id || held_by))
    WHERE status IN ('pending', 'approved') AND outcome IN ('', 'running') AND agent = 'chat';
CREATE INDEX requests_running_by_args ON requests (agent, hook_args, due_at) WHERE outcome = 'running' AND hook_args <> '';
CREATE INDEX requests_running_by_id ON requests (agent, hook_id) WHERE outcome = 'running' AND hook_id <> '';

DROP INDEX cards_stale;
CREATE INDEX cards_unsent ON cards (place, backlog, id) WHERE shown < wanted AND failure = '' AND message_id = '';
CREATE INDEX cards_to_edit ON cards (place) WHERE shown < wanted AND failure = '' AND message_id > '';
CREATE INDEX cards_given_up ON cards (chat) WHERE failure <> '' AND message_id > '';

-- With seq itself in it, PostgreSQL may walk this index to find one callback.
DROP INDEX callbacks_due;
CREATE INDEX callbacks_due ON callbacks (receiver, agent, next_at, (seq + 0));
