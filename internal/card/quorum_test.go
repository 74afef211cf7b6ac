package card_test

import (
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/test/check"
)

// twoRules is a request that needs two of the group ops, and Cara, with the given people's votes.
func twoRules(voters ...string) (*approval.Request, *approval.Directory) {
	ops := []string{"ops"}
	dir := &approval.Directory{People: []approval.Person{
		{Name: "Ana", Groups: ops}, {Name: "Ben", Groups: ops}, {Name: "Cara"}, {Name: "Dee", Groups: ops},
	}}
	r := request(`{}`)
	r.Requirements = []approval.Requirement{
		{Rule: "prod", Approvers: []string{"group:ops"}, Quorum: 2}, {Rule: "billing", Approvers: []string{"Cara"}},
	}
	for _, name := range voters {
		r.Votes = append(r.Votes, api.Vote{Person: name, At: now})
	}
	return r, dir
}

func TestCardsAndTerminalsSayWhoIsStillNeeded(t *testing.T) {
	for voters, want := range map[string]string{
		"":            "2 of Ana, Ben or Dee, and Cara",
		"Ana":         "1 more of Ben or Dee, and Cara",
		"Ana Ben":     "Cara",
		"Ana Ben Dee": "Cara",
		"Cara":        "2 of Ana, Ben or Dee",
	} {
		r, dir := twoRules(strings.Fields(voters)...)
		for surface, text := range map[string]string{
			"card": card.Render(approval.Card{}, r, dir, now).Text, "terminal": card.Describe(r.Wire(dir), now, 0),
		} {
			if !strings.Contains(text, "Still needs "+want+"\n") || strings.Contains(text, "3 of 2") {
				t.Errorf("after the votes of %q the %s does not ask for %q:\n%s", voters, surface, want, text)
			}
		}
	}
}

func TestAPersonWhoIsNeededAnywayIsNotAskedForTwice(t *testing.T) {
	for want, rules := range map[string][]approval.Requirement{
		"1 of Ana or Dee, and Ben": {{Approvers: []string{"group:ops"}, Quorum: 2}, {Approvers: []string{"Ben"}}},
		"Ben":                      {{Approvers: []string{"anyone"}}, {Approvers: []string{"Ben"}}},
		"Ana and Ben":              {{Approvers: []string{"Ana", "Ben"}, Quorum: 2}, {Approvers: []string{"Ben"}}},
		"2 of Ana, Ben or Dee":     {{Approvers: []string{"anyone"}}, {Approvers: []string{"group:ops"}, Quorum: 2}, {Approvers: []string{"group:ops"}, Quorum: 2}},
	} {
		r, dir := twoRules()
		r.Requirements = rules
		check.DeepEqual(t, r.Wire(dir).Needed, want)
	}
}

func TestTheVerdictLineNamesEveryApprover(t *testing.T) {
	r, dir := twoRules("Ben", "Cara", "Ana")
	approve(r)
	const want = "approved by @ana via telegram (enrolled as Ana), with Ben and Cara"
	for _, text := range []string{card.Render(approval.Card{}, r, dir, now).Text, card.Describe(r.Wire(dir), now, 0)} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}
