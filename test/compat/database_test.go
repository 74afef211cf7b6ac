package compat

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/core"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/test/check"
	"github.com/assent/assent/test/testenv"
)

// A stored database is a zip of these files.
const (
	databaseFile = "database"     // SQLite's own file, or PostgreSQL's as SQL
	contentsFile = "contents.txt" // what its own version read from it
	keysFile     = "keys.json"
)

// read lists every value in a database, one to a line.
func read(t *testing.T, s *store.Store, now time.Time) []string {
	r, dir, whole := s.Read(t.Context()), s.LastDirectory(), store.Page{Limit: store.MaxPageSize}
	var values []string
	add := func(name string, value any, err error) {
		check.NoError(t, err)
		encoded, err := json.Marshal(value)
		check.NoError(t, err)
		values = append(values, leaves(name, encoded)...)
	}
	var chats []any
	byNumber := func(a, b approval.Chat) int {
		return cmp.Compare(check.Must(strconv.Atoi(a.ID)), check.Must(strconv.Atoi(b.ID)))
	}
	for _, c := range slices.SortedStableFunc(slices.Values(dir.Chats), byNumber) { // A Chat would encode as its Place alone.
		chats = append(chats, map[string]any{
			"Place": c.Place, "Private": c.Private, "Title": c.Title, "Bound": c.Bound, "Brief": c.Brief, "Projects": c.Projects,
			"Inherits": c.Inherits, "Problem": c.Problem, "MovedTo": c.MovedTo,
		})
	}
	add("directory", []any{dir.People, chats, dir.Tokens, dir.Pause, dir.Stops}, nil)
	requests, _, err := r.Requests(store.RequestFilter{Page: whole})
	check.NoError(t, err)
	for _, request := range requests {
		wire := request.Wire(dir)
		wire.Message, wire.Always = "", "" // wording, which may change
		add(request.ID, wire, nil)
		cards, err := r.CardsOf(request.ID)
		add(request.ID+" cards", cards, err)
		trail, _, err := r.Entries(store.AuditFilter{RequestID: request.ID, Page: whole})
		add(request.ID+" entries", len(trail), err)
	}
	entries, err := r.EntriesAfter(0)
	add("audit", entries, err)
	grants, err := r.Grants(now)
	for _, grant := range grants {
		add(grant.ID, grant.Wire(), err)
	}
	tasks, _, err := r.Tasks(store.TaskFilter{})
	add("tasks", tasks, err)
	decided, _, err := r.Requests(store.RequestFilter{Decider: "Ana", Status: api.StatusApproved})
	add("approved by Ana", len(decided), err)
	tally, err := r.Tally(now.Add(-time.Hour), now.Add(time.Hour))
	tally.Start = time.Time{}
	add("tallies", tally, err)
	sessions, err := r.ChatSessions(conversation(), 9)
	add("chat sessions", sessions, err)
	turns, err := r.ChatTurns()
	add("chat turns", turns, err)
	updates, err := r.WaitingUpdates(bot)
	add("updates", updates, err)
	notices, err := r.NoticesOf("Ana", now, 9)
	add("notices", notices, err)
	outbox, err := r.Outbox(telegram.Name)
	add("outbox", outbox, err)
	agents, err := r.LiveAgents(dir, now, func(string) bool { return true })
	add("agents", agents, err)
	summary, err := r.SummaryState(conversation().Chat)
	add("summary", summary, err)
	note, err := r.Note("agent_token_provided")
	add("note", note, err)
	return values
}

// leaves flattens JSON, so that a later version may add fields.
func leaves(at string, value json.RawMessage) (all []string) {
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	if json.Unmarshal(value, &fields) != nil && json.Unmarshal(value, &items) != nil {
		return []string{at + " = " + string(value)}
	}
	for name, field := range fields {
		all = append(all, leaves(at+"."+name, field)...)
	}
	for i, item := range items {
		all = append(all, leaves(fmt.Sprintf("%s[%d]", at, i), item)...)
	}
	return all
}

func openAt(t *testing.T, location string, now time.Time) *store.Store {
	then := clock.NewFake()
	then.Advance(now.Sub(then.Now()))
	return storetest.Open(t, location, store.Options{Existing: true, Clock: then})
}

func dump(t *testing.T, location string) []byte {
	server, schema, isPostgres := strings.Cut(location, "&search_path=")
	if !isPostgres {
		file, err := os.ReadFile(location)
		check.NoError(t, err)
		return file
	}
	if _, err := exec.LookPath("pg_dump"); err != nil {
		testenv.Missing(t, "pg_dump")
	}
	script, err := exec.Command("pg_dump", "--inserts", "--no-owner", "--schema", schema, server).Output()
	check.NoError(t, err)
	// What is left is plain SQL, for any schema.
	return regexp.MustCompile(`(?m)^(--|\\|SET |SELECT pg_catalog|CREATE SCHEMA).*\n|\b`+schema+`\.`).ReplaceAll(script, nil)
}

// pack makes a database with this version, and stores it.
func pack(t *testing.T, location string) []byte {
	k := fill(t, location)
	requireEveryTable(t, location)
	database := dump(t, location)
	encoded, err := json.Marshal(k)
	check.NoError(t, err)
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	check.NoError(t, errors.Join(archive.AddFS(fstest.MapFS{
		databaseFile: {Data: database, Mode: 0o600}, keysFile: {Data: encoded, Mode: 0o600},
		contentsFile: {Data: text(read(t, openAt(t, location, k.Now), k.Now)), Mode: 0o600},
	}), archive.Close()))
	return packed.Bytes()
}

func unpack(t *testing.T, packed []byte, location string) (k keys, contents []string) {
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	check.NoError(t, err)
	file := func(name string) []byte {
		data, err := fs.ReadFile(archive, name)
		check.NoError(t, err)
		return data
	}
	if store.IsPostgres(location) {
		storetest.Exec(t, location, string(file(databaseFile)))
	} else {
		check.NoError(t, os.WriteFile(location, file(databaseFile), 0o600))
	}
	check.NoError(t, json.Unmarshal(file(keysFile), &k))
	return k, withNeutralIDs(lines(file(contentsFile)))
}

// use goes on where the database's own version left off, and lists what does not work.
func use(t *testing.T, s *store.Store, k keys) (failures []string) {
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	var running sync.WaitGroup
	defer func() { stop(); running.Wait() }()
	sent := make(send, 1)
	g, err := core.New(ctx, s, "", gateConfig(sent), slog.New(slog.DiscardHandler))
	check.NoError(t, err)
	check.NoError(t, g.Node.Renew(ctx))
	works := func(what string, err error, ok func() bool) bool {
		if err != nil || !ok() {
			failures = append(failures, fmt.Sprintf("%s (%v)", what, err))
			return false
		}
		return true
	}
	agent, agentErr := g.Keeper.Authenticate(ctx, k.Agent)
	ana, anaErr := g.Keeper.Authenticate(ctx, k.Ana)
	_, revokedErr := g.Keeper.Authenticate(ctx, k.Revoked)
	if !works("tokens", errors.Join(agentErr, anaErr), func() bool { return approval.CodeOf(revokedErr) == api.CodeUnauthorized }) {
		return failures
	}
	r, err := g.Gate.Submit(ctx, agent, gatetest.Shell(grantedCommand), "")
	works("the grant", err, func() bool { return r.GrantID == k.Grant })
	r, err = g.Gate.Submit(ctx, agent, gatetest.Shell(deniedCommand), "")
	works("the recent denial", err, func() bool { return r.Reason == api.ReasonRepeat })
	r, err = g.Gate.Submit(ctx, agent, gatetest.Shell(pendingCommand), retryKey)
	works("the idempotency key", err, func() bool { return r.ID == k.Pending })

	approve := func(id string) error {
		_, contactErr := g.Gate.Get(ctx, agent, id, gate.Wait{})
		_, err := g.Gate.Decide(ctx, gate.Ballot{RequestID: id, Decision: api.ApproveOnce, Who: gatetest.Credential{Token: ana}.Who()})
		return errors.Join(contactErr, err)
	}
	if err = approve(k.Pending); err == nil {
		r, err = g.Gate.Claim(ctx, agent, k.Pending, gatetest.Shell(pendingCommand).Args, "", 0)
	}
	works("the pending request", err, func() bool { return r.Outcome == api.OutcomeRunning })
	if err = approve(k.Proposal); err == nil {
		running.Go(func() { g.Run(ctx) })
		_, err = g.Gate.Get(ctx, agent, k.Proposal, gate.Wait{For: time.Hour, UntilOutcome: true})
	}
	works("the proposal", err, func() bool { return len(sent) == 1 && <-sent == proposedArgs })

	_, signedIn, err := directory.New(s).Session(ctx, k.Browser)
	works("the browser's session", err, func() bool { return signedIn })
	person, err := directory.New(s).Pair(ctx, directory.Caller{Account: telegram.Account(333), Chat: telegram.Place(333, 0)}, k.Pairing, "")
	works("the pairing code", err, func() bool { return person.Name == "Cy" })
	return failures
}

func damage(t *testing.T, location string, k keys, contents []string) []string {
	s := openAt(t, location, k.Now)
	storetest.CheckLoads(t, location)
	return append(lost(contents, read(t, s, k.Now)), use(t, s, k)...)
}

func TestStoredDatabasesOpenWhole(t *testing.T) {
	for kind, empty := range map[string]func(testing.TB) string{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		t.Run(kind, func(t *testing.T) {
			eachBaseline(t, kind+".zip", func() []byte { return pack(t, empty(t)) }, func(t *testing.T, baseline []byte) {
				location := empty(t)
				k, contents := unpack(t, baseline, location)
				report(t, "these were lost, or no longer work", damage(t, location, k, contents))
			})
		})
	}
}

func TestACopyBetweenTheDatabasesIsWhole(t *testing.T) {
	first, second, third := storetest.SQLite(t), storetest.Postgres(t), storetest.SQLite(t)
	k, contents := unpack(t, pack(t, storetest.SQLite(t)), first)
	check.NoError(t, errors.Join(store.Copy(t.Context(), first, second), store.Copy(t.Context(), second, third)))
	report(t, "lost on the way to PostgreSQL", damage(t, second, k, contents))
	report(t, "lost on the way back", damage(t, third, k, contents))
}

func TestALossInAnUpgradeIsCaught(t *testing.T) {
	packed := pack(t, storetest.SQLite(t))
	for migration, want := range map[string]string{
		`UPDATE requests SET comment = ''`:                  ".comment = ",
		`DELETE FROM audit WHERE request_seq = id`:          "].event = \"requested\"",
		`UPDATE requests SET decided_by = '', votes = '[]'`: "approved by Ana",
		`UPDATE cards SET message_id = ''`:                  `MessageID = "41"`,
		`UPDATE tokens SET hash = upper(hash)`:              "tokens (",
		`UPDATE grants SET scope_key = 'other'`:             "the grant (",
		`UPDATE gate SET fingerprint_key = 'new'`:           "the pending request (",
		`UPDATE requests SET payload = ''`:                  "the proposal (",
		`UPDATE requests SET answer = '[]'`:                 ".answer[1] = ",
		`DELETE FROM notices`:                               "notices[0]",
		`DELETE FROM outbox`:                                "outbox[0]",
		`DELETE FROM agent_sessions`:                        "agents[0]",
		`DELETE FROM summaries`:                             "summary.",
		`DELETE FROM tickets`:                               "the pairing code (",
	} {
		location := storetest.SQLite(t)
		k, contents := unpack(t, packed, location)
		storetest.Exec(t, location, migration)
		if found := damage(t, location, k, contents); !strings.Contains(string(text(found)), want) {
			t.Errorf("%s: want %q, got %q", migration, want, found)
		}
	}
}

func TestACardThatAReleaseSentStillWorks(t *testing.T) {
	for kind, empty := range map[string]func(testing.TB) string{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		t.Run(kind, func(t *testing.T) {
			location := empty(t)
			k, _ := unpack(t, check.Must(os.ReadFile(filepath.Join("testdata", "v0.1.0", kind+".zip"))), location)
			// As format 4 recorded a card that it had sent to Ana, and the notice of a backlog.
			storetest.Exec(t, location, `UPDATE cards SET message_id = 77, shown = wanted WHERE chat_id = 111 AND request_id = '`+k.Pending+`';
				INSERT INTO notes VALUES ('delivery.notices', '[{"Chat":{"ID":-5,"Topic":0},"MessageID":8},{"Chat":{"ID":-6,"Topic":4},"MessageID":9}]')`)
			s := openAt(t, location, k.Now)
			check.Equal(t, check.Must(s.Read(t.Context()).Note("telegram.notices")),
				`[{"Chat":"telegram:-5","MessageID":"8"},{"Chat":"telegram:-6:4","MessageID":"9"}]`)

			g := check.Must(core.New(t.Context(), s, "", gateConfig(nil), slog.New(slog.DiscardHandler)))
			agent := check.Must(g.Keeper.Authenticate(t.Context(), k.Agent))
			check.Must(g.Gate.Get(t.Context(), agent, k.Pending, gate.Wait{}))
			ana := telegram.Account(gatetest.AnaID)
			tap, _ := card.ParseButton("appr:o:" + k.Pending)
			r, err := g.Gate.Decide(t.Context(), gate.Ballot{
				RequestID: tap.RequestID, Decision: tap.Decision, Who: directory.Caller{Account: ana, Surface: telegram.Name},
				Press: &gate.Press{Chat: ana.Place(), MessageID: "77", IsCard: true, Whole: true},
			})
			check.NoError(t, err)
			check.Equal(t, r.Status, api.StatusApproved)
			pressed := check.Must(s.Read(t.Context()).CardAt(ana.Place(), "77"))
			check.Equal(t, pressed.Shown < pressed.Wanted && pressed.RequestID == k.Pending, true)
		})
	}
}
