package store

import (
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

type stop = api.StoppedSession

var stops = newTable("stopped_sessions",
	text("agent", func(s *stop) *string { return &s.Agent }),
	text("session", func(s *stop) *string { return &s.Session }),
	text("stopped_by", func(s *stop) *string { return &s.By }),
	moment("since", func(s *stop) *time.Time { return &s.Since }),
	text("request_id", func(s *stop) *string { return &s.RequestID }),
	text("project", func(s *stop) *string { return &s.Project }),
	flag("project_only", func(s *stop) *bool { return &s.ProjectOnly }),
)

var pausedProjects = newTable("paused_projects",
	text("project", func(p *approval.Pause) *string { return &p.Project }),
	text("paused_by", func(p *approval.Pause) *string { return &p.By }),
	moment("since", func(p *approval.Pause) *time.Time { return &p.Since }),
)

// SetPause sets the stop switch of the gate, or of the pause's project, to the other way.
func (tx *Tx) SetPause(p approval.Pause) error {
	switch {
	case p.Project == "":
		return tx.changeDirectory(`UPDATE gate SET paused_by = ?, paused_at = ?`, p.By, micros(p.Since))
	case p.On():
		return tx.changeDirectory(pausedProjects.insertTo, values(pausedProjects.fields, &p)...)
	}
	return tx.changeDirectory(`DELETE FROM paused_projects WHERE project = ?`, p.Project)
}

const deleteStop = `DELETE FROM stopped_sessions WHERE agent = ? AND session = ? AND project = ?`

// PutStop stops a session, in place of any stop that it had from the same project.
func (tx *Tx) PutStop(s api.StoppedSession) error {
	if err := tx.exec(deleteStop, s.Agent, s.Session, s.Project); err != nil {
		return err
	}
	return tx.changeDirectory(stops.insertTo, values(stops.fields, &s)...)
}

// DeleteStop ends one stop of a session.
func (tx *Tx) DeleteStop(s api.StoppedSession) error {
	return tx.changeDirectory(deleteStop, s.Agent, s.Session, s.Project)
}

// ProjectsOfSession lists the projects in which an agent's session has made a request that is newer than
// a Seq. It reads all of the agent's requests since then.
func (r Reader) ProjectsOfSession(agent, session string, after int64) ([]string, error) {
	// The first term lets the history's index serve.
	return column[string](r, `SELECT DISTINCT project FROM requests WHERE lower(agent) = lower(?) AND seq > ? AND agent = ? AND session = ?`,
		agent, after, agent, session)
}
