package store

// RecentSpellings lists the ways in which the latest requests of a project wrote its name, in any letter case.
func (r Reader) RecentSpellings(project string) ([]string, error) {
	return column[string](r, `SELECT DISTINCT project FROM (
		SELECT project FROM requests WHERE lower(project) = lower(?) ORDER BY seq DESC LIMIT 100) AS recent`, project)
}
