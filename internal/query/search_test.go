package query_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func TestASearchFindsTheSameOnBothDatabases(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		s := storetest.Open(t, location, store.Options{})
		var requests []*approval.Request
		for name, args := range map[string]string{
			"push":    `{"command":"git push --force"}`,
			"percent": `{"command":"df 100% a_b"}`,
			"quotes":  `{"command":"echo \"it's\" C:\\temp\\new"}`,
			"escaped": `{"a":["one\ntwo","\u003cb\u003e \u0026\u0026 caf\u00e9 \ud83d\ude00 nul\u0000"]}`,
			"foreign": `{"text":"ÜBER Straße ΟΔΟΣ Привет 删除"}`,
			"number":  `{"order":12345678901234567890}`,
			"masked":  `{"password":"[masked]"}`,
		} {
			requests = append(requests, &approval.Request{
				Call:  approval.Call{Session: name, Args: []byte(args)},
				State: approval.State{Status: api.StatusDenied, Payload: []byte(`{"password":"hunter2"}`)},
			})
		}
		requests = append(requests, &approval.Request{
			Call:  approval.Call{Session: "around", Tool: "Deploy", Cwd: "/srv/blog", Summary: "Ship\x00 Friday"},
			State: approval.State{Status: api.StatusDenied},
		})
		add(t, location, s, 600, requests...)
		for _, stage := range []string{"before filing", "after filing"} {
			for words, want := range map[string]string{
				"FORCE  push": "push", "force pull": "", "%": "percent", "_": "percent", "g_t": "", "git%force": "",
				`"`: "quotes", `"it's"`: "quotes", `\`: "quotes", `c:\temp\new`: "quotes", `\\`: "", "' OR 1=1 --": "",
				"<b> &&": "escaped", "CAFÉ": "escaped", "cafe\u0301": "escaped", "😀": "escaped", "two": "escaped", "ntwo": "", "u003c": "",
				"über STRASSE": "foreign", "οδος": "foreign", "ПРИВЕТ": "foreign", "删": "foreign", "\xff": "",
				"order: 12345678901234567890": "number", "password": "masked", "hunter2": "", "deploy blog friday": "around", "{": "",
			} {
				page, next, err := viewOf(s).Requests(t.Context(), store.RequestFilter{Words: words})
				check.NoError(t, err)
				var found []string
				for _, r := range page {
					found = append(found, r.Session)
				}
				check.DeepEqual(t, fmt.Sprint(found, next), "["+want+"] 0", fmt.Sprintf("%s, %q", stage, words))
			}
			check.NoError(t, s.FileHistory(t.Context()))
		}
	})
}

func TestALongSearchComesInPagesThatDropNoMatch(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		s := storetest.Open(t, location, store.Options{})
		bulky := []byte(`{"content":"` + strings.Repeat("x", 4<<20) + `"}`)
		var requests []*approval.Request
		var want []int64
		for range 9 {
			requests = append(requests,
				&approval.Request{
					Call:  approval.Call{Summary: "needle"},
					State: approval.State{Status: api.StatusDenied},
				}, &approval.Request{Call: approval.Call{Args: bulky}, State: approval.State{Status: api.StatusDenied}})
		}
		add(t, location, s, 100, requests...)
		check.NoError(t, s.FileHistory(t.Context()))
		for _, r := range slices.Backward(requests) {
			if r.Summary != "" {
				want = append(want, r.Seq)
			}
		}

		first, next, err := viewOf(s).Requests(t.Context(), store.RequestFilter{Words: "needle"})
		check.NoError(t, err)
		if next == 0 {
			t.Fatal("one page read the whole history")
		}
		second, next, err := viewOf(s).Requests(t.Context(), store.RequestFilter{Words: "needle", Page: store.Page{Before: next}})
		check.NoError(t, err)
		var got []int64
		for _, r := range append(first, second...) {
			got = append(got, r.Seq)
		}
		check.DeepEqual(t, got, want, "the matches")
		check.DeepEqual(t, next, 0, "the last page's next")
	})
}

// The first release filed its blocks under other lists, which is as if they were in none.
func TestAnUpgradeFilesTheHistoryAgain(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		s := storetest.Open(t, location, store.Options{})
		quorum := &approval.Request{
			Call:  approval.Call{Tool: "Bash", Project: "shop", CreatedAt: noon},
			State: approval.State{Votes: []api.Vote{{Person: "Ben"}, {Person: "Ana"}}},
		}
		quorum.Conclude(api.ApproveOnce, api.ReasonPerson, approval.Actor{Person: "Ana"}, noon)
		add(t, location, s, 600, quorum, &approval.Request{State: approval.State{Status: api.StatusDenied}})
		check.NoError(t, s.FileHistory(t.Context()))
		storetest.Exec(t, location, `DROP INDEX audit_related; DELETE FROM history_lists`)
		migration, err := os.ReadFile("../store/migrations/007_history_refiled.sql")
		check.NoError(t, err)
		storetest.Exec(t, location, string(migration))

		for _, stage := range []string{"before filing", "after filing"} {
			page, _, err := viewOf(s).Requests(t.Context(), store.RequestFilter{Decider: "ben", Tool: "bash", Project: "Shop"})
			check.NoError(t, err)
			overview, err := viewOf(s).Overview(t.Context(), noon)
			check.NoError(t, err)
			check.DeepEqual(t, []int{len(page), overview.Days[13].Approved}, []int{1, 1}, stage+", found and counted")
			check.NoError(t, s.FileHistory(t.Context()))
		}
	})
}
