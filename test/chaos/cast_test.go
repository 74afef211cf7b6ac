//go:build unix

package chaos

import (
	"fmt"
	"strings"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/slack"
	"github.com/assent/assent/internal/chat/slack/slacktest"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

type person struct {
	name   string
	token  string            // empty for a stranger
	user   telegramtest.User // zero for someone who is not on Telegram
	member string            // their id on Slack, if they are there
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

	members       []*person // those of the phones who are on Slack too
	slackStranger *person
	channels      []string
	slackPlaces   map[string]approval.Place // of channels and direct messages, by Slack's id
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
	all.desks = []*person{add("DeskA", 0, "desks"), add("DeskB", 0, "desks"), add("DeskC", 0, "desks")}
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

// joinSlack puts so many of the phones on Slack too, with as many channels. They are few, since
// Slack allows 50 edits a minute in all.
func (c *chaos) joinSlack(members int) {
	ctx, keeper := c.t.Context(), directory.New(c.store)
	c.members, c.slackPlaces = c.phones[:members], map[string]approval.Place{}
	for _, p := range append([]*person{c.ops[0], c.bystander}, c.members...) {
		p.member = "U" + strings.ToUpper(p.name)
		c.slack.AddUser(p.member, strings.ToLower(p.name))
		account := slack.Account(slacktest.Team, p.member)
		_, _, err := keeper.SetPerson(ctx, directory.Operator(), p.name, directory.PersonChange{Accounts: []approval.Account{account}})
		check.NoError(c.t, err)
		c.slackPlaces[c.slack.DM(p.member)] = account.Place()
	}
	c.slackStranger = &person{name: slack.Account(slacktest.Team, "USTRANGER").String(), member: "USTRANGER"}
	c.slack.AddUser(c.slackStranger.member, "stranger")
	for i := range members {
		channel := fmt.Sprint("CSHOP", i)
		c.slack.AddChannel(channel)
		c.channels, c.slackPlaces[channel] = append(c.channels, channel), slack.Place(channel, "")
		_, err := keeper.AddChat(ctx, directory.Operator(), approval.Chat{Place: c.slackPlaces[channel], Projects: []string{"shop"}})
		check.NoError(c.t, err)
	}
}
