package compat

import (
	"fmt"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func TestStoredPeopleKeepTheirReachAndStoredChatsLearnTheirBinder(t *testing.T) {
	for kind, empty := range map[string]func(testing.TB) string{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		t.Run(kind, func(t *testing.T) {
			eachBaseline(t, kind+".zip", func() []byte { return pack(t, empty(t)) }, func(t *testing.T, baseline []byte) {
				location := empty(t)
				k, _ := unpack(t, baseline, location)
				storetest.Exec(t, location, fmt.Sprintf(`UPDATE audit SET person = 'Ben' WHERE event = 'chat_bound' AND chat = '%s'`, telegram.Place(-4001, 0)))
				s := openAt(t, location, k.Now)
				dir := s.LastDirectory()
				for _, person := range dir.People {
					check.Equal(t, person.Role, api.RoleApprover)
					check.Equal(t, person.Limited(), false)
				}
				check.Equal(t, dir.Binding(telegram.Place(-4001, 0)).BoundBy, "Ben")
				check.Equal(t, dir.Binding(telegram.Place(-4002, 9)).BoundBy, "") // the administrator's

				read := s.Read(t.Context())
				entries, _, err := read.Entries(store.AuditFilter{Projects: []string{"shop"}})
				check.NoError(t, err)
				check.Equal(t, len(entries) > 0, true)
				for _, entry := range entries {
					check.Equal(t, check.Must(read.Request(entry.RequestID)).Project, "shop")
				}
			})
		})
	}
}
