package store_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

func eachStore(t *testing.T, test func(*testing.T, *store.Store)) {
	t.Helper()
	storetest.Each(t, func(t *testing.T, location string) { test(t, storetest.Open(t, location, store.Options{})) })
}

func note(t *testing.T, s *store.Store, name string) string {
	t.Helper()
	value, err := s.Read(t.Context()).Note(name)
	check.NoError(t, err)
	return value
}

// fill gives every field a value of its own, so that a field with no column shows up.
func fill(v reflect.Value, n *int64) {
	*n++
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.UnixMicro(1e15 + *n).UTC()))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if v.Type().Field(i).IsExported() { // the others are worked out, and not stored
				fill(v.Field(i), n)
			}
		}
	case v.Type() == reflect.TypeFor[[]byte]():
		v.SetBytes(fmt.Appendf(nil, `{"n":%d00000000000000000001}`, *n))
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), n)
	case v.Kind() == reflect.String:
		v.SetString(fmt.Sprintf("é'?\\%d", *n))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	default:
		v.SetInt(1<<30 + *n)
	}
}

func filled[T any]() (item T) {
	fill(reflect.ValueOf(&item).Elem(), new(int64))
	return item
}

func TestEveryFieldIsStored(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		request, entry, card := filled[approval.Request](), filled[api.AuditEntry](), filled[approval.Card]()
		person, chat, token, grant := filled[approval.Person](), filled[approval.Chat](), filled[approval.Token](), filled[approval.Grant]()
		person.Guest = false // a guest is never stored
		request.Summary, request.Comment, request.Result, entry.Detail = "a\x00b", "\x00", "", "c\x00"
		check.NoError(t, s.Write(t.Context(), func(tx *store.Tx) (err error) {
			card, err = tx.AddCard(card)
			return errors.Join(err, tx.AddRequest(&request, entry), tx.PutPerson(person), tx.PutChat(chat), tx.AddToken(token), tx.AddGrant(grant))
		}))
		entry.ID = 1

		read := s.Read(t.Context())
		dir, err := s.Directory(t.Context())
		check.NoError(t, err)
		gotRequest, err1 := read.Request(request.ID)
		gotCard, err2 := read.Card(card.ID)
		gotGrant, err3 := read.Grant(grant.ID)
		gotEntries, err4 := read.EntriesAfter(0)
		check.NoError(t, errors.Join(err1, err2, err3, err4))
		check.DeepEqual(t, *gotRequest, request)
		check.DeepEqual(t, gotCard, card)
		check.DeepEqual(t, gotGrant, grant)
		check.DeepEqual(t, gotEntries[0], entry)
		check.DeepEqual(t, dir.People[0], person)
		check.DeepEqual(t, dir.Chats[0], chat)
		check.DeepEqual(t, dir.Tokens[0], token)
	})
}

func TestAChangeToWhatIsFixedIsAnError(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		request := filled[approval.Request]()
		check.NoError(t, s.Write(t.Context(), func(tx *store.Tx) error { return tx.AddRequest(&request, api.AuditEntry{}) }))

		changed := request.Clone()
		changed.Tool, changed.Result = "another", "done"
		err := s.Write(t.Context(), func(tx *store.Tx) error { return tx.SaveRequest(changed) })
		if err == nil || !strings.Contains(err.Error(), "its tool is fixed") {
			t.Fatalf("got %v", err)
		}
		check.NoError(t, s.Write(t.Context(), func(tx *store.Tx) error {
			stored, err := tx.Request(request.ID)
			if err == nil {
				check.DeepEqual(t, *stored, request)
			}
			return err
		}))
	})
}

func TestTextThatCannotBeStoredIsNotFound(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		for _, id := range []string{"a\x00", "\xff", "' OR 1=1 --"} {
			read := s.Read(t.Context())
			if _, err := read.Request(id); !errors.Is(err, store.ErrNotFound) {
				t.Errorf("Request(%q): %v", id, err)
			}
			if _, err := read.Grant(id); !errors.Is(err, store.ErrNotFound) {
				t.Errorf("Grant(%q): %v", id, err)
			}
			_, _, err1 := read.Entries(store.AuditFilter{RequestID: id})
			_, _, err2 := read.Requests(store.RequestFilter{Agent: id})
			check.NoError(t, errors.Join(err1, err2))
		}
	})
}

func TestAFailedWriteLeavesNothingAndSparesItsBatch(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		broken := errors.New("broken")
		results := make([]error, 60)
		var writers sync.WaitGroup
		for i := range results {
			writers.Go(func() {
				results[i] = s.Write(t.Context(), func(tx *store.Tx) error {
					if err := errors.Join(tx.SetNote(fmt.Sprint(i), "set"), tx.Audit(api.AuditEntry{})); err != nil {
						return err
					}
					switch i % 4 {
					case 1:
						return broken
					case 2:
						panic("bug")
					case 3:
						return approval.Refuse(api.CodeForbidden, "no")
					}
					return nil
				})
			})
		}
		writers.Wait()
		for i, err := range results {
			kept := i%4 == 0 || i%4 == 3
			if (err == nil) != (i%4 == 0) || (note(t, s, fmt.Sprint(i)) == "set") != kept {
				t.Errorf("write %d: %v, and its note is %q", i, err, note(t, s, fmt.Sprint(i)))
			}
		}
		last, err := s.Read(t.Context()).LastEntryID()
		check.NoError(t, err)
		check.DeepEqual(t, last, 30)
	})
}

func TestListenersHearOnlyOfWhatAnotherConnectionCanRead(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		var failCommit atomic.Bool
		s := storetest.Open(t, location, store.Options{Fault: func(statement string, done bool) error {
			if statement == "COMMIT" && !done && failCommit.Load() {
				return errors.New("disk full")
			}
			return nil
		}})
		other := storetest.Open(t, location, store.Options{})
		var heard []string
		s.OnCommit(func(store.Commit) {
			value, _ := other.Read(t.Context()).Note("n")
			heard = append(heard, value)
		})
		check.NoError(t, s.SetNote(t.Context(), "n", "1"))
		failCommit.Store(true)
		if s.SetNote(t.Context(), "n", "2") == nil {
			t.Error("a failed commit was acknowledged")
		}
		failCommit.Store(false)
		check.DeepEqual(t, note(t, s, "n"), "1")
		check.NoError(t, s.SetNote(t.Context(), "n", "3"))
		check.DeepEqual(t, heard, []string{"1", "3"})
	})
}

func TestProcessesStartTogetherAndTakeTurns(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		var processes sync.WaitGroup
		for range 4 {
			processes.Go(func() {
				s, err := store.Open(t.Context(), location, store.Options{})
				if err != nil {
					t.Error(err)
					return
				}
				for range 10 {
					err = errors.Join(err, s.Write(t.Context(), func(tx *store.Tx) error {
						count, err := tx.Note("count")
						return errors.Join(err, tx.SetNote("count", count+"|"))
					}))
				}
				if err := errors.Join(err, s.Close()); err != nil {
					t.Error(err)
				}
			})
		}
		processes.Wait()
		check.DeepEqual(t, len(note(t, storetest.Open(t, location, store.Options{}), "count")), 40)
	})
}

func TestAnotherProcessChangesTheDirectoryAtOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		s, other := storetest.Open(t, location, store.Options{}), storetest.Open(t, location, store.Options{})
		check.NoError(t, other.Write(t.Context(), func(tx *store.Tx) error { return tx.PutPerson(approval.Person{Name: "Ana"}) }))
		dir, err := s.Directory(t.Context())
		check.NoError(t, err)
		check.DeepEqual(t, len(dir.People), 1)
		check.NoError(t, other.Write(t.Context(), func(tx *store.Tx) error { return tx.DeletePerson("Ana") }))
		check.NoError(t, s.Write(t.Context(), func(tx *store.Tx) error { dir = tx.Directory(); return nil }))
		check.DeepEqual(t, len(dir.People), 0)
	})
}

func TestOnceHoldsAcrossRestartsButNotFailures(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		s := storetest.Open(t, location, store.Options{})
		once := store.Guard{Once: "update 7"}
		setOnce := func(value string) error {
			return s.WriteUnder(t.Context(), once, func(tx *store.Tx) error { return tx.SetNote("n", value) })
		}
		if s.WriteUnder(t.Context(), once, func(*store.Tx) error { return errors.New("broken") }) == nil {
			t.Fatal("no error")
		}
		check.NoError(t, setOnce("first"))
		check.NoError(t, s.Close())
		if s.SetNote(t.Context(), "n", "closed") == nil {
			t.Error("a closed store took a write")
		}
		s = storetest.Open(t, location, store.Options{})
		check.DeepEqual(t, approval.CodeOf(setOnce("second")), approval.CodeRepeated)
		check.DeepEqual(t, note(t, s, "n"), "first")
	})
}

func TestACancelledWriteDoesNotHappen(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		for range 20 {
			check.DeepEqual(t, s.SetNote(ctx, "n", "set"), context.Canceled)
		}
		check.DeepEqual(t, note(t, s, "n"), "")
	})
}

func TestANewerDatabaseIsRefusedUntouched(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		check.NoError(t, storetest.Open(t, location, store.Options{}).Close())
		storetest.Exec(t, location, `UPDATE assent_schema SET version = 999`)
		if !store.IsPostgres(location) {
			storetest.Exec(t, location, `PRAGMA journal_mode = DELETE`)
		}
		before, _ := os.ReadFile(location)
		if _, err := store.Open(t.Context(), location, store.Options{}); !errors.Is(err, store.ErrNewer) {
			t.Fatalf("got %v", err)
		}
		after, _ := os.ReadFile(location)
		check.DeepEqual(t, string(after) == string(before), true)
		var version int
		check.NoError(t, storetest.Connect(t, location).QueryRowContext(t.Context(), `SELECT version FROM assent_schema`).Scan(&version))
		check.DeepEqual(t, version, 999)
	})
}

func TestSQLiteFilesArePrivateWhateverTheirPath(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a b#%20é")
	check.NoError(t, os.Mkdir(dir, 0o700))
	check.NoError(t, storetest.Open(t, filepath.Join(dir, "assent.db"), store.Options{}).SetNote(t.Context(), "n", "v"))
	files, err := os.ReadDir(dir)
	check.NoError(t, err)
	check.DeepEqual(t, len(files), 3) // with the write-ahead log and its index
	for _, file := range files {
		info, err := file.Info()
		check.NoError(t, err)
		if info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", file.Name(), info.Mode())
		}
	}
}

func TestOpenNamesTheCauseAndNoPassword(t *testing.T) {
	garbage := filepath.Join(t.TempDir(), "notes.txt")
	check.NoError(t, os.WriteFile(garbage, []byte(strings.Repeat("not a database ", 100)), 0o600))
	for location, cause := range map[string]string{
		garbage:                                 "not a database",
		filepath.Join(t.TempDir(), "no", "db"):  "no such file",
		"postgres://u:hunter2@127.0.0.1:x/db":   "URL is not valid",
		"postgres://u:hunter2@127.0.0.1:1/gate": "127.0.0.1:1/gate",
	} {
		_, err := store.Open(t.Context(), location, store.Options{})
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", location, err)
		}
	}
}

func TestCommitsSurviveACrashOfPostgreSQL(t *testing.T) {
	storetest.RequirePostgres(t)
	server, err := storetest.StartServer()
	check.NoError(t, err)
	t.Cleanup(func() { check.NoError(t, server.Close()) })
	s := storetest.Open(t, server.URL(), store.Options{})
	check.NoError(t, s.SetNote(t.Context(), "before", "kept"))
	check.NoError(t, server.Crash())
	if s.SetNote(t.Context(), "during", "lost") == nil {
		t.Error("a write was acknowledged with the server down")
	}
	check.NoError(t, server.Start())
	check.NoError(t, s.SetNote(t.Context(), "after", "kept"))
	s = storetest.Open(t, server.URL(), store.Options{})
	check.DeepEqual(t, []string{note(t, s, "before"), note(t, s, "during"), note(t, s, "after")}, []string{"kept", "", "kept"})
}

func TestPagesCoverEverythingOnce(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		check.NoError(t, s.Write(t.Context(), func(tx *store.Tx) (err error) {
			for i := range 7 {
				r := approval.Request{
					Call:  approval.Call{ID: fmt.Sprint(i), Project: "shop", Args: []byte("{}")},
					State: approval.State{Status: api.StatusPending},
				}
				if i == 3 {
					r.Status = api.StatusDenied
				}
				err = errors.Join(err, tx.AddRequest(&r, api.AuditEntry{RequestID: r.ID}))
			}
			return err
		}))
		var requests, entries string
		filter := store.RequestFilter{Status: api.StatusPending, Projects: []string{"blog", "shop"}, Page: store.Page{Limit: 3}}
		for more := true; more; more = filter.Before != 0 {
			page, next, err := s.Read(t.Context()).Requests(filter)
			check.NoError(t, err)
			for _, r := range page {
				requests += r.ID
			}
			requests, filter.Before = requests+" ", next
		}
		audit := store.AuditFilter{Page: store.Page{Limit: 4}}
		for more := true; more; more = audit.Before != 0 {
			page, next, err := s.Read(t.Context()).Entries(audit)
			check.NoError(t, err)
			for _, e := range page {
				entries += e.RequestID
			}
			entries, audit.Before = entries+" ", next
		}
		check.DeepEqual(t, requests, "654 210 ")
		check.DeepEqual(t, entries, "6543 210 ")
	})
}
