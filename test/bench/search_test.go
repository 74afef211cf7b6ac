package main

import (
	"testing"

	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
)

// BenchmarkSearch times one page of a search of a long history. A word that no request holds is the
// worst case: the page passes over as much as it may.
//
//	go test ./test/bench -run '^$' -bench Search -benchtime 3x -long 200000
func BenchmarkSearch(b *testing.B) {
	for database, empty := range map[string]func(testing.TB) string{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		b.Run(database, func(b *testing.B) {
			a := newArchive(b, empty(b), *longHistory)
			for name, words := range map[string]string{"common": "force push", "absent": "nowhere"} {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						if _, _, err := a.history.Requests(b.Context(), store.RequestFilter{Words: words, Page: store.Page{Limit: 50}}); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		})
	}
}
