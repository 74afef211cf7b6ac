package storetest

import "testing"

// CheckLoads fails the test unless what is stored as each agent's load is what its requests add up to.
func CheckLoads(tb testing.TB, location string) {
	tb.Helper()
	const miscounted = `SELECT count(*) FROM (
		SELECT agent FROM (
			SELECT agent, pending, pending_bytes, unclaimed FROM agent_loads
			UNION ALL SELECT agent, -1, -octet_length(args), 0 FROM requests WHERE status = 'pending'
			UNION ALL SELECT agent, 0, 0, -1 FROM requests WHERE detached <> '' AND status = 'approved' AND outcome = ''
		) AS shares GROUP BY agent HAVING sum(pending) <> 0 OR sum(pending_bytes) <> 0 OR sum(unclaimed) <> 0
	) AS agents`
	var agents int
	if err := Connect(tb, location).QueryRowContext(tb.Context(), miscounted).Scan(&agents); err != nil {
		tb.Fatal(err)
	}
	if agents > 0 {
		tb.Errorf("the stored load of %d agents is not what their requests add up to", agents)
	}
}
