-- The history is searched through ordinary indexes, in place of tables that the gate filled itself.
DROP TABLE history_lists;
DROP TABLE history_blocks;
DROP TABLE history_stragglers;
DROP TABLE history_tallies;

-- Only the history's filters say lower(). That keeps SQLite from choosing one of these for a look-up
-- of an agent's open requests, which would then read all that the agent ever asked.
CREATE INDEX requests_by_agent ON requests (lower(agent), seq);
CREATE INDEX requests_by_tool ON requests (lower(tool), seq);
CREATE INDEX requests_by_project ON requests (lower(project), seq);
CREATE INDEX requests_by_decider ON requests (lower(decided_by), seq);
CREATE INDEX requests_by_ending ON requests (decided_at);
