-- The history's lists now go by project too, by names in any letter case, and by every approver of a
-- quorum. The index holds nothing that the requests do not, so it is emptied here, and the gate files
-- them again in the background. Searches are right meanwhile.
DELETE FROM history_lists;
DELETE FROM history_blocks;
DELETE FROM history_stragglers;
DELETE FROM history_tallies;

-- The rare entries that appear in the timelines of other requests. See related.go.
CREATE INDEX audit_related ON audit (event, id) WHERE event IN ('paused', 'resumed', 'grant_revoked', 'session_resumed');
