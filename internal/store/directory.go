package store

import (
	"context"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

type (
	person = approval.Person
	chat   = approval.Chat
	token  = approval.Token
)

var people = newTable("people",
	text("name", func(p *person) *string { return &p.Name }),
	list("accounts", func(p *person) *[]approval.Account { return &p.Accounts }),
	list("group_names", func(p *person) *[]string { return &p.Groups }),
	text("role", func(p *person) *api.Role { return &p.Role }),
	list("projects", func(p *person) *[]string { return &p.Projects }),
	flag("here", func(p *person) *bool { return &p.Here }),
	flag("away", func(p *person) *bool { return &p.Away }),
	moment("created_at", func(p *person) *time.Time { return &p.CreatedAt }),
)

var chats = newTable("chats",
	spelled("place", func(c *chat) *approval.Place { return &c.Place }),
	flag("private", func(c *chat) *bool { return &c.Private }),
	text("title", func(c *chat) *string { return &c.Title }),
	flag("bound", func(c *chat) *bool { return &c.Bound }),
	flag("brief", func(c *chat) *bool { return &c.Brief }),
	flag("inherits", func(c *chat) *bool { return &c.Inherits }),
	list("projects", func(c *chat) *[]string { return &c.Projects }),
	text("bound_by", func(c *chat) *string { return &c.BoundBy }),
	text("problem", func(c *chat) *string { return &c.Problem }),
	spelled("moved_to", func(c *chat) *approval.Place { return &c.MovedTo }),
)

var tokens = newTable("tokens",
	text("id", func(t *token) *string { return &t.ID }),
	text("hash", func(t *token) *string { return &t.Hash }),
	text("agent", func(t *token) *string { return &t.Agent }),
	text("person", func(t *token) *string { return &t.Person }),
	text("owner", func(t *token) *string { return &t.Owner }),
	flag("host", func(t *token) *bool { return &t.Host }),
	flag("guests", func(t *token) *bool { return &t.Guests }),
	spelled("place", func(t *token) *approval.Place { return &t.Chat }),
	text("session", func(t *token) *string { return &t.Session }),
	text("node", func(t *token) *string { return &t.Node }),
	list("projects", func(t *token) *[]string { return &t.Projects }),
	moment("created_at", func(t *token) *time.Time { return &t.CreatedAt }),
	text("created_by", func(t *token) *string { return &t.CreatedBy }),
	moment("expires_at", func(t *token) *time.Time { return &t.ExpiresAt }),
)

// Directory returns the directory as it is now. Every call asks the database for its version, so
// a change made by another process takes effect at once.
func (s *Store) Directory(ctx context.Context) (*approval.Directory, error) {
	r := s.Read(ctx)
	var version int64
	if err := r.row(`SELECT directory_version FROM gate`, nil, &version); err != nil {
		return nil, err
	}
	return s.directoryAt(r, version)
}

// LastDirectory returns the directory as last read. It is for wording, never for authority.
func (s *Store) LastDirectory() *approval.Directory { return s.directory.Load() }

func (s *Store) directoryAt(r Reader, version int64) (*approval.Directory, error) {
	if known := s.directory.Load(); known != nil && known.Version == version {
		return known, nil
	}
	dir, err := r.readDirectory()
	if err == nil {
		s.directory.Store(dir)
	}
	return dir, err
}

// readDirectory reads the version first. If a change commits midway, the result is labelled with
// the old version, which the database no longer has, and so it is never used again.
func (r Reader) readDirectory() (*approval.Directory, error) {
	var dir approval.Directory
	err := r.row(`SELECT directory_version, paused_by, paused_at, leader FROM gate`, nil,
		&dir.Version, &dir.Pause.By, (*storedTime)(&dir.Pause.Since), &dir.Leader)
	if err != nil {
		return nil, err
	}
	dir.People, err = people.all(r, `ORDER BY created_at, name`)
	if err != nil {
		return nil, err
	}
	dir.Chats, err = chats.all(r, `ORDER BY place`)
	if err != nil {
		return nil, err
	}
	dir.Tokens, err = tokens.all(r, `ORDER BY created_at, id`)
	if err != nil {
		return nil, err
	}
	dir.Stops, err = stops.all(r, `ORDER BY since`)
	if err != nil {
		return nil, err
	}
	dir.ProjectPauses, err = pausedProjects.all(r, `ORDER BY since, project`)
	if err != nil {
		return nil, err
	}
	dir.Nodes, err = nodes.all(r, `ORDER BY id`)
	if err != nil {
		return nil, err
	}
	dir.Receivers, err = receivers.all(r, `ORDER BY name, node`)
	if err != nil {
		return nil, err
	}
	if err := r.ReadJSONNote(choresNote, &dir.Chores); err != nil {
		return nil, err
	}
	return &dir, nil
}

// Directory returns the directory as this transaction has left it so far.
func (tx *Tx) Directory() *approval.Directory { return tx.directory }

func (tx *Tx) changeDirectory(query string, args ...any) (err error) {
	if err := tx.exec(query, args...); err != nil {
		return err
	}
	if err := tx.exec(`UPDATE gate SET directory_version = directory_version + 1`); err != nil {
		return err
	}
	tx.directoryChanged = true
	tx.directory, err = tx.readDirectory()
	return err
}

// PutPerson enrols someone, or replaces the entry of that exact name.
func (tx *Tx) PutPerson(p approval.Person) error {
	if err := tx.exec(`DELETE FROM people WHERE name = ?`, p.Name); err != nil {
		return err
	}
	return tx.changeDirectory(people.insertTo, values(people.fields, &p)...)
}

// DeletePerson ends an enrolment.
func (tx *Tx) DeletePerson(name string) error {
	return tx.changeDirectory(`DELETE FROM people WHERE name = ?`, name)
}

// PutChat stores a binding, in place of any for that chat and topic.
func (tx *Tx) PutChat(c approval.Chat) error {
	if err := tx.exec(`DELETE FROM chats WHERE place = ?`, c.String()); err != nil {
		return err
	}
	return tx.changeDirectory(chats.insertTo, values(chats.fields, &c)...)
}

// AddToken stores a token, and drops those that ran out a while ago.
func (tx *Tx) AddToken(t approval.Token) error {
	if err := tx.exec(`DELETE FROM tokens WHERE expires_at <> 0 AND expires_at <= ?`, micros(tx.Now.Add(-time.Hour))); err != nil {
		return err
	}
	return tx.changeDirectory(tokens.insertTo, values(tokens.fields, &t)...)
}

// ExpireToken makes a token run out now.
func (tx *Tx) ExpireToken(id string) error {
	return tx.changeDirectory(`UPDATE tokens SET expires_at = ? WHERE id = ?`, micros(tx.Now), id)
}

// DeleteToken revokes a token.
func (tx *Tx) DeleteToken(id string) error {
	return tx.changeDirectory(`DELETE FROM tokens WHERE id = ?`, id)
}
