//go:build unix

package chaos

import (
	"fmt"
	"strings"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

type person struct {
	name  string
	token string            // empty for a stranger
	user  telegramtest.User // zero for someone who is not on Telegram
}

// cast is everyone who takes part.
type cast struct {
	store     *store.Store
	host      string    // the agents' token
	phones    []*person // on Telegram
	desks     []*person // on the API alone, so that their requests spend none of Telegram's rates
	ops       []*person // the group that the quorum rule names
	stranger  *person
	bystander *person // enrolled, and entitled to nothing
	groups    []*telegramtest.Chat
	chats     []*telegramtest.Chat // groups and private chats
}

// enrol makes so many people on Telegram, and as many groups.
func (c *cluster) enrol(database string, phones int) *cast {
	t, ctx := c.t, c.t.Context()
	all := &cast{store: storetest.Open(t, database, store.Options{})}
	a := directory.New(all.store)
	token := func(spec approval.Token) string {
		_, secret, err := a.CreateToken(ctx, directory.Operator(), spec)
		check.NoError(t, err)
		return secret
	}
	add := func(name string, telegramID int64, groups ...string) *person {
		_, _, err := a.SetPerson(ctx, directory.Operator(), name, directory.PersonChange{Accounts: gatetest.Accounts(telegramID), Groups: groups})
		check.NoError(t, err)
		p := &person{name: name, token: token(approval.Token{Person: name})}
		if telegramID != 0 {
			p.user = c.telegram.NewUser(telegramID, name, strings.ToLower(name))
			all.chats = append(all.chats, c.telegram.Private(p.user))
		}
		return p
	}
	all.host = token(approval.Token{Agent: "host", Host: true})
	all.stranger = &person{name: "telegram:999", user: c.telegram.NewUser(999, "Stranger", "stranger")}
	all.ops = []*person{add("Ana", 111, "ops"), add("Ben", 0, "ops"), add("Operator", 0, "ops")}
	all.desks = []*person{add("DeskA", 0), add("DeskB", 0), add("DeskC", 0)}
	all.bystander = add("Bystander", 333)
	for i := range int64(phones) {
		all.phones = append(all.phones, add(fmt.Sprintf("Phone%02d", i), 1000+i))
		group := c.telegram.NewGroup(-4000-i, fmt.Sprint("Group ", i))
		_, err := a.AddChat(ctx, directory.Operator(), approval.Chat{Place: telegram.Place(group.ID(), 0), Projects: []string{"shop"}})
		check.NoError(t, err)
		all.groups, all.chats = append(all.groups, group), append(all.chats, group)
	}
	return all
}
