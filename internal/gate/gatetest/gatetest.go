// Package gatetest sets up a gate for tests: on a fake clock, with Ana and Ben enrolled.
package gatetest

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/services"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/core"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/query"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/test/check"
)

// The Telegram ids of the example people.
const (
	AnaID      int64 = 111
	BenID      int64 = 222
	StrangerID int64 = 999
)

// Telegram is the gate.Config.Chats of a gate that has only that service.
var Telegram = []string{telegram.Name}

// Accounts is the one account of a Telegram id, or none for 0.
func Accounts(telegramID int64) []approval.Account {
	if telegramID == 0 {
		return nil
	}
	return []approval.Account{telegram.Account(telegramID)}
}

// AnyPerson returns a token of the first person enrolled, who must have no limit. If they have none
// it borrows one, and if nobody is enrolled it enrols an auditor.
func AnyPerson(tb testing.TB, s *store.Store) approval.Token {
	tb.Helper()
	ctx, keeper := tb.Context(), directory.New(s)
	dir := check.Must(s.Directory(ctx))
	name := "Reader"
	if len(dir.People) > 0 {
		name = dir.People[0].Name
	} else if _, _, err := keeper.SetPerson(ctx, directory.Operator(), name, directory.PersonChange{Role: api.RoleAuditor}); err != nil {
		tb.Fatal(err)
	}
	for _, token := range dir.Tokens {
		if token.Person == name && token.Valid(s.Clock().Now()) {
			return token
		}
	}
	token, _, err := keeper.BorrowToken(ctx, directory.Operator(), name, 24*time.Hour)
	if err != nil {
		tb.Fatal(err)
	}
	return token
}

// View is what a person with no limit may read.
func (w *World) View() query.View { return w.Views.For(AnyPerson(w.TB, w.Store)) }

// Credential is a token with its secret.
type Credential struct {
	approval.Token
	Secret string
}

// Who is the holder of the token, acting through the API.
func (c Credential) Who() directory.Caller {
	return directory.Caller{TokenID: c.ID, Surface: approval.SurfaceAPI}
}

// World is a gate and what surrounds it. Nothing runs in the background: time passes, and
// requests lapse, in Advance.
type World struct {
	*core.Core
	TB       testing.TB
	Location string
	Config   gate.Config
	Address  string // of the node
	Clock    *clock.Fake
	Store    *store.Store
	Log      *slog.Logger

	// Ana and Ben have their private chats bound. Agent is "bot", and Host is "host".
	Ana, Ben, Agent, Host Credential

	mu     sync.Mutex
	logged bytes.Buffer
	fault  func(statement string, done bool) error
}

// New makes a world on an empty database.
func New(tb testing.TB, location string, config gate.Config) *World {
	tb.Helper()
	config.Namings = services.Namings()
	w := &World{TB: tb, Location: location, Config: config, Clock: clock.NewFake()}
	w.Log = slog.New(slog.NewTextHandler((*logSink)(w), &slog.HandlerOptions{Level: slog.LevelDebug}))
	w.start()
	w.Ana, w.Ben = w.Enrol("Ana", AnaID), w.Enrol("Ben", BenID)
	w.Agent, w.Host = w.Token(approval.Token{Agent: "bot"}), w.Token(approval.Token{Agent: "host", Host: true})
	return w
}

// Each runs a test in a world on each kind of database.
func Each(t *testing.T, config gate.Config, test func(*testing.T, *World)) {
	t.Helper()
	storetest.Each(t, func(t *testing.T, location string) { test(t, New(t, location, config)) })
}

func (w *World) start() {
	w.TB.Helper()
	w.Store = storetest.Open(w.TB, w.Location, store.Options{Clock: w.Clock, Fault: w.injectFault})
	var err error
	w.Core, err = core.New(w.TB.Context(), w.Store, w.Address, w.Config, w.Log)
	w.Must(err)
	w.Must(w.Node.Renew(w.TB.Context()))
}

// AnotherNode starts another gate on the same PostgreSQL database, with the same clock, people and log.
func (w *World) AnotherNode() *World {
	w.TB.Helper()
	node := &World{
		TB: w.TB, Location: w.Location, Config: w.Config, Clock: w.Clock, Log: w.Log,
		Ana: w.Ana, Ben: w.Ben, Agent: w.Agent, Host: w.Host,
	}
	node.start()
	return node
}

// Restart replaces Store and Core with new ones on the same database.
func (w *World) Restart() {
	w.TB.Helper()
	w.Must(w.Store.Close())
	w.start()
}

// NameAddress restarts the gate with an address, so that each later restart ends its lease at once.
func (w *World) NameAddress() {
	w.Node.Leave(w.TB.Context())
	w.Address = "here:7420"
	w.Restart()
}

// SetRules replaces the gate's rules, for restarts too.
func (w *World) SetRules(options policy.Options, rules ...policy.Rule) {
	w.TB.Helper()
	var err error
	w.Config.Policy, err = policy.Compile(rules, options)
	w.Must(err)
	w.Gate.SetPolicy(w.Config.Policy)
}

// SetFault sets store.Options.Fault from now on; nil clears it.
func (w *World) SetFault(fault func(statement string, done bool) error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fault = fault
}

func (w *World) injectFault(statement string, done bool) error {
	w.mu.Lock()
	fault := w.fault
	w.mu.Unlock()
	if fault == nil {
		return nil
	}
	return fault(statement, done)
}

type logSink World

func (s *logSink) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.logged.Write(line)
}

// Logged is everything written to Log so far.
func (w *World) Logged() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.logged.String()
}

// Must ends the test on an error.
func (w *World) Must(err error) {
	w.TB.Helper()
	if err != nil {
		w.TB.Fatal(err)
	}
}

// Enrol adds a person, and returns a token of theirs.
func (w *World) Enrol(name string, telegramID int64, groups ...string) Credential {
	w.TB.Helper()
	_, _, err := w.Keeper.SetPerson(w.TB.Context(), directory.Operator(), name, directory.PersonChange{Accounts: Accounts(telegramID), Groups: groups})
	w.Must(err)
	return w.Token(approval.Token{Person: name})
}

// Change changes a person, as the operator.
func (w *World) Change(name string, change directory.PersonChange) {
	w.TB.Helper()
	_, _, err := w.Keeper.SetPerson(w.TB.Context(), directory.Operator(), name, change)
	w.Must(err)
}

// EnrolAs adds a person with a role, limited to the projects if any are given, and returns a token of theirs.
func (w *World) EnrolAs(name string, telegramID int64, role api.Role, projects ...string) Credential {
	w.TB.Helper()
	w.Change(name, directory.PersonChange{Accounts: Accounts(telegramID), Role: role, Projects: projects})
	return w.Token(approval.Token{Person: name})
}

// Token creates a token.
func (w *World) Token(spec approval.Token) Credential {
	w.TB.Helper()
	token, secret, err := w.Keeper.CreateToken(w.TB.Context(), directory.Operator(), spec)
	w.Must(err)
	return Credential{Token: token, Secret: secret}
}

// Bind binds a whole Telegram chat, limited to the projects if any are given.
func (w *World) Bind(id int64, projects ...string) approval.Place {
	w.TB.Helper()
	chat, err := w.Keeper.AddChat(w.TB.Context(), directory.Operator(), approval.Chat{Place: telegram.Place(id, 0), Private: id > 0, Projects: projects})
	w.Must(err)
	return chat.Place
}

// Shell is a submission that runs a command.
func Shell(command string) api.Submission {
	args, _ := json.Marshal(map[string]string{"command": command}) // strings always encode
	return api.Submission{Tool: "shell", Args: args, Cwd: "/srv/shop"}
}

// Submit makes a request.
func (w *World) Submit(agent Credential, in api.Submission) *approval.Request {
	w.TB.Helper()
	r, err := w.Gate.Submit(w.TB.Context(), agent.Token, in, "")
	w.Must(err)
	return r
}

// Decide records a person's decision through the API surface.
func (w *World) Decide(person Credential, id string, decision api.Decision) *approval.Request {
	w.TB.Helper()
	r, err := w.Gate.Decide(w.TB.Context(), gate.Ballot{RequestID: id, Decision: decision, Who: person.Who()})
	w.Must(err)
	return r
}

// Hold keeps an agent waiting for a request's outcome, as a live caller does. It returns once the
// wait is open; release ends it.
func (w *World) Hold(agent Credential, id string) (release func()) {
	w.TB.Helper()
	ctx, cancel := context.WithCancel(w.TB.Context())
	due := w.Request(id).DueAt()
	earlier := w.Clock.Timers(due)
	g, done := w.Gate, make(chan struct{})
	go func() {
		defer close(done)
		_, _ = g.Get(ctx, agent.Token, id, gate.Wait{For: 1000 * time.Hour, UntilOutcome: true})
	}()
	release = func() {
		cancel()
		<-done
	}
	w.TB.Cleanup(release)
	w.Must(w.Clock.AwaitTimers(ctx, due, earlier+1))
	return release
}

// Advance lets time pass, and then sweeps.
func (w *World) Advance(d time.Duration) {
	w.TB.Helper()
	w.Clock.Advance(d)
	// A test can end as soon as the sweep has woken a waiter, which must not fail the rest of the sweep.
	w.Must(w.Gate.Sweep(context.WithoutCancel(w.TB.Context())))
}

// Request reads a request as it is stored, with no effect on it.
func (w *World) Request(id string) *approval.Request {
	w.TB.Helper()
	r, err := w.Store.Read(w.TB.Context()).Request(id)
	w.Must(err)
	return r
}

// Entries returns the audit of a request, or the whole audit for "", oldest first.
func (w *World) Entries(id string) []api.AuditEntry {
	w.TB.Helper()
	entries, _, err := w.Store.Read(w.TB.Context()).Entries(store.AuditFilter{RequestID: id, Page: store.Page{Limit: store.MaxPageSize}})
	w.Must(err)
	slices.Reverse(entries)
	return entries
}

// Events is Entries by name alone.
func (w *World) Events(id string) []string {
	w.TB.Helper()
	var events []string
	for _, entry := range w.Entries(id) {
		events = append(events, entry.Event)
	}
	return events
}
