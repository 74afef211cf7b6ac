package query_test

import (
	"fmt"
	"slices"
	"strconv"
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
		add(t, s, requests...)
		for words, want := range map[string]string{
			"FORCE  push": "push", "force pull": "", "%": "percent", "_": "percent", "g_t": "", "git%force": "",
			`"`: "quotes", `"it's"`: "quotes", `\`: "quotes", `c:\temp\new`: "quotes", `\\`: "", "' OR 1=1 --": "",
			"<b> &&": "escaped", "CAFÉ": "escaped", "cafe\u0301": "escaped", "😀": "escaped", "two": "escaped", "ntwo": "", "u003c": "",
			"über STRASSE": "foreign", "οδος": "foreign", "ПРИВЕТ": "foreign", "删": "foreign", "\xff": "",
			"order: 12345678901234567890": "number", "password": "masked", "hunter2": "", "deploy blog friday": "around", "{": "",
		} {
			page, next, err := viewOf(t, s).Requests(t.Context(), store.RequestFilter{Words: words})
			check.NoError(t, err)
			var found []string
			for _, r := range page {
				found = append(found, r.Session)
			}
			check.DeepEqual(t, fmt.Sprint(found, next), "["+want+"] 0", strconv.Quote(words))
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
		add(t, s, requests...)
		for _, r := range slices.Backward(requests) {
			if r.Summary != "" {
				want = append(want, r.Seq)
			}
		}

		first, next, err := viewOf(t, s).Requests(t.Context(), store.RequestFilter{Words: "needle"})
		check.NoError(t, err)
		if next == 0 {
			t.Fatal("one page read the whole history")
		}
		second, next, err := viewOf(t, s).Requests(t.Context(), store.RequestFilter{Words: "needle", Page: store.Page{Before: next}})
		check.NoError(t, err)
		var got []int64
		for _, r := range append(first, second...) {
			got = append(got, r.Seq)
		}
		check.DeepEqual(t, got, want, "the matches")
		check.DeepEqual(t, next, 0, "the last page's next")
	})
}
