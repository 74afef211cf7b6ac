package audit_test

import (
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/audit"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

// workings are the columns of a request that the chain does not cover, or of escalations, only in part.
// A new column must be covered, or be named here.
var workings = strings.Fields(`annotations body_fingerprint call_identity call_kinds caller_nodes claim_key due_at escalates_at
	escalations held_by hook_args hook_id hook_protected hook_root hook_stage idempotency_key judged_as judged_at offered_kind
	payload premise routed runner scope_key seen tap_again ticks unbound_key`)

// another returns a value of the same type that differs a little.
func another(random *rand.Rand, column *sql.ColumnType, value any) any {
	switch column.DatabaseTypeName() {
	case "BOOLEAN", "BOOL":
		return value != true && value != int64(1)
	case "BLOB", "BYTEA":
		old, _ := value.([]byte)
		if len(old) == 0 {
			return []byte{byte(random.IntN(256))}
		}
		changed := slices.Clone(old)
		changed[random.IntN(len(old))] ^= 1 << random.IntN(8)
		return [][]byte{changed, old[:len(old)-1], {}}[random.IntN(3)]
	case "TEXT":
		if value != "" && random.IntN(2) == 0 {
			return ""
		}
		return value.(string) + " "
	}
	return value.(int64) + []int64{1, -1, 1000, -1000}[random.IntN(4)]
}

func TestAChangeToAnyStoredFieldIsFound(t *testing.T) {
	eachScene(t, func(t *testing.T, s scene) {
		s.ask("rm old")
		s.Advance(2 * day)
		s.live()
		s.prune(day)
		s.expectIntact()
		db, random := storetest.Connect(t, s.Location), rand.New(rand.NewPCG(13, 5))
		db.SetMaxIdleConns(1)
		for _, table := range []struct {
			name, key string
			tries     int
		}{{"audit", "id", 2}, {"audit_removed", "first_id", 2}, {"requests", "seq", 1}} {
			rows := check.Must(db.Query(`SELECT * FROM ` + table.name + ` LIMIT 0`))
			columns := check.Must(rows.ColumnTypes())
			check.NoError(t, rows.Close())
			for _, column := range columns {
				if table.name == "requests" && slices.Contains(workings, column.Name()) {
					continue
				}
				for range table.tries {
					s.changeOneCell(db, random, table.name, table.key, column)
				}
			}
		}
		s.expectIntact()
	})
}

// changeOneCell changes a column in a random row, expects that to be found, and puts it back.
func (s scene) changeOneCell(db *sql.DB, random *rand.Rand, table, keyColumn string, column *sql.ColumnType) {
	var key int64
	var old any
	query := fmt.Sprintf(`SELECT %s, %s FROM %s ORDER BY 1 LIMIT 1 OFFSET %d %% (SELECT count(*) FROM %[3]s)`,
		keyColumn, column.Name(), table, random.IntN(1000))
	check.NoError(s.t, db.QueryRow(query).Scan(&key, &old))
	if raw, isBytes := old.([]byte); isBytes || old == nil {
		old = append([]byte{}, raw...)
	}
	changed, keyAfter := another(random, column, old), key
	if column.Name() == keyColumn {
		keyAfter = key + []int64{1000, -1000}[random.IntN(2)] // a neighbour's is taken
		changed = keyAfter
	}
	update := fmt.Sprintf(`UPDATE %s SET %s = $1 WHERE %s = $2`, table, column.Name(), keyColumn)
	check.Must(db.Exec(update, changed, key))
	_, err := s.verify()
	if _, found := errors.AsType[*audit.Change](err); !found {
		s.t.Errorf("%s.%s of row %d, from %q to %q: got %v", table, column.Name(), key, old, changed, err)
	} else if table == "audit" && column.Name() != keyColumn {
		check.Contains(s.t, err.Error(), fmt.Sprintf("entry %d ", key))
	}
	check.Must(db.Exec(update, old, keyAfter))
}

// Bytes read as the same text, but match no filter, so they would hide an entry, or part of a request.
func TestAValueThatSQLiteNowHoldsAsBytesIsFound(t *testing.T) {
	s := newScene(t, storetest.SQLite(t))
	s.live()
	db := storetest.Connect(t, s.Location)
	db.SetMaxIdleConns(1)
	for table, row := range map[string]string{
		"audit": `id = (SELECT min(seq) + 1 FROM requests)`, "requests": `seq = (SELECT min(seq) FROM requests)`,
	} {
		var columns string
		check.NoError(t, db.QueryRow(`SELECT group_concat(name, ' ') FROM pragma_table_info(?) WHERE type <> 'BLOB' AND NOT pk`, table).Scan(&columns))
		for _, column := range strings.Fields(columns) {
			cast := fmt.Sprintf(`UPDATE %s SET %s = CAST(%[2]s AS %%s) WHERE %s`, table, column, row)
			check.Must(db.Exec(fmt.Sprintf(cast, "BLOB")))
			_, err := s.verify()
			if _, found := errors.AsType[*audit.Change](err); !found {
				t.Errorf("%s.%s as bytes: got %v", table, column, err)
			}
			check.Must(db.Exec(fmt.Sprintf(cast, "TEXT"))) // a column of numbers makes a number of it again
		}
	}
	s.expectIntact()
}

func TestAnEscalationThatIsEditedOrInventedIsFound(t *testing.T) {
	eachScene(t, func(_ *testing.T, s scene) {
		s.SetRules(policy.Options{},
			policy.Rule{Name: "ops", Effect: policy.Ask, Approvers: []string{"Ana"}, EscalateAfter: time.Second, EscalateTo: []string{"Ben"}})
		escalated := s.ask("deploy")
		s.Advance(time.Second)
		s.Decide(s.Ben, escalated, api.ApproveOnce)
		s.ask("deploy again")
		s.expectIntact()
		for _, change := range [][2]string{
			{`"Ben"`, `"Cy"`}, {`"planned"`, `"done" `}, {`"done"`, `"spared"`}, {`[{"rule"`, `[{"after":9000000000,"rule":"ops"},{"rule"`},
		} {
			s.sql(`UPDATE requests SET escalations = replace(escalations, $1, $2)`, change[0], change[1])
			s.expectChange("its decision is not the one")
			s.sql(`UPDATE requests SET escalations = replace(escalations, $1, $2)`, change[1], change[0])
		}
		s.expectIntact()
	})
}

func TestARowThatIsRemovedMovedOrInventedIsFound(t *testing.T) {
	eachScene(t, func(_ *testing.T, s scene) {
		s.live()
		last, random := s.head().ID, rand.New(rand.NewPCG(7, 1))
		s.sql(`CREATE TABLE kept_audit AS SELECT * FROM audit; CREATE TABLE kept_requests AS SELECT * FROM requests`)
		const (
			newest    = `(SELECT max(seq) FROM requests)`
			copyEntry = `; UPDATE audit SET id = %d WHERE id = %[1]d - 1; INSERT INTO audit SELECT * FROM kept_audit WHERE id = %[1]d - 1`
			copyRow   = `UPDATE requests SET seq = %d, id = 'made-up' WHERE seq = (SELECT min(seq) FROM requests);
				INSERT INTO requests SELECT * FROM kept_requests WHERE seq = (SELECT min(seq) FROM kept_requests)`
		)
		changes := map[string]string{
			`DELETE FROM audit WHERE id = 1`:                               "entry 1 is missing",
			fmt.Sprint(`DELETE FROM audit WHERE id > `, last-2):            "are missing: the tail was cut",
			`DELETE FROM audit`:                                            "the tail was cut",
			`UPDATE audit SET hash = ''`:                                   "has no hash",
			`SELECT 1` + fmt.Sprintf(copyEntry, last+1):                    fmt.Sprintf("entry %d ", last+1),
			`DELETE FROM requests WHERE seq = ` + newest:                   "was deleted from the history",
			fmt.Sprintf(copyRow, last+50):                                  "request made-up is in the history, but no entry",
			fmt.Sprintf(copyRow, -3):                                       "request made-up is in the history, but no entry",
			`UPDATE requests SET args = '{"amount":9}'`:                    "its call is not the one",
			`UPDATE requests SET decided_by = 'Cy'`:                        "its decision is not the one",
			`UPDATE requests SET outcome = 'failed'`:                       "its outcome is not the one",
			`UPDATE requests SET answer = '["no"]' WHERE private_to <> ''`: "its decision is not the one",
		}
		for range 4 {
			id := 2 + random.Int64N(last-3)
			changes[fmt.Sprint(`DELETE FROM audit WHERE id = `, id)] = fmt.Sprintf("entry %d is missing", id)
			changes[fmt.Sprintf(`UPDATE audit SET id = id - %d WHERE id IN (%d, %[2]d + 1); UPDATE audit SET id = %[2]d + 1 WHERE id = %[2]d - %[1]d;
				UPDATE audit SET id = %[2]d WHERE id < 0`, 1000, id)] = fmt.Sprintf("entry %d ", id)
			changes[fmt.Sprintf(`UPDATE audit SET id = -id WHERE id > %d; UPDATE audit SET id = 1 - id WHERE id < 0`, id)+
				fmt.Sprintf(copyEntry, id+1)] = fmt.Sprintf("entry %d ", id+1)
		}
		for change, says := range changes {
			s.sql(change)
			s.expectChange(says)
			s.sql(`DELETE FROM audit; DELETE FROM requests;
				INSERT INTO audit SELECT * FROM kept_audit; INSERT INTO requests SELECT * FROM kept_requests`)
		}
		s.expectIntact()
	})
}

func TestTheGateDoesNotVouchForAnEditedRequest(t *testing.T) {
	eachScene(t, func(_ *testing.T, s scene) {
		id := s.ask("release v1")
		s.sql(`UPDATE requests SET votes = '[{"person":"Ben","surface":"api","at":"2099-01-01T00:00:00Z"}]'`)
		check.Equal(s.t, s.Decide(s.Ana, id, api.ApproveOnce).Status, api.StatusApproved)
		s.expectChange("request " + id + " was edited behind the gate's back")
	})
}

func TestOnlyAHeadShowsARewrittenChainOrACutTail(t *testing.T) {
	eachScene(t, func(t *testing.T, s scene) {
		early := s.head()
		s.live()
		s.Enrol("Cy", 0)
		head := s.head()
		check.DeepEqual(t, s.expectIntact(head, early, audit.Head{}).Checked, []audit.Head{{}, early, head})

		rewritten, cut := s.lines(), s.lines()
		rewritten[0].Entry.Detail = "nobody"
		cut = slices.Delete(cut, len(cut)-2, len(cut)-1)
		for says, forged := range map[string]lines{"the chain was rewritten": rewritten.rehashed(), "the tail was cut": cut.rehashed()} {
			check.Must(audit.Verify(forged.source, s.expected()))
			_, err := audit.Verify(forged.source, s.expected(head))
			expectChange(t, err, says)
		}
	})
}

func TestALaterEntryCannotRewriteADecisionThatAHeadCovers(t *testing.T) {
	eachScene(t, func(t *testing.T, s scene) {
		s.Decide(s.Ana, s.ask("deploy"), api.ApproveOnce)
		head, all := s.head(), s.lines()
		row := all[slices.IndexFunc(all, func(line audit.Line) bool { return line.Request != nil })].Request
		forged := *all[len(all)-2].Entry
		row.Decided[slices.IndexFunc(row.Decided, func(f audit.Field) bool { return f.Name == "decided_by" })].Value = "Ben"
		forged.ID, forged.Found, forged.State = forged.ID+1, forged.Sum(), row.State()
		row.LastEntry = forged.ID
		_, err := audit.Verify(slices.Insert(all, len(all)-1, audit.Line{Entry: &forged}).rehashed().source, s.expected(head))
		expectChange(t, err, "which was settled already")
	})
}

func TestWritesThatFailLeaveNothingInTheChain(t *testing.T) {
	eachScene(t, func(t *testing.T, s scene) {
		before, other := s.head().ID, storetest.Open(t, s.Location, store.Options{})
		errFailed := errors.New("this write fails")
		var writers sync.WaitGroup
		for i := range 60 { // at once, so that they share transactions
			writers.Go(func() {
				err := []*store.Store{s.Store, other}[i%2].Write(t.Context(), func(tx *store.Tx) error {
					err := tx.Audit(api.AuditEntry{At: tx.Now, Event: approval.EventHere, Detail: "not UTF-8: \xff"})
					if i%3 == 0 {
						return errFailed
					}
					return err
				})
				if errors.Is(err, errFailed) != (i%3 == 0) {
					t.Errorf("write %d: %v", i, err)
				}
			})
		}
		writers.Wait()
		check.Equal(t, s.expectIntact().Head.ID, before+40)
	})
}

func TestAnEntryCostsNoStatementButItsOwn(t *testing.T) {
	eachScene(t, func(t *testing.T, s scene) {
		statements := 0
		s.SetFault(func(_ string, done bool) error {
			if done {
				statements++
			}
			return nil
		})
		s.Must(s.Store.Write(t.Context(), func(tx *store.Tx) (err error) {
			for range 10 {
				err = errors.Join(err, tx.Audit(api.AuditEntry{At: tx.Now, Event: approval.EventHere}))
			}
			return err
		}))
		check.Equal(t, statements, 10+len([]string{"begin", "lock", "note the end", "commit"}))
	})
}

func TestSettingTheVersionBackSealsNothingAfresh(t *testing.T) {
	eachScene(t, func(t *testing.T, s scene) {
		s.Submit(s.Agent, gatetest.Shell("ls"))
		s.sql(`UPDATE audit SET person = 'Cy', hash = ''; UPDATE assent_schema SET version = 16`)
		s.expectChange("its version was set back")
		_, err := store.Open(t.Context(), s.Location, store.Options{})
		expectChange(t, err, "its version was set back")
		check.Equal(t, s.count(`audit WHERE length(hash) > 0`), 0)
	})
}
