package query_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/query"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

var noon = time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC)

// add stores requests, each with a new id.
func add(t *testing.T, s *store.Store, requests ...*approval.Request) {
	t.Helper()
	check.NoError(t, s.Write(t.Context(), func(tx *store.Tx) (err error) {
		for _, r := range requests {
			r.ID = fmt.Sprint("r", rand.Int64())
			if r.Args == nil {
				r.Args = []byte("{}")
			}
			err = errors.Join(err, tx.AddRequest(r, api.AuditEntry{}))
		}
		return err
	}))
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func end(random *rand.Rand, r *approval.Request) {
	at := r.CreatedAt.Add(time.Minute)
	if decision := pick(random, api.ApproveOnce, api.Deny, ""); decision == "" {
		r.End(api.StatusExpired, api.ReasonTimeout, "", at)
	} else {
		r.Conclude(decision, api.ReasonPerson, approval.Actor{Person: pick(random, "Ana", "Ben")}, at)
	}
}

func selects(f store.RequestFilter, r *approval.Request) bool {
	is := func(wanted, value string) bool {
		return wanted == "" || strings.EqualFold(wanted, norm.NFC.String(value))
	}
	voted := r.Status == api.StatusApproved && slices.ContainsFunc(r.Votes, func(v api.Vote) bool { return is(f.Decider, v.Person) })
	return is(string(f.Status), string(r.Status)) && is(f.AgentName, r.Agent) && is(f.Tool, r.Tool) && is(f.Project, r.Project) &&
		(is(f.Decider, r.DecidedBy.Person) || voted) && strings.Contains(r.Summary, f.Words) &&
		!r.CreatedAt.Before(f.From) && (f.To.IsZero() || r.CreatedAt.Before(f.To))
}

func TestEveryFilterFindsWhatAFullScanWould(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		s := storetest.Open(t, location, store.Options{})
		h, random := viewOf(t, s), rand.New(rand.NewPCG(1, 2))
		var all []*approval.Request
		verify := func(stage string) {
			for range 25 {
				moment := func() time.Time {
					return pick(random, time.Time{}, noon.Add(time.Duration(random.IntN(700)-20)*time.Minute))
				}
				f := store.RequestFilter{
					Status: pick[api.Status](random, "", "", "", "approved", "denied", "pending"), AgentName: pick(random, "", "", "A", "b"),
					Tool: pick(random, "", "", "", "X", "y", "\x00"), Decider: pick(random, "", "", "", "ana", "Cy"),
					Project: pick(random, "", "", "", "BÜRO"), Words: pick(random, "", "", "push"),
					From: moment(), To: moment(), Page: store.Page{Limit: pick(random, 7, 100)},
				}
				var got, want []int64
				for _, r := range slices.Backward(all) {
					if selects(f, r) {
						want = append(want, r.Seq)
					}
				}
				for more := true; more; more = f.Before != 0 {
					page, next, err := h.Requests(t.Context(), f)
					check.NoError(t, err)
					for _, r := range page {
						got = append(got, r.Seq)
					}
					f.Before = next
				}
				check.DeepEqual(t, got, want, fmt.Sprintf("%s, %+v", stage, f))
			}
			o, err := h.Overview(t.Context(), noon.Add(24*time.Hour))
			check.NoError(t, err)
			counted := 0
			for _, day := range o.Days {
				counted += day.Total()
			}
			ended := len(slices.DeleteFunc(slices.Clone(all), (*approval.Request).Pending))
			check.DeepEqual(t, []int{counted, o.Sample}, []int{ended, ended}, stage+", endings and sample")
		}
		for round := range 3 {
			var batch []*approval.Request
			for i := range 200 {
				// Now and then the clock is wrong by hours.
				minutes := round*200 + i + pick(random, append(make([]int, 60), -300, 300)...)
				r := &approval.Request{
					Call: approval.Call{
						Agent: pick(random, "a", "b"), Tool: pick(random, "x", "x", "x", "y"),
						Project: pick(random, "", "büro", "Büro", "BÜRO", "bu\u0308ro"), Summary: pick(random, "push", "pull"),
						CreatedAt: noon.Add(time.Duration(minutes) * time.Minute),
					},
					State: approval.State{Status: api.StatusPending, Votes: pick(random, nil, []api.Vote{{Person: "Cy"}}, []api.Vote{{Person: "Cy"}, {Person: "Ana"}})},
				}
				if random.IntN(3) > 0 {
					end(random, r)
				}
				batch = append(batch, r)
			}
			add(t, s, batch...)
			all = append(all, batch...)
			verify(fmt.Sprint("round ", round))
		}
		check.NoError(t, s.Write(t.Context(), func(tx *store.Tx) (err error) {
			for _, r := range all[10:] {
				if r.Pending() {
					end(random, r)
					err = errors.Join(err, tx.SaveRequest(r))
				}
			}
			return err
		}))
		verify("after late endings")
	})
}

func TestOverviewCountsLocalDaysAndSaysWhatItCovers(t *testing.T) {
	location := storetest.SQLite(t)
	s := storetest.Open(t, location, store.Options{})
	now := noon.In(time.FixedZone("Kathmandu", 5*3600+45*60))
	midnight := time.Date(2026, 3, 20, 0, 0, 0, 0, now.Location())
	decided := func(at time.Time, wait time.Duration, tool string, decision api.Decision, reason api.Reason, person string) *approval.Request {
		r := &approval.Request{Call: approval.Call{Kind: api.KindParked, Agent: "bot", Tool: tool, CreatedAt: at.Add(-wait)}}
		r.Conclude(decision, reason, approval.Actor{Person: person}, at)
		return r
	}
	granted := decided(now, 0, "ls", api.ApproveOnce, api.ReasonGrant, "Ana")
	granted.GrantID = "g"
	add(t, s,
		decided(now.AddDate(0, 0, -14), time.Hour, "old", api.Deny, api.ReasonPerson, "Ana"),
		decided(midnight.Add(-time.Second), 10*time.Second, "push", api.Deny, api.ReasonPerson, "Ana"),
		decided(midnight, 20*time.Second, "push", api.ApproveOnce, api.ReasonNotClaimed, "Ana"),
		decided(now, 90*time.Second, "rm", api.ApproveOnce, api.ReasonPerson, "Ben"),
		decided(now, 0, "ls", api.ApproveOnce, api.ReasonRule, ""),
		decided(now, 0, "push", api.Deny, api.ReasonRepeat, "Ana"), granted,
		&approval.Request{
			Call:  approval.Call{Kind: api.KindParked, Agent: "bot", Tool: "push", CreatedAt: now},
			State: approval.State{Status: api.StatusExpired, DecidedAt: now},
		})
	o, err := viewOf(t, s).Overview(t.Context(), now)
	check.NoError(t, err)
	check.DeepEqual(t, o.Days[13].Tally, store.Tally{Start: midnight, Approved: 2, Automatic: 3, Unanswered: 1}, "today")
	check.DeepEqual(t, o.Days[12].Tally, store.Tally{Start: midnight.AddDate(0, 0, -1), Denied: 1}, "yesterday")
	check.DeepEqual(t, fmt.Sprint(o.Days[0].Total(), o.Sample, o.Partial, o.Answered, o.Median, o.P90), "0 4 false 3 20s 1m30s", "sample")
	check.DeepEqual(t, fmt.Sprintln(len(o.Frequent), o.Frequent[0].Latest.Tool, o.Frequent[0].Count, o.Frequent[0].Latest.Status), "2 push 3 expired\n", "calls")

	var many []*approval.Request
	for range 1000 {
		many = append(many, decided(now, time.Second, "rm", api.Deny, api.ReasonPerson, "Ana"))
	}
	add(t, s, many...)
	o, err = viewOf(t, s).Overview(t.Context(), now)
	check.NoError(t, err)
	check.DeepEqual(t, fmt.Sprint(o.Days[13].Denied, o.Sample, o.Partial, o.Since.Equal(now.Add(-time.Second))), "1000 1000 true true", "a busy day")
}

func TestNoCellCanBecomeAFormula(t *testing.T) {
	location := storetest.SQLite(t)
	s := storetest.Open(t, location, store.Options{})
	texts := []string{
		"=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "\n=1", "\x00=1", "\u200b=1", "\u00a0=1", "＝1", `"=1`, `",=1`,
		"a;=1", `a;"=1`, "a; -1", ";=1", "a\t=1", "a\n=1", "a\r=1",
	}
	add(t, s, &approval.Request{
		Call: approval.Call{
			Tool: "=1", Summary: "=1+1", Cwd: "=1", Session: "=1", Project: "=1", Initiator: "=1", Args: []byte("-1"),
		},
		State: approval.State{Status: api.StatusDenied, DecidedBy: approval.Actor{Label: "@ana"}},
	})
	var requests []*approval.Request
	for _, text := range append(texts, "plain; text, é") {
		requests = append(requests, &approval.Request{
			Call:  approval.Call{Summary: text},
			State: approval.State{Status: api.StatusDenied, Comment: text, Result: text},
		})
	}
	add(t, s, requests...)
	var out strings.Builder
	check.NoError(t, viewOf(t, s).ExportCSV(t.Context(), store.RequestFilter{}, &out))
	rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	check.NoError(t, err)
	check.DeepEqual(t, len(rows), len(texts)+3, "rows")
	summary := slices.Index(rows[0], "summary")
	check.DeepEqual(t, []string{rows[1][summary], rows[len(rows)-1][summary]}, []string{"plain; text, é", "'=1+1"}, "summaries")
	otherwiseSplit := strings.FieldsFunc(out.String(), func(c rune) bool { return strings.ContainsRune(";\t\r\n", c) })
	for _, cell := range slices.Concat(append(rows, otherwiseSplit)...) {
		if start := []rune(strings.TrimLeft(cell, "\" \x00\u00a0\u200b") + "x")[0]; strings.ContainsRune("=+-@＝", start) {
			t.Errorf("the cell %q would run", cell)
		}
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestExportsAreWholeAndStalledOnesHoldNoConnection(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		s := storetest.Open(t, location, store.Options{})
		var requests []*approval.Request
		for range 600 {
			requests = append(requests, &approval.Request{
				Call:  approval.Call{Args: []byte(`{"n":12345678901234567890,"s":"a\n<b>"}`)},
				State: approval.State{Status: api.StatusDenied},
			})
		}
		add(t, s, requests...)
		h, gone := viewOf(t, s), errors.New("the reader went away")

		// More exports stall than the pool has connections.
		var stalled, exports sync.WaitGroup
		release := make(chan struct{})
		for _, export := range slices.Repeat([]func(context.Context, store.RequestFilter, io.Writer) error{h.ExportCSV, h.ExportJSONL}, 5) {
			stalled.Add(1)
			exports.Go(func() {
				err := export(t.Context(), store.RequestFilter{}, writerFunc(func([]byte) (int, error) {
					stalled.Done()
					<-release
					return 0, gone
				}))
				check.DeepEqual(t, err, gone, "a failed write")
			})
		}
		stalled.Wait()
		var out bytes.Buffer
		check.NoError(t, h.ExportJSONL(t.Context(), store.RequestFilter{Page: store.Page{Limit: 1}}, &out))
		close(release)
		exports.Wait()
		lines := strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
		check.DeepEqual(t, len(lines), len(requests), "lines")
		var oldest api.Request
		check.NoError(t, json.Unmarshal([]byte(lines[599]), &oldest))
		check.DeepEqual(t, oldest.ID+string(oldest.Args), requests[0].ID+string(requests[0].Args), "the last line")

		ctx, cancel := context.WithCancel(t.Context())
		err := h.ExportCSV(ctx, store.RequestFilter{}, writerFunc(func(p []byte) (int, error) { cancel(); return len(p), nil }))
		check.DeepEqual(t, errors.Is(err, context.Canceled), true, "a cancelled export")
	})
}

// viewOf is a person's view of past requests, which needs no gate.
func viewOf(t *testing.T, s *store.Store) query.View {
	t.Helper()
	return query.New(s, nil).For(gatetest.AnyPerson(t, s))
}
