package store

import (
	"time"

	"github.com/assent/assent/api"
)

type stop = api.StoppedSession

var stops = newTable("stopped_sessions",
	text("agent", func(s *stop) *string { return &s.Agent }),
	text("session", func(s *stop) *string { return &s.Session }),
	text("stopped_by", func(s *stop) *string { return &s.By }),
	moment("since", func(s *stop) *time.Time { return &s.Since }),
	text("request_id", func(s *stop) *string { return &s.RequestID }),
	text("project", func(s *stop) *string { return &s.Project }),
)

// AddStop stops a session that is not stopped yet.
func (tx *Tx) AddStop(s api.StoppedSession) error {
	return tx.changeDirectory(stops.insertTo, values(stops.fields, &s)...)
}

// DeleteStop lets a session go on.
func (tx *Tx) DeleteStop(s api.StoppedSession) error {
	return tx.changeDirectory(`DELETE FROM stopped_sessions WHERE agent = ? AND session = ?`, s.Agent, s.Session)
}
