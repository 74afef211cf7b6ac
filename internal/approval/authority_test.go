package approval

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
)

func directory() *Directory {
	bound := func(id, topic int64, projects ...string) Chat {
		return Chat{Place: Place{Service: "telegram", ID: strconv.FormatInt(id, 10), Topic: strings.TrimPrefix(strconv.FormatInt(topic, 10), "0")}, Private: id > 0, Bound: true, Projects: projects}
	}
	return &Directory{
		People: []Person{
			{Name: "Ana", Accounts: []Account{{Service: "telegram", ID: "111"}}},
			{Name: "Ben", Accounts: []Account{{Service: "telegram", ID: "222"}}, Groups: []string{"ops"}},
			{Name: "Cy", Groups: []string{"ops"}},
		},
		Chats: []Chat{
			bound(111, 0), bound(222, 0), bound(-1, 0), bound(-2, 0, "shop"), bound(-2, 7, "blog"),
			{Place: Place{Service: "telegram", ID: "-3"}, Projects: []string{"shop"}, Brief: true}, {Place: Place{Service: "telegram", ID: "-1", Topic: "9"}},
			{Place: Place{Service: "telegram", ID: "-4", Topic: "5"}, Projects: []string{"bank"}},
		},
	}
}

func TestWhoMayDecideAndWhoIsAsked(t *testing.T) {
	byDefault, ops := Requirement{}, Requirement{Rule: "r", Approvers: []string{"group:ops"}}
	for name, c := range map[string]struct {
		request        Request
		needs          []Requirement
		deciders, asks string
	}{
		"anyone, with no project":      {Request{}, []Requirement{byDefault}, "Ana Ben Cy", "-1 111 222"},
		"groups that cover it":         {Request{Call: Call{Project: "shop"}}, []Requirement{byDefault}, "Ana Ben Cy", "-1 -2 111 222"},
		"a topic's own scope":          {Request{Call: Call{Project: "blog"}}, []Requirement{byDefault}, "Ana Ben Cy", "-1 -2:7 111 222"},
		"the initiator, privately":     {Request{Call: Call{Initiator: "Ana"}}, []Requirement{byDefault}, "Ana", "111"},
		"with no private chat":         {Request{Call: Call{Initiator: "Cy"}}, []Requirement{byDefault}, "Cy", "-1"},
		"a named topic alone":          {Request{Call: Call{Chat: Place{Service: "telegram", ID: "-1", Topic: "2493"}}}, []Requirement{byDefault}, "Ana Ben Cy", "-1:2493"},
		"an unbound topic":             {Request{Call: Call{Chat: Place{Service: "telegram", ID: "-1", Topic: "9"}}}, []Requirement{byDefault}, "Ana Ben Cy", ""},
		"approvers replace":            {Request{Call: Call{Initiator: "Ana", Chat: Place{Service: "telegram", ID: "-1"}}}, []Requirement{ops}, "Ben Cy", "-1 222"},
		"requirements add up":          {Request{Call: Call{Initiator: "Ana"}}, []Requirement{ops, byDefault}, "Ana Ben Cy", "-1 111 222"},
		"the initiator would do":       {Request{Call: Call{Initiator: "Ana", Chat: Place{Service: "telegram", ID: "-1"}}}, []Requirement{{Approvers: []string{Anyone}}}, "Ana Ben Cy", "-1"},
		"anyone but the initiator":     {Request{Call: Call{Initiator: "Ben"}}, []Requirement{{ExcludeInitiator: true}}, "Ana Cy", "-1 111"},
		"nobody to exclude":            {Request{}, []Requirement{{Approvers: []string{Anyone}, ExcludeInitiator: true}}, "", "-1"},
		"a stranger's never widens":    {Request{Call: Call{Initiator: "telegram:999"}}, []Requirement{byDefault}, "", "-1"},
		"no requirement admits nobody": {Request{}, nil, "", "-1"},
	} {
		c.request.Requirements = c.needs
		var asks []string
		for _, route := range c.request.Routes(directory(), []string{"telegram"}) {
			asks = append(asks, strings.TrimPrefix(route.Chat.String(), "telegram:"))
		}
		if got := strings.Join(c.request.DeciderNames(directory()), " "); got != c.deciders || strings.Join(asks, " ") != c.asks {
			t.Errorf("%s: %q decide, asked in %q", name, got, asks)
		}
	}
}

func TestVotesCountOnlyWhileTheVoterQualifies(t *testing.T) {
	now := time.Unix(100, 0)
	r := Request{
		Call:  Call{Requirements: []Requirement{{Approvers: []string{"group:ops"}, Quorum: 2}}},
		State: State{Votes: []api.Vote{{Person: "Ben", At: now}, {Person: "Cy", At: now}}},
	}
	for name, c := range map[string]struct {
		change  func(*Person)
		carried bool
	}{
		"as they were":     {func(*Person) {}, true},
		"left the group":   {func(p *Person) { p.Groups = nil }, false},
		"enrolled afresh":  {func(p *Person) { p.CreatedAt = now.Add(1) }, false},
		"no longer listed": {func(p *Person) { p.Name = "Dee" }, false},
	} {
		dir := directory()
		c.change(&dir.People[1])
		if r.Carried(dir) != c.carried {
			t.Errorf("%s: carried is %v", name, !c.carried)
		}
	}
	if (&Request{}).Carried(directory()) {
		t.Error("a request with no requirements is carried by no votes")
	}
}

func TestObstacles(t *testing.T) {
	for want, call := range map[string]Call{
		"":                            {Requirements: []Requirement{{}}},
		"unknown_initiator The init":  {Initiator: "Dee", Requirements: []Requirement{{Approvers: []string{Anyone}}}},
		"unknown_initiator Rule a":    {Requirements: []Requirement{{Rule: "a", Approvers: []string{Initiator}}}},
		"unknown_initiator Rule b":    {Requirements: []Requirement{{Rule: "b", ExcludeInitiator: true}}},
		"no_approver Rule c needs 3 ": {Requirements: []Requirement{{Rule: "c", Approvers: []string{"group:ops"}, Quorum: 3}}},
	} {
		r := Request{Call: call}
		reason, detail := r.Obstacle(directory())
		if got := strings.TrimSpace(string(reason) + " " + detail); !strings.HasPrefix(got, want) || (want == "") != (got == "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestBindingAgainNeverWidens(t *testing.T) {
	for ref, want := range map[Place]string{
		{"telegram", "-3", ""}: "[shop] true", {"telegram", "-3", "2"}: "[shop] true", {"telegram", "-2", "8"}: "[shop] false",
		{"telegram", "-4", ""}: "[bank] false", {"telegram", "-4", "6"}: "[bank] false", {"telegram", "-9", ""}: "[] false",
	} {
		if chat := directory().Rebound(ref); fmt.Sprint(chat.Projects, chat.Brief) != want || !chat.Bound || chat.Place != ref {
			t.Errorf("%s: %+v", ref, chat)
		}
	}
}
