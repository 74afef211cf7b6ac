package store

// RequestAgents lists the agents that the stored requests have. It reads them all.
func (r Reader) RequestAgents() ([]string, error) {
	return column[string](r, `SELECT DISTINCT agent FROM requests`)
}

// RequestProjects lists the projects that the stored requests have. It reads them all.
func (r Reader) RequestProjects() ([]string, error) {
	return column[string](r, `SELECT DISTINCT project FROM requests WHERE project <> ''`)
}
