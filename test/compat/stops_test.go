package compat

import (
	"testing"

	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func TestAStoredStopLearnsItsRequestAndProject(t *testing.T) {
	for kind, empty := range map[string]func(testing.TB) string{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		t.Run(kind, func(t *testing.T) {
			eachBaseline(t, kind+".zip", func() []byte { return pack(t, empty(t)) }, func(t *testing.T, baseline []byte) {
				location := empty(t)
				k, _ := unpack(t, baseline, location)
				s := openAt(t, location, k.Now)
				stop := s.LastDirectory().Stops[0]
				r, err := s.Read(t.Context()).Request(stop.RequestID)
				check.NoError(t, err)
				if r.Session != stop.Session || r.Project != stop.Project || r.Comment != "Enough." {
					t.Errorf("the stop is %+v, and its request %+v", stop, r)
				}
			})
		})
	}
}
